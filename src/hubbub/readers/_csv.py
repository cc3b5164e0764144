"""Delimited text. Polars reads well-formed blocks; Python's `csv` reads the others row by row, to name their lines."""

import csv
import mmap
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from hubbub.posts import FileLog, Rows
from hubbub.readers._header import TOP_ROWS, column_names, find_header, tidy
from hubbub.readers._lines import HEAD, MAX_LINE, Block, Parser, count, first_lines, split_lines, whole_lines

SEPARATORS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}
MAX_LINES_IN_CELL = 5000
_SLOW_BLOCK, _LONG_CELL = 2**18, 2**18

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


@dataclass(frozen=True)
class Layout:
    """How a file would read with one separator."""

    separator: str
    header: list[str]
    header_line: int  #: the last line of the header
    n_fields: int  #: how many fields of a post the header names
    n_rows: int  #: the rows below it that were looked at
    evenness: float  #: the share of those that are as wide as the header

    @property
    def padded(self) -> bool:
        """Whether a space follows each separator."""
        return len(self.header) > 1 and all(cell.startswith(" ") for cell in self.header[1:])


def find_layout(head: bytes, given: Mapping[str, str] | None) -> Layout:
    """The likeliest separator and header of a file that opens so. `given` is as in `find_header`."""
    lines = [line.decode(errors="replace") for line in first_lines(head[:HEAD], 10 * TOP_ROWS)]
    top = "".join(lines[:TOP_ROWS])
    layouts = [_layout(lines, separator, given) for separator in SEPARATORS if separator in top or separator == ","]
    return max(layouts, key=lambda it: (it.n_fields, (len(it.header) > 1) * (it.evenness + 0.1), -it.header_line))


def _layout(text: list[str], separator: str, given: Mapping[str, str] | None) -> Layout:
    reader = csv.reader(text, delimiter=separator)
    rows, lines = [], []
    with suppress(csv.Error):
        for row in islice(reader, TOP_ROWS):
            rows.append(row)
            lines.append(reader.line_num)
    if not rows:
        return Layout(separator, [], 0, 0, 0, 0)
    position, n_fields = find_header(rows, given)
    even = [len(row) == len(rows[position]) for row in rows[position + 1 :] if "".join(row).strip()]
    return Layout(separator, rows[position], lines[position], n_fields, len(even), np.mean(even or [True]).item())


