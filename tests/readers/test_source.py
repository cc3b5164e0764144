"""Folders, streams, limits and bad input."""

import gzip
import io
import json
import random
import zipfile

import numpy as np
import polars as pl
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from readers.samples import IDS, lines, status

import hubbub
from hubbub import HubbubError
from hubbub.readers import HashSet, Source, _file, _lines, _parts, read_table, table_columns

TWEETS = lines(map(status, range(3))).encode()
BAD = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \n\n", "empty"),
    "binary": (random.Random(0).randbytes(4000), "binary"),
    "zeros": (bytes(4000), "binary"),
    "no text": (b"a,b\n1,2\n3,4\n", "--text-column"),
    "no text in json": (b'{"a": 1}\n{"a": 2}\n', "--text-column"),
    "web page": (b"<!DOCTYPE html><p>Sign in</p>", "web page"),
    "cut parquet": (b"PAR1\0\0\0\0", "damaged"),
    "cut zip": (b"PK\3\4\0\0\0", "damaged"),
    "damaged gzip": (gzip.compress(TWEETS)[:10] + b"\xff" * 40, "damaged"),
    "damaged json": (b'{"messages": [\n{"a": 1,,\n', "line 2"),
    "json in a fence": (b'```json\n{\n "a": 1,\n "b": 2\n}\n```\n', "looks like JSON"),
    "deep document": (b'{"text":' + b"[" * 200_000 + b"]" * 200_000 + b"}", "nested"),
    "deep line": (TWEETS + b'{"a":' + b"[" * 200_000 + b"]" * 200_000 + b"}\n", "nested"),
    "unknown encoding": (("id,text\n" + "1,今日はいい天気ですね\n" * 9).encode("cp932"), "--encoding"),
    "likes": (b'window.YTD.like.part0 = [{"like": {}}]', "tweets.js"),
}


@pytest.mark.parametrize(("content", "cause"), BAD.values(), ids=BAD)
def test_bad_input_gives_one_line_and_no_output(content, cause, tmp_path, cli):
    (tmp_path / "in").write_bytes(content)
    run = cli("read", tmp_path / "in", "-o", tmp_path / "out.csv")
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
    assert cause in run.err
    assert str(tmp_path / "in") in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--timezone", "Berlin"], "Europe/Berlin"),
        (["--encoding", "hex"], "not an encoding"),
        (["--column", "fans=x"], "followers"),
        (["--column", "fans"], "followers=Fans"),
        (["--time-column", "text"], "2024-01-31"),
        (["nowhere.csv"], "no file"),
    ],
)
def test_bad_options(options, cause, tmp_path, cli):
    (tmp_path / "a.csv").write_text("text,body\na,b\n")
    run = cli("read", tmp_path / "a.csv", *options)
    assert (run.code, run.err.count("\n")) == (1, 1)
    assert cause in run.err


def test_an_input_is_never_replaced(tmp_path, cli):
    (tmp_path / "a.csv").write_text("text\na\n")
    assert "is an input" in cli("read", tmp_path, "-o", tmp_path / "a.csv", "--force").err


