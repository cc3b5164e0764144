"""MoodCast beside gradient boosting on lags and neighbours, and alone at the size of the paper's LiveJournal set."""

import sys
import time
from functools import partial

import numpy as np
import polars as pl
from harness import Case, Seconds, data, hubbub, process, scratch
from streams import stream

from hubbub.demo.network import simulate_moods
from hubbub.moods import MoodCast, backtest

SCALES = {
    "covidaffect": ["very_negative", "negative", "neutral", "positive", "very_positive"],
    "couples": ["negative", "flat", "mild", "good", "very_good"],
    "meld": ["negative", "neutral", "positive"],
    "airline": ["negative", "neutral", "positive"],
}
LIVEJOURNAL = (469_707, 23_800_000, 2_665_166)  # repeated links are dropped, which leaves about 23.3 million


def load(name):
    """A real set's log, the start of its test split, its links and its attributes."""
    paths = [data(f"mood/{name}/{part}.parquet") for part in ("moods", "links", "attributes")]
    log, links, attributes = (pl.read_parquet(path) if path.exists() else None for path in paths)
    return log.drop("split"), log.filter(split="test")["time"].min(), links, attributes


def boosting(log, start, links, attributes, scale):
    """The usual pipeline: lags, neighbours, attributes and out-of-fold scores of the text, into boosted trees."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    log = log.sort("time").with_columns(y=pl.col("mood").cast(pl.Enum(scale)).to_physical().cast(pl.Int64))
    y, earlier = pl.col("y"), pl.int_range(pl.len())
    table = log.select(
        *(y.shift(lag).over("user").alias(f"lag{lag}") for lag in (1, 2, 3)),
        *(y.shift().ewm_mean(span=span).over("user").alias(f"mean{span}") for span in (3, 10)),
        *(((y == k).cum_sum().shift() / earlier).over("user").alias(f"share{k}") for k in range(len(scale))),
        earlier=earlier.over("user"),
        gap=pl.col("time").diff().over("user").dt.total_seconds(),
        hour=pl.col("time").dt.hour(),
        community=y.shift().ewm_mean(span=100),
    )
    asked = log.select("user", "time").with_row_index()
    as_of = {"on": "time", "check_sortedness": False}
    if links is not None:
        pairs = links.group_by("source", user="target").agg(since=pl.col("time").min())
        pairs = asked.join(pairs, "user").filter(pl.col("since") < pl.col("time")).sort("time")
        felt = log.select("time", "y", source="user", at="time")
        seen = pairs.join_asof(felt, by="source", allow_exact_matches=False, **as_of).drop_nulls("y").sort("at")
        age = (pl.col("time") - pl.col("at")).dt.total_seconds()
        friends = seen.group_by("index").agg(friends=y.mean(), friend=y.last(), age=age.last())
        table = table.hstack(asked.join(friends, "index", "left", maintain_order="left")[:, 3:])
    columns = log.drop("user", "time", "mood", "y", "text", strict=False).get_columns()
    for (name,), changes in (
        attributes.sort("name", "time").group_by("name", maintain_order=True) if attributes is not None else ()
    ):
        columns.append(asked.join_asof(changes, by="user", **as_of)["value"].alias(name))
    features = table.with_columns(column.rank("dense") for column in columns).cast(pl.Float64).to_numpy()
    train, labels = (log["time"] < start).to_numpy(), log["y"].to_numpy()
    if "text" in log.columns:
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=r"\w+|[^\w\s]")
        known, linear = words.fit_transform(log["text"].filter(train)), LogisticRegression(C=3, max_iter=300)
        scores = np.empty((len(log), len(scale)))
        scores[train] = cross_val_predict(linear, known, labels[train], method="predict_proba")
        scores[~train] = linear.fit(known, labels[train]).predict_proba(words.transform(log["text"].filter(~train)))
        features = np.hstack([features, scores])
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05, max_iter=300, max_depth=4, early_stopping=True, random_state=0
    )
    return trees.fit(features[train], labels[train]).predict_proba(features[~train]), labels[~train]


def network(share):
    """The files of a simulated network with a share of LiveJournal's people, links and records."""
    paths = [scratch(f"network-{share}-{part}.parquet") for part in ("log", "links")]
    if not paths[1].exists():
        study = simulate_moods(*(int(share * size) for size in LIVEJOURNAL), influential=0.05)
        study.log.write_parquet(paths[0])
        study.links.drop("influence").write_parquet(paths[1])
    return paths


def celebrity():
    """The files of a network in which a million people, with two records each, all follow one busy account."""
    paths = [scratch(f"celebrity-{part}.parquet") for part in ("log", "links")]
    if not paths[1].exists():
        rng, fans = np.random.default_rng(0), pl.int_range(1_000_000, eager=True).cast(pl.String)
        users = pl.concat([fans, fans, pl.repeat("star", 5000, eager=True)])
        times = pl.Series(rng.integers(100 * 86_400_000_000, size=len(users))).cast(pl.Datetime("us", "UTC"))
        moods = pl.Series(SCALES["meld"]).gather(rng.integers(3, size=len(users)))
        pl.DataFrame({"user": users, "time": times, "mood": moods}).write_parquet(paths[0])
        pl.select(source=pl.lit("star"), target=fans).write_parquet(paths[1])
    return paths


def fit(paths):
    """Fit in a process of its own, to measure its peak memory. The time is the fit's alone."""
    megabytes = process(sys.executable, __file__, *paths, scratch("fit-seconds")).megabytes
    return Seconds(float(scratch("fit-seconds").read_text()), megabytes)


def cases(large):
    for name in SCALES if large else ["covidaffect", "meld"]:
        inputs, scale = load(name), SCALES[name]
        yield Case(
            "Fit and backtest MoodCast",
            f"{name}, {len(inputs[0]):,} records",
            lambda inputs=inputs, scale=scale: backtest(*inputs, model=MoodCast(scale)),
            {"gradient boosting": lambda inputs=inputs, scale=scale: boosting(*inputs, scale)},
        )
    share = 1 if large else 0.01
    paths, (users, _, records) = network(share), (int(share * size) for size in LIVEJOURNAL)
    n_links = pl.scan_parquet(paths[1]).select(pl.len()).collect().item()
    yield Case("MoodCast.fit", f"{users:,} people, {n_links:,} links, {records:,} records", lambda: fit(paths))
    if large:
        yield Case("MoodCast.fit", "an account with 1,000,000 followers, 2,005,000 records", partial(fit, celebrity()))
    n_posts = 1_000_000 if large else 10_000
    posts = stream(n_posts)
    yield Case("hubbub forecast", f"{n_posts:,} posts", lambda: hubbub("forecast", posts))


if __name__ == "__main__":
    frames = [pl.read_parquet(path) for path in sys.argv[1:3]]
    started = time.perf_counter()
    MoodCast(SCALES["meld"]).fit(*frames)
    scratch(sys.argv[3]).write_text(str(time.perf_counter() - started))