class CsvParser(Parser):
    """Reads every cell as text."""

    def __init__(self, log: FileLog, layout: Layout, *, crlf: bool, joins_last: bool, checks_width: bool) -> None:
        """`joins_last` lets the last column hold unquoted separators. `checks_width` reports rows that are short."""
        super().__init__(log, separator=layout.separator)
        self.layout, self.crlf, self.joins_last, self.checks_width = layout, crlf, joins_last, checks_width
        names = [cell.strip().strip('"') for cell in layout.header] if layout.padded else layout.header
        self.schema = pl.Schema(dict.fromkeys(column_names(names), pl.String()))
        self.held = b""  #: a row whose quoted cell goes on in the next block

    def parse(self, block: Block, is_piece: bool = False) -> Rows:
        """The rows that end in some whole lines."""
        content, line, _, final = block
        if (above := self.layout.header_line + 1 - line) > 0:
            content, line = content[sum(map(len, first_lines(content, above))) :], line + above
        content = content.replace(b"\r\n", b"\n") if self.crlf else content
        content, line, self.held = self.held + content, line - self.held.count(b"\n"), b""
        cut = 0 if final or self.layout.padded else _last_row_end(content)
        frame = self._read_quickly(content[:cut]) if cut else None
        if frame is None and len(content) > _SLOW_BLOCK and not (final or self.layout.padded or is_piece):
            # A few stray quotation marks should not send all of a large block the slow way.
            pieces = whole_lines(content[i : i + _SLOW_BLOCK] for i in range(0, len(content), _SLOW_BLOCK))
            return Rows.stacked(
                [self.parse(it._replace(first_line=it.first_line + line - 1), True) for it in pieces if not it.final]
            )
        if frame is None:
            return tidy(self._read_slowly(content, line, final), self.layout.header, self.log)
        rows = Rows(frame, lambda: line + _line_offsets(frame))
        if cut < len(content):
            rows = Rows.stacked([rows, self._read_slowly(content[cut:], line + count(content[:cut], b"\n"), final)])
        return tidy(rows, self.layout.header, self.log)

    def parse_in_place(self, path: Path, head: bytes) -> Rows | None:
        """All rows of a file whose text opens with `head`, with no copy of it. None unless it is well-formed UTF-8."""
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start, top = content.find(head, 0, len(BOM_UTF8) + len(head)), first_lines(head, self.layout.header_line)
        if start < 0 or self.layout.padded:
            return None
        frame = self._read_quickly(memoryview(content)[start + sum(map(len, top)) :], path)
        if frame is None or frame.is_empty() or _may_be_damaged(frame, content):
            return None
        if self.crlf:
            broken = frame.select(pl.all().str.contains("\r", literal=True).any())
            if broken[:, -1].item() and frame[:, -1].str.ends_with("\r").any():  # line ends of \r\r\n
                return None
            frame = frame.with_columns(
                frame[it.name].str.replace_all("\r\n", "\n", literal=True) for it in broken if it.item()
            )
        return tidy(Rows(frame, lambda: len(top) + 1 + _line_offsets(frame)), self.layout.header, self.log)

    def _read_quickly(self, block: bytes | memoryview, path: Path | None = None) -> pl.DataFrame | None:
        """Rows, if they are well-formed. With a `path`, they are all that follows that file's header."""
        separator = self.layout.separator
        if re.match(rb"x[\x01^\x9c\xda]", block):  # Polars would take this for zlib's header, and give no rows
            return None
        try:
            frame = pl.read_csv(
                path.absolute() if path else bytes(block),
                has_header=False,
                schema=self.schema,
                separator=separator,
                missing_columns="insert",
                skip_lines=self.layout.header_line if path else 0,
                glob=False,
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        if separator == "\t" and count(block, b'"') and any(column.str.contains("\t.*\n").any() for column in frame):
            return None
        if self.checks_width and frame[:, -1].has_nulls():
            inside = frame.select(pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())).item()
            if count(block, separator.encode()) - inside != len(frame) * (frame.width - 1):
                return None
        return frame

    def _read_slowly(self, block: bytes, first_line: int, final: bool) -> Rows:
        lines = split_lines(Block(block, first_line, 0), self.log)
        width, separator = len(self.schema), self.layout.separator
        kept, numbers = [], []
        for start, stop, cells in self._records(lines, final):
            number = [first_line + start]
            is_unended = stop == len(lines) and not block.endswith(b"\n")
            if cells is None or (is_unended and len(cells) < width and _is_data(cells)):
                self.log.lose("cut off, or a quotation mark is not closed", number)
                continue
            if "".join(cells[width:]).strip():
                if not self.joins_last:
                    self.log.lose(f"more cells than the header has. Put quotes around cells with {separator!r}", number)
                    continue
                self.log.doubt("more cells than the header has, taken as part of the text", number)
                cells[width - 1 :] = [separator.join(cells[width - 1 :])]
            elif self.checks_width and len(cells) < width and _is_data(cells):
                self.log.doubt("fewer cells than the header has", number)
            kept.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
            numbers += number
        return Rows(pl.DataFrame(kept, schema=self.schema, orient="row"), lambda: np.array(numbers, int))

    def _records(self, lines: list[str], final: bool) -> Iterator[tuple[int, int, list[str] | None]]:
        """Each row's first line, the line after its last, and its cells. Holds back a row that has not ended."""
        dialect = {"delimiter": self.layout.separator, "skipinitialspace": self.layout.padded}
        start = 0
        while start < len(lines):
            base = start
            reader = csv.reader((f"{lines[i]}\n" for i in range(base, len(lines))), strict=True, **dialect)  # type: ignore[arg-type]
            try:
                for cells in reader:
                    if self._are_rows(lines[start : base + reader.line_num]):
                        raise csv.Error
                    yield start, (start := base + reader.line_num), cells
            except csv.Error as error:
                unfinished = "end of data" in str(error)
                if unfinished and not final and len(lines) - start < MAX_LINES_IN_CELL:
                    self.held = "".join(f"{line}\n" for line in lines[start:]).encode()
                    if len(self.held) <= MAX_LINE:
                        return
                    self.held = b""
                # Its quotation marks are not CSV's, so they are the author's.
                line = lines[start].rstrip("\r")
                readings = [line.split(self.layout.separator), *csv.reader([line.replace("\r", " ")], **dialect)]  # type: ignore[arg-type]
                fitting = (cells for cells in readings[: 2 - unfinished] if len(cells) == len(self.schema))
                cut_off = (
                    unfinished and start == len(lines) - 1 and line.count('"') % 2 and self.layout.separator != "\t"
                )
                yield start, (start := start + 1), None if cut_off else next(fitting, None)

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether lines that quotation marks would join are each a whole row, as in TSV that knows no quoting."""
        tabs = len(self.schema) - 1
        return len(lines) > 1 and self.layout.separator == "\t" and all(line.count("\t") == tabs for line in lines)


def _may_be_damaged(frame: pl.DataFrame, content: mmap.mmap) -> bool:
    """Whether Polars may have taken a row that is cut off for whole, or joined the rows between two stray quotes."""
    if content[-1:] != b"\n" and frame[-1, -1] is None:
        return True
    if content[-8:].rstrip().endswith(b'""') and count(memoryview(content), b'"') % 2:
        return True
    return any(frame.select(pl.all().str.len_bytes().max() > _LONG_CELL).row(0))


def _is_data(cells: list[str]) -> bool:
    return "".join(cells).strip() not in ("", "```")


def _last_row_end(block: bytes) -> int:
    """Where the last line ends that has no quotation mark left open; 0 if none is near the end."""
    end, is_open = len(block), count(block, b'"') % 2
    for _ in range(MAX_LINES_IN_CELL):
        if not is_open:
            return end
        start = block.rfind(b"\n", 0, end - 1) + 1
        end, is_open = start, is_open ^ block.count(b'"', start, end) % 2
    return 0


def _line_offsets(frame: pl.DataFrame) -> np.ndarray:
    heights = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)) + 1).to_series()
    return (heights.cum_sum() - heights).to_numpy().astype(int)