def test_standard_input_and_the_summary(monkeypatch, cli):
    content = gzip.compress(TWEETS + lines([status(1) | {"id_str": "4", "text": "\x1b[31mred"}]).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    run = cli("read", "-", "--timezone", "Asia/Tokyo")
    assert run.err == "stdin: Twitter API v1.1, 4 posts read.\n"
    assert "4 posts by 3 authors, from 2024-03-04 19:00 to 2024-03-04 19:02 Asia/Tokyo" in run.out
    assert "\x1b" not in run.out


def test_damaged_lines_cost_only_themselves(tmp_path):
    odd = json.dumps(status(1) | {"id_str": "4", "text": "half \ud83d", "geo": float("nan")}).encode()
    (tmp_path / "a").write_bytes(b'"cut": 1}\n' + TWEETS + b'\n{"id_str": [1]}\n' + odd + b"\n" + TWEETS[:99])
    source = Source(tmp_path / "a")
    with pytest.warns(UserWarning, match="Skipped"):
        assert source.read()["id"].to_list() == [*IDS, "4"]
    assert sorted(line for remark in source.log[0].lost for line in remark.lines) == [1, 6, 8]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_is_cut_off_keeps_what_came_before(tmp_path):
    records = [{"id": i, "text": random.Random(i).randbytes(100).hex()} for i in range(3000)]
    text = lines(records).encode()
    for content in (gzip.compress(text), zstandard.compress(text), json.dumps(records, indent=1).encode()):
        (tmp_path / "a").write_bytes(content[: len(content) * 3 // 4])
        source = Source(tmp_path / "a")
        texts = source.read()["text"].to_list()
        assert len(texts) > 1500
        assert texts == [record["text"] for record in records[: len(texts)]]
        assert source.log[0].lost


def test_a_tables_columns_are_found_without_reading_it_all(tmp_path, monkeypatch):
    monkeypatch.setattr(_lines, "MAX_LINE", 2**20)
    (path := tmp_path / "posts.jsonl").write_text('{"text": "a", "user": {"name": "b"}}\n' * 100_000 + "x" * 2**22)
    assert table_columns(path) == ["text", "user.name"]
    with pytest.raises(HubbubError, match="longer"):
        read_table(path)


def test_reddits_long_window(tmp_path):
    parameters = zstandard.ZstdCompressionParameters.from_level(1, window_log=31)
    with zstandard.open(tmp_path / "a", "wb", cctx=zstandard.ZstdCompressor(compression_params=parameters)) as file:
        file.write(TWEETS)
    assert zstandard.get_frame_parameters((tmp_path / "a").read_bytes()).window_size == 2**31
    assert hubbub.read(tmp_path / "a")["id"].to_list() == IDS


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(_parts, "FREE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b"a\n" * 500_000)
    (tmp_path / "gzip").write_bytes(gzip.compress(b"a\n" * 500_000))
    (tmp_path / "layers").write_bytes(gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))))
    (tmp_path / "line").write_bytes(b"a\n" * 9 + b"b" * 3 * 2**20)
    monkeypatch.setattr(_lines, "MAX_LINE", 2**20)
    for name, message in {"zip": "200 times", "gzip": "200 times", "layers": "3 times", "line": "Line 10"}.items():
        with pytest.raises(HubbubError, match=message):
            hubbub.read(tmp_path / name)


def test_a_folder_gives_its_posts_in_order_and_names_the_rest(tmp_path):
    (tmp_path / "out/data").mkdir(parents=True)
    files = {"10.csv": "text\nten\n", "9.csv": "text\nnine\n", "users.csv": "a,b\n1,2\n", "notes.txt": "a note"}
    files |= {".hidden.csv": "text\nx\n", "out/run.json": "{}", "out/report.html": "", "out/data/a.csv": "text\nx\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    said = []
    assert Source([tmp_path, tmp_path / "9.csv"], tell=said.append).read()["text"].to_list() == ["nine", "ten"]
    assert "users.csv: passed over" in " ".join(said)
    assert "notes.txt" in said[-1]


def test_files_whose_other_columns_disagree_are_joined(tmp_path):
    for name, value in enumerate([1, [1, 2], "a", 0.5, None, True]):
        (tmp_path / str(name)).write_text(lines([{"text": str(name), "x": value}] * 2))
    posts = hubbub.read(tmp_path)[::2]
    assert posts["x"].to_list() == ["1", None, "a", "0.5", None, "true"]
    assert posts["x_input"][1].to_list() == [1, 2]


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_parquet"])
def test_batches_are_bounded_and_add_up(write, tmp_path, monkeypatch):
    for module, name in [(_lines, "BLOCK"), (hubbub.readers._records, "BLOCK"), (_file, "BATCH")]:
        monkeypatch.setattr(module, name, 1000)
    number = pl.int_range(12_000) % 9000
    table = pl.select(id=number.cast(pl.String), text=pl.format('{} "a",\n' + "b" * 300, number))
    getattr(table, write)(tmp_path / "a")
    source = Source(tmp_path / "a")
    batches = list(source.batches())
    assert max(map(len, batches)) <= 5000
    assert pl.concat(batches).select("id", "text").equals(table[:9000])
    assert (source.log[0].read, source.log[0].n_skipped) == (9000, 3000)


@given(st.lists(st.lists(st.integers(0, 40), max_size=12), max_size=12))
def test_the_hash_set_agrees_with_a_set(batches):
    hashes, seen = HashSet(), set()
    for batch in batches:
        assert hashes.holds(np.array(batch, np.uint64)).tolist() == [value in seen for value in batch]
        expected = [value in seen or value in batch[:i] for i, value in enumerate(batch)]
        assert hashes.add(np.array(batch, np.uint64)).tolist() == expected
        seen.update(batch)
