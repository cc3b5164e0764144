"""One file: what it is, its rows, and its posts."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePath

import polars as pl

from hubbub.errors import HubbubError
from hubbub.posts import (
    SCHEMA,
    USUAL_NAMES,
    FileLog,
    NoPostsError,
    Rows,
    Shaper,
    TimeParser,
    find_column,
    key,
    no_text_column,
)
from hubbub.readers._arff import ArffParser, is_arff
from hubbub.readers._csv import SEPARATORS, CsvParser, Layout, find_layout
from hubbub.readers._infer import infer_times, infer_types, names_an_id
from hubbub.readers._json import SAMPLE, json_kind, sample_keys, split_document, unwrap
from hubbub.readers._lines import HEAD, Parser, as_utf8, first_lines
from hubbub.readers._options import Options
from hubbub.readers._parts import Part
from hubbub.readers._records import JsonParser
from hubbub.readers._xlsx import read_workbook
from hubbub.readers.exports import Context, find_sheet
from hubbub.tables import unescape_formulas

BATCH = 200_000
IN_PLACE = 2**20  # bytes from which a CSV that is wanted whole is read where it lies
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Put the file's name before the messages of errors in the block."""
    try:
        yield
    except HubbubError as error:
        if not str(error).startswith((file, "Cannot read")):
            error.args = (f"{file}: {error}",)
        raise


