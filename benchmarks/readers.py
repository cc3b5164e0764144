"""Reading files: exports beside a `json.loads` loop and twarc-csv, and plain tables beside Polars alone.

twarc-csv is timed if `twarc2` is on the path. It needs its own environment: twarc-csv, pandas<3 and setuptools<80.
"""

import json
import re
import shutil
import sys
from functools import partial

import polars as pl
from harness import Case, data, hubbub, process, scratch
from streams import stream

from hubbub import read
from hubbub.posts import SCHEMA


def tweet_v1(tweet):
    original = tweet.get("retweeted_status")
    words = original or tweet
    whole = words.get("extended_tweet") or words
    mentions = [user["screen_name"] for user in whole["entities"]["user_mentions"]]
    user, text = tweet["user"], whole.get("full_text") or whole["text"]
    links = (tweet["in_reply_to_status_id_str"], original and original["id_str"], bool(original))
    counts = (user["followers_count"], tweet["retweet_count"])
    yield tweet["id_str"], tweet["created_at"], user["screen_name"], text, *links, mentions, *counts, tweet["lang"]


def tweet_v2(tweet, users=None, originals=None):
    others = {other["type"]: other for other in tweet.get("referenced_tweets", ())}
    original, parent = others.get("retweeted", {}), others.get("replied_to", {})
    words = originals.get(original.get("id"), tweet) if originals else original if "text" in original else tweet
    user = users[tweet["author_id"]] if users else tweet["author"]
    mentions = [mention["username"] for mention in words.get("entities", {}).get("mentions", ())]
    links = (parent.get("id"), original.get("id"), bool(original))
    counts = (user["public_metrics"]["followers_count"], tweet["public_metrics"]["retweet_count"])
    yield tweet["id"], tweet["created_at"], user["username"], words["text"], *links, mentions, *counts, tweet["lang"]


def page_v2(page):
    users, originals = ({item["id"]: item for item in page["includes"][kind]} for kind in ("users", "tweets"))
    for tweet in page["data"]:
        yield from tweet_v2(tweet, users, originals)


def reddit(comment):
    text = comment["body"]
    mentions = re.findall(r"\bu/([\w-]{3,})", text) if "u/" in text else []
    head = ("t1_" + comment["id"], int(float(comment["created_utc"])), comment["author"], text)
    yield *head, comment["parent_id"], None, False, mentions, None, None, None


def jetstream(event):
    commit = event.get("commit", {})
    if commit.get("operation") == "create" and commit["collection"] in ("app.bsky.feed.post", "app.bsky.feed.repost"):
        record = commit["record"]
        features = (feature for facet in record.get("facets", ()) for feature in facet["features"])
        uri, original = f"at://{event['did']}/{commit['collection']}/{commit['rkey']}", record.get("subject", {})
        links = (record.get("reply", {}).get("parent", {}).get("uri"), original.get("uri"), bool(original))
        mentions, lang = [it["did"] for it in features if "did" in it], (record.get("langs") or [None])[0]
        yield uri, record["createdAt"], event["did"], record.get("text"), *links, mentions, None, None, lang


# For each format: a sample, the keys that hold ids, and a picker of the post table's fields.
EXPORTS = {
    "twarc2 pages": ("twarc2/noflat.jsonl", "id|author_id", page_v2),
    "twarc2 flattened": ("twarc2/flat.jsonl", "id|author_id", tweet_v2),
    "Twitter v1.1": ("twitter-v1/original_format_examples.json", "id_str", tweet_v1),
    "Reddit": ("reddit/test_comments.json", "id", reddit),
    "Jetstream": ("bluesky/expected_v1.jsonl", "rkey", jetstream),
}


def repeated(sample, keys, megabytes):
    """A sample's lines over and over, with new ids each time."""
    path = scratch(f"{megabytes}mb-{sample.replace('/', '-')}")
    if not path.exists():
        content = data(f"exports/{sample}").read_bytes().rstrip() + b"\n"
        marked = re.sub(rf'("(?:{keys})": ?")'.encode(), rb"\1@copy@", content)
        with path.open("wb") as file:
            for copy in range(1, megabytes * 10**6 // len(content) + 2):
                file.write(marked.replace(b"@copy@", b"%d" % copy))
    return path


def loads_loop(path, pick):
    with path.open("rb") as file:
        return [row for line in file for row in pick(json.loads(line))]


def twarc_csv(program, path):
    # With a token, twarc2 asks for no configuration. Converting a file uses no network.
    return process(program, "--bearer-token", "none", "--log", scratch("twarc.log"), "csv", path, scratch("twarc.csv"))


def table(n_posts, ending):
    path = scratch(f"plain-{n_posts}.{ending}")
    if not path.exists():
        posts = pl.read_parquet(stream(n_posts))
        posts = posts.select("id", "created_at", "author", "text", "reply_to", "followers")
        write = {"csv": partial(posts.write_csv, datetime_format="%Y-%m-%dT%H:%M:%SZ"), "jsonl": posts.write_ndjson}
        write.get(ending, posts.write_parquet)(path)
    return path


def typed_csv(path):
    posts = pl.read_csv(path, schema_overrides={"id": pl.String, "reply_to": pl.String})
    return posts.with_columns(pl.col("created_at").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_zone="UTC", cache=False))


def polars_script(path):
    script = f"import polars as pl, sys; pl.read_{path.suffix[1:]}(sys.argv[1]).write_parquet(sys.argv[2])"
    return process(sys.executable, "-c", script, path, scratch("polars.parquet"))


def plain(post):
    yield [post.get(name) for name in SCHEMA]


def cases(large):
    megabytes, n_posts = (200, 1_000_000) if large else (20, 100_000)
    for name, (sample, keys, pick) in EXPORTS.items():
        path = repeated(sample, keys, megabytes)
        peers = {"json.loads loop": partial(loads_loop, path, pick)}
        yield Case(f"read {name}", f"{megabytes} MB", partial(read, path), peers)

    path = repeated(*EXPORTS["twarc2 pages"][:2], megabytes // 2)
    twarc = shutil.which("twarc2")
    peers = {"twarc-csv": partial(twarc_csv, twarc, path)} if twarc else {}
    ours = partial(hubbub, "read", path, output="posts.csv")
    yield Case("hubbub read, twarc2 pages to CSV", f"{megabytes // 2} MB", ours, peers)

    size = f"{n_posts:,} posts"
    csv, parquet, jsonl = (table(n_posts, ending) for ending in ("csv", "parquet", "jsonl"))
    peers = {
        "Polars, finding the times": partial(pl.read_csv, csv, try_parse_dates=True),
        "Polars, told the types and the times' format": partial(typed_csv, csv),
        "Polars, times left as text": partial(pl.read_csv, csv),
    }
    yield Case("read CSV", size, partial(read, csv), peers)
    yield Case("read Parquet", size, partial(read, parquet), {"Polars": partial(pl.read_parquet, parquet)})
    for name, path in {"CSV": csv, "Parquet": parquet}.items():
        ours = partial(hubbub, "read", path, output="posts.parquet")
        yield Case(f"hubbub read, {name} to Parquet", size, ours, {"a Polars script": partial(polars_script, path)})
    yield Case(
        "read plain JSON Lines", size, partial(read, jsonl), {"json.loads loop": partial(loads_loop, jsonl, plain)}
    )
