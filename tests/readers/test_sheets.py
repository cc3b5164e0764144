"""Tables as people save them."""

import gzip
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from readers.samples import sheet

import hubbub
from hubbub import HubbubError
from hubbub.readers import PostStream, Source, _file, _lines, read_table

HEADER = ["id", "created_at", "author", "text", "followers", "score"]
ROWS = [
    ["1001", "2024-03-14 10:00:00", "ann", "Café is open, “at last”", "1200", "0.5"],
    ["1002", "2024-03-05 11:30:00", "bob", 'two\nlines; "quoted"', "15", "1.25"],
    ["1003", "2024-04-02 21:30:00", "cyd", "third", "23000", "1234.5"],
]
CLEAN = sheet([HEADER, *ROWS])


def changed(position, *cells, **dialect):
    return sheet(
        [HEADER, *([*row[:position], cell, *row[position + 1 :]] for row, cell in zip(ROWS, cells, strict=True))],
        **dialect,
    )


SAVED = {
    "semicolons": sheet([HEADER, *ROWS], delimiter=";"),
    "tabs": sheet([HEADER, *ROWS], delimiter="\t"),
    "all quoted": sheet([HEADER, *ROWS], quoting=1),
    "excel on windows": changed(5, "0,5", "1,25", "1.234,5", delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "excel's unicode text": sheet([HEADER, *ROWS], delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "titles": "Posts, March\n\nExported:,today\n" + CLEAN,
    "padded titles": "Posts,,,,,\n,,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + sheet([HEADER, *ROWS], delimiter=";"),
    "group names": "Details,,,,Values,\n" + CLEAN,
    "empty rows": sheet([HEADER, ROWS[0], [], [""] * 6, ["  "], *ROWS[1:], [], [""] * 6]),
    "trailing separator": sheet([*row, ""] for row in [HEADER, *ROWS]),
    "units": sheet([HEADER, ["", "", "", "", "-", "-"], *ROWS]),
    "totals": CLEAN + "Total,,,,24215,1236.25\n",
    "two files joined": sheet([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "spaces in the header": sheet([[f" {name} " for name in HEADER], *ROWS]),
    "spaces after commas": "".join(", ".join(sheet([[cell]])[:-1] for cell in row) + "\n" for row in [HEADER, *ROWS]),
    "thousands": changed(4, "1,200", "15", "23,000"),
    "day first": changed(1, "14/03/2024 10:00", "05/03/2024 11:30", "02/04/2024 21:30"),
    "month first": changed(1, "3/14/2024 10:00 AM", "3/5/2024 11:30 AM", "4/2/2024 9:30 PM"),
    "compressed": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def test_the_clean_file(save):
    posts = hubbub.read(save(CLEAN))
    assert posts.select("id", "author", "text", "followers", "score").row(1) == ("1002", "bob", ROWS[1][3], 15, 1.25)
    assert posts["created_at"][2] == datetime(2024, 4, 2, 21, 30, tzinfo=UTC)
    assert read_table(save(CLEAN)).dtypes == [pl.Int64, pl.Datetime("us"), pl.String, pl.String, pl.Int64, pl.Float64]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("read", [hubbub.read, read_table])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_saved_file_gives_the_clean_result(content, read, save):
    assert_frame_equal(read(save(content, "saved.csv")), read(save(CLEAN)))


@pytest.mark.parametrize("read", [hubbub.read, read_table])
def test_a_workbook_gives_the_clean_result(read, save, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet("Empty")
        cells = book.add_worksheet("Posts")
        cells.write(1, 1, "Posts of March")
        cells.write_row(3, 1, HEADER)
        for line, row in zip((4, 6, 7), ROWS, strict=True):
            cells.write_row(line, 1, [int(row[0]), datetime.fromisoformat(row[1]), *row[2:4], *map(float, row[4:])])
        book.add_worksheet("Notes").write_column(0, 0, ["note", "none"])
    assert_frame_equal(read(tmp_path / "a.xlsx"), read(save(CLEAN)))
    assert read_table(tmp_path / "a.xlsx", sheet="Notes").rows() == [("none",)]
    with pytest.raises(HubbubError, match="'Posts'"):
        read(tmp_path / "a.xlsx", sheet="Post")


def test_columns_are_found_by_their_usual_names(save):
    posts = hubbub.read(save("Date,Time,USER NAME,Tweet Text,Topic,label\n2024-03-04,9:05 pm,ann,hi,tea,1\n"))
    expected = (datetime(2024, 3, 4, 21, 5, tzinfo=UTC), "ann", "hi", "tea", 1)
    assert posts.select("created_at", "author", "text", "Topic", "label").row(0) == expected


def test_named_columns_win_and_displaced_ones_are_kept(save):
    path = save("text,Beitrag,Fans\nx,hallo,1.2K\n")
    posts = hubbub.read(path, text_column="beitrag", columns={"followers": "Fans"})
    assert posts.select("text", "text_input", "followers").row(0) == ("hallo", "x", 1200)
    with pytest.raises(HubbubError, match="Did you mean 'Beitrag'"):
        hubbub.read(path, text_column="Beitrg")


def test_ambiguous_dates_name_the_option(save):
    path = save("date,text\n3/4/2016,a\n5/4/2016,b\n")
    with pytest.raises(HubbubError, match=r"3/4/2016.*--day-first"):
        hubbub.read(path)
    assert [hubbub.read(path, day_first=first)["created_at"][0].month for first in (True, False)] == [4, 3]


def test_a_later_batch_settles_the_order_of_dates(save, monkeypatch):
    monkeypatch.setattr(_lines, "BLOCK", 1)
    path = save("date,text\n" + f"3/4/2016,{'a' * 500}\n" * 5000 + "13/4/2016,b\n")
    batches = list(Source(path).batches())
    assert len(batches) > 1
    assert pl.concat(batches)["created_at"].dt.month().unique().to_list() == [4]


def test_rounded_ids_are_reported_and_merge_nothing(save, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for row, cells in enumerate([["id", "text"], *[[1231600000000000123, "same"]] * 2, [17, "x"]]):
            (book.worksheets() or [book.add_worksheet()])[0].write_row(row, 0, cells)
    for path in (save("id,text\n1.2316E+18,same\n1.2316E+18,same\n17,x\n"), tmp_path / "a.xlsx"):
        source = Source(path, tell=print)
        assert source.read()["id"].to_list() == [f"{path.name}:1", f"{path.name}:2", "17"]
        assert [(remark.lines, "rounded" in remark.reason) for remark in source.log[0].doubts] == [([2, 3], True)]


@pytest.mark.parametrize("row", [1, 29_999])
def test_one_flaw_in_a_large_parquet_file_is_found(row, tmp_path):
    posts = pl.select(id=pl.int_range(30_000).cast(pl.String), author=pl.lit("ann"), text=pl.lit("hello"))
    posts[row, "id"], posts[row, "author"] = "1.2316E+18", " ann"
    posts.write_parquet(path := tmp_path / "posts.parquet")
    with pytest.warns(UserWarning, match=rf"row {row + 1}\): a spreadsheet has rounded"):
        found = hubbub.read(path)
    assert (found[row, "id"], found["author"].unique().to_list()) == (f"posts.parquet:{row + 1}", ["ann"])


def test_ids_that_only_look_like_numbers_stay(save):
    ids = ["007", "1e5234", "18446744073709551616123"]
    posts = hubbub.read(save("id,place_id,zip,text\n" + "".join(f"{it},5,01234,x\n" for it in ids)))
    assert posts.select("id", "place_id", "zip").rows() == [(it, "5", "01234") for it in ids]


def test_different_posts_with_one_id_are_all_kept(save):
    with pytest.warns(UserWarning, match="same id"):
        posts = hubbub.read(save("id,text\n1,a\n2,b\n"), save("id,text\n1,a\n2,other\n", "b.csv"))
    assert posts.select("id", "text", "id_input").rows() == [
        ("1", "a", None),
        ("2", "b", None),
        ("b.csv:2", "other", "2"),
    ]


def test_damaged_rows_are_named_by_line(save):
    content = 'id,text,date\n1,"two\nlines",2024-01-01\n2,a 5" disk,soon\n3,one, two,2024-01-01\n4,"Hi" all,\n5,"cut o'
    source = Source(save(content), tell=print)
    assert source.read()["text"].to_list() == ["two\nlines", 'a 5" disk', '"Hi" all']
    assert [remark.lines for remark in source.log[0].lost + source.log[0].doubts] == [[5], [7], [4]]


def test_a_stray_quotation_mark_in_a_large_file(save):
    texts = [f"{i}\n{'a' * 99}" for i in range(9000)]
    rows = [sheet([[i, text]]) for i, text in enumerate(texts)]
    rows[4000], texts[4000] = '4000,a 5" disk\n', 'a 5" disk'
    source = Source(save("id,text\n" + "".join(rows) + rows[0]))
    assert source.read()["text"].to_list() == texts
    assert source.log[0].skipped[0].lines == [18_001]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id\ttext\tn\n1\t"Oh\t1\n2\tplain\t1\n3\twell"\t1\n', ['"Oh', "plain", 'well"']),
        ("text,^a$,*\nx^2 is a square,1,2\n", ["x^2 is a square"]),
        ("text\nWell, yes\n", ["Well, yes"]),
    ],
)
def test_text_that_looks_like_syntax(content, texts, save):
    assert hubbub.read(save(content), tell=print)["text"].to_list() == texts


def test_lines_are_counted_past_cells_of_several_lines(save):
    source = Source(save('title\n\nid,text\n1,"a\n\nb"\n\n2,c\n1,"a\n\nb"\n'))
    assert len(source.read()) == 2
    assert source.log[0].skipped[0].lines == [9]


cells = st.text(st.sampled_from('ab ,;"\n\té😀\u2028'), min_size=1, max_size=8).filter(str.strip)


@given(st.lists(cells, min_size=1, max_size=6), st.sampled_from(",;\t"), st.integers(1, 30))
def test_any_csv_survives_any_chunking(texts, separator, size):
    content = sheet(
        [["id", "text", "n"], *([i, text, 1] for i, text in enumerate(texts))], delimiter=separator
    ).encode()
    stream = PostStream("a.csv")
    arrivals = [*(stream.feed(content[i : i + size]) for i in range(0, len(content), size)), stream.close()]
    assert [text for it in arrivals for text in it.posts["text"]] == texts


def both_ways(path):
    """What a file gives when it is read in place, and in blocks."""
    for threshold in (0, 2**40):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_file, "IN_PLACE", threshold)
            said = []
            try:
                yield Source(path, tell=said.append).read().rows(), read_table(path, tell=said.append).rows(), said
            except HubbubError as error:
                yield str(error)


@pytest.mark.parametrize("content", [*SAVED.values(), CLEAN.replace("\n", "\r\r\n")], ids=[*SAVED, "doubled returns"])
def test_a_saved_file_reads_the_same_in_place(content, save):
    in_place, in_blocks = both_ways(save(content))
    assert in_place == in_blocks


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("damage", [None, b'"', b",", b"\n", b"\xff"])
def test_a_damaged_file_reads_the_same_in_place(damage, line_end, save):
    content = sheet([["id", "author", "text"], *([row[0], *row[2:4]] for row in ROWS)]).replace("\n", line_end).encode()
    for at in range(16, len(content), 3 if damage else 1):
        in_place, in_blocks = both_ways(save(content[:at] + (damage + content[at:] if damage else b"")))
        assert in_place == in_blocks


def test_a_table_keeps_codes_and_reports_a_dirty_cell(save):
    said = []
    rows = "".join(f"{i},0{i},TRUE,{'n/a' if i == 2 else i},{'about 3' if i == 3 else i}\n" for i in range(6))
    table = read_table(save("user,code,flag,gaps,dirty\n" + rows), text_columns=["User"], tell=said.append)
    assert table.dtypes == [pl.String, pl.String, pl.Boolean, pl.Int64, pl.String]
    assert table["gaps"].null_count() == 1
    assert any("line 5" in sentence and "'dirty'" in sentence for sentence in said)


def test_a_short_row_in_a_table_is_reported(save):
    with pytest.warns(UserWarning, match=r"line 3\): fewer cells"):
        assert read_table(save("a,b,c\n1,2,3\n4,5\n6,7,\n")).rows() == [(1, 2, 3), (4, 5, None), (6, 7, None)]