@dataclass
class FileReader:
    """Reads one file. Without a `context` it gives any table as it is; with one, it expects posts."""

    log: FileLog
    options: Options
    context: Context | None = None
    whole: bool = False  #: whether the caller keeps all rows anyway, so that batches need not be small
    look_ahead: Callable[[], Iterable[pl.DataFrame]] = tuple
    parser: Parser = field(init=False)

    def __post_init__(self) -> None:
        self.parser = Parser(self.log)
        self._given = self.options.given if self.context else None
        self._times = TimeParser(self.options.timezone, self.options.day_first)

    @property
    def is_plain_json(self) -> bool:
        """Whether the rows are JSON objects that are no platform's."""
        return isinstance(self.parser, JsonParser) and self.parser.export is None

    def rows(self, part: Part) -> Iterator[Rows]:
        """The file's rows, in batches."""
        magic = part.head()[:4]
        if magic == b"PAR1" or magic in _WORKBOOKS:
            self.log.format, self.log.unit = "Parquet" if magic == b"PAR1" else "Excel workbook", "row"
            with ExitStack() as stack:
                if magic == b"PAR1":
                    yield from self._parquet(part.on_disk(stack))
                else:
                    self.parser.separator = ""
                    yield from read_workbook(part.on_disk(stack), self.options.sheet, self._given, self.log)
            return
        chunks = as_utf8(part.chunks(self.log), self.options.encoding, self.log)
        head = next(chunks)
        if not head or head.isspace():
            raise NoPostsError("The file is empty. Check that the export finished.")
        chunks = chain([head], chunks)
        kind = None if self.options.plain_text else json_kind(head)
        if kind == "document":
            yield from self._document(chunks)
            return
        self.recognise(head, is_json=kind == "lines")
        if part.optional and type(self.parser) is Parser and not (self.options.plain_text or ".txt" in part.name):
            raise NoPostsError("This is neither an export nor a table. Add --plain-text if each line is a post.")
        is_plain = self.whole and part.packed_size > IN_PLACE and not self.options.encoding
        if (
            is_plain
            and part.path
            and isinstance(self.parser, CsvParser)
            and (rows := self.parser.parse_in_place(part.path, head))
        ):
            yield rows
        else:
            yield from self.parser.parse_all(chunks)

    def recognise(self, head: bytes, *, is_json: bool) -> None:
        """Choose the parser for a file of lines that opens so."""
        if self.options.plain_text:
            self.log.format = "plain text"
        elif is_json:
            self._choose_json(first_lines(head, SAMPLE), "JSON Lines")
        elif is_arff(head[:HEAD]):
            self.parser, self.log.format = ArffParser(self.log, ids_as_text=self.context is not None), "ARFF"
        elif re.match(rb"\s*<(!doctype|html|\?xml)", head, re.IGNORECASE):
            raise NoPostsError("This is a web page or XML. Export the posts as JSON or CSV.")
        else:
            self._choose_csv(find_layout(head, self._given), head)

    def _choose_csv(self, layout: Layout, head: bytes) -> None:
        if self._given is not None:
            # Prose has commas too. A table shows itself by its name, by even rows, or by a header of known names.
            is_even = layout.evenness > 0.9 or layout.n_fields > 2
            is_named = ".csv" in (suffixes := PurePath(self.log.file.lower()).suffixes) or ".tsv" in suffixes
            is_grid = is_even and len(layout.header) > 1 and layout.n_rows > 1 and not layout.padded
            is_headed = layout.n_fields and (is_even or layout.header_line == len(layout.header) == 1)
            if not layout.n_fields and len(re.findall(rb'(?m)^[\s{\[]*"[\w$]+" ?:', head[:2000])) > 1:
                raise NoPostsError(
                    "This looks like JSON with other lines before it. Remove those, or add --plain-text."
                )
            if not (is_named or self._given or is_grid or is_headed):
                self.log.format = "plain text"
                return
            if not layout.n_fields:
                find_column([cell.strip() for cell in layout.header], given=self._given.get("text"))
                remedy = " Add a header row if there is none, or --plain-text if each line is a post."
                raise NoPostsError(f"{no_text_column(layout.header)}{remedy}")
        if not layout.header:
            raise NoPostsError("No header row was found. Give a table whose first row names its columns.")
        text_names = [self._given["text"]] if self._given and "text" in self._given else USUAL_NAMES["text"]
        ends_in_text = self._given is not None and find_column(layout.header, text_names) == layout.header[-1]
        crlf = b"\r\n" in head[: head.find(b"\n") + 1]
        self.parser = CsvParser(self.log, layout, crlf=crlf, joins_last=ends_in_text, checks_width=not self.context)
        self.log.format = SEPARATORS[layout.separator]
        if layout.header_line > 1:
            self.log.assume(f"The header is on line {layout.header_line}.")

    def _choose_json(self, items: list[bytes], name: str) -> JsonParser:
        sample = sample_keys(items)
        # Naming the text's key asks for a plain table, which must not become a way round the test for private posts.
        as_table = any(self.options.given.get("text") in keys and "visibility" not in keys for keys in sample)
        self.parser = parser = JsonParser(self.log, sample, None if as_table else self.context)
        if parser.export and self._given:
            self.log.assume("The column options are for tables, so they do not apply to this file.")
            self._given = {}
        self.log.format = parser.export.name if parser.export else name
        return parser

    def _document(self, chunks: Iterator[bytes]) -> Iterator[Rows]:
        self.log.unit = "item"
        items = unwrap(split_document(chunks, self.log))
        parser = self._choose_json(items, "JSON")
        for start in range(0, len(items), BATCH):
            yield parser.parse_items(items[start : start + BATCH], start + 1)

    def _parquet(self, path: Path) -> Iterator[Rows]:
        try:
            table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            if self.whole:
                yield Rows.counted(table.collect(), 1)
                return
            for start in range(0, table.select(pl.len()).collect().item() or 1, BATCH):
                yield Rows.counted(table.slice(start, BATCH).collect(), start + 1)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise HubbubError("This Parquet file is damaged or unfinished. Copy or write it again.") from error

    def named(self, rows: Rows) -> Rows:
        """The rows of a sheet, with hubbub's escapes undone, or with a known tool's columns made a post's."""
        frame = rows.frame
        if self.parser.separator and (not self.context or set(map(key, SCHEMA)) <= set(map(key, frame.columns))):
            names = unescape_formulas(pl.Series(frame.columns, dtype=pl.String))
            cells = (unescape_formulas(column) if column.dtype == pl.String else column for column in frame)
            frame = pl.DataFrame(dict(zip(names if names.is_unique().all() else frame.columns, cells, strict=True)))
        elif self.context and not self.parser.export and (sheet := find_sheet(frame.columns)):
            converted = sheet.convert(frame)
            if all(find_column(converted.columns, [name]) for name in self.options.given.values()):
                self.log.format, frame = sheet.name, converted
        return Rows(frame, rows.find_lines)

    def posts(self, rows: Rows) -> Rows:
        """The post table of some rows. Missing ids are left null."""
        if rows.frame.width == 0:
            return Rows(pl.DataFrame(schema=SCHEMA), rows.find_lines)
        shaper = Shaper(self.log, self._times, self._given or {}, self.parser.export is not None, self.look_ahead)
        posts = shaper.shape(self.named(rows))
        others = [name for name in posts.frame.columns[len(SCHEMA) :] if not names_an_id(name)]
        if self.is_plain_json:
            return Rows(infer_times(posts.frame, others, self.options), posts.find_lines)
        if self.parser.separator is None:
            return Rows(posts.frame, posts.find_lines, self.parser.export.key if self.parser.export else None)
        if "created_at" in self.log.columns and posts.frame["text"].has_nulls():
            bare = posts.frame.select(pl.all_horizontal(pl.col("text", "created_at", "author").is_null())).to_series()
            self.log.skip("no text, time or author", posts.lines_of(bare))
            posts = posts.without(bare)
        if not others:
            return posts
        return Rows(infer_types(posts, others, self.parser.separator, self.options, FileLog("")), posts.find_lines)
