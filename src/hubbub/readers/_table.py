"""Tables that need not hold posts: mood logs, links, and tables to learn rules from."""

from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.posts import FileLog, Rows, blank, list_columns, matching, to_text, trimmed
from hubbub.readers._file import FileReader, naming
from hubbub.readers._infer import infer_times, infer_types
from hubbub.readers._parts import Part
from hubbub.readers._source import Source, Tell, report
from hubbub.storage import PathLike


def read_table(
    path: PathLike,
    *,
    timezone: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    text_columns: Iterable[str] = (),
    tell: Tell | None = None,
) -> pl.DataFrame:
    """A CSV, TSV, XLSX, JSON, Parquet or ARFF table, compressed or not, with typed columns.

    In a sheet, a column becomes numbers, booleans, times or lists if all its cells are such, or empty; `text_columns`
    stay text. Times without a zone stay so unless `timezone` is given, and dates whose order is unclear stay text, for
    `parse_times` to refuse. ARFF's nominal attributes are `Enum`s in their declared order. `tell` is called with each
    sentence on what was read, skipped and assumed; without it, damaged rows give a warning.
    """
    source = Source(path, timezone=timezone, day_first=day_first, sheet=sheet, encoding=encoding)
    with ExitStack() as stack:
        part = _only_part(source, stack)
        reader = FileReader(log := FileLog(part.name), source.options, whole=True)
        with naming(part.name):
            rows = Rows.stacked([reader.named(rows) for rows in reader.rows(part)])
    if rows.frame.width == 0:
        raise HubbubError(f"{part.name} holds no table. Check that the file is complete.")
    kept_as_text = matching(rows.frame.columns, text_columns)
    frame = rows.frame
    typed = [name for name in frame.columns if name not in kept_as_text]
    if reader.parser.separator is not None:
        stripped = [trimmed(column) for column in frame if column.dtype == pl.String]
        rows = _without_notes(Rows(frame.with_columns(blank(it, it == "") for it in stripped), rows.find_lines), log)
        frame = infer_types(rows, typed, reader.parser.separator, source.options, log)
    elif reader.is_plain_json:
        frame = infer_times(frame, typed, source.options)
    if 2 * sum(name.lstrip("-").replace(".", "", 1).isdigit() for name in frame.columns) > frame.width:
        log.assume("The first row is taken for the header, though it holds numbers. Add a header if there is none.")
    log.read = len(frame)
    report(log, tell, "row")
    return frame.with_columns(to_text(frame[name]) for name in kept_as_text if frame[name].dtype.is_numeric())


def table_columns(path: PathLike, *, sheet: str | None = None, encoding: str | None = None) -> list[str]:
    """The columns of the first rows of `read_table`'s table, without reading a large file to its end."""
    source = Source(path, sheet=sheet, encoding=encoding)
    with ExitStack() as stack:
        part = _only_part(source, stack)
        reader = FileReader(FileLog(part.name), source.options)
        with naming(part.name):
            return next((reader.named(rows).frame.columns for rows in reader.rows(part) if rows.frame.width), [])


def _only_part(source: Source, stack: ExitStack) -> Part:
    path, (part, *others) = source.paths[0], source.parts(stack, [])
    if others:
        names = list_columns(it.name.removeprefix(f"{path}/") for it in (part, *others))
        raise HubbubError(f"{path} holds several files: {names}. Give one table.")
    return part


def _without_notes(rows: Rows, log: FileLog) -> Rows:
    """The rows without a row of units below the header, and without a footnote below the table."""
    frame = rows.frame
    notes = np.zeros(len(frame), bool)
    if len(frame) > 2 and frame.width > 1:
        first = [str(cell) for cell in frame.row(0) if cell is not None]
        second = [str(cell) for cell in frame.row(1) if cell is not None]
        notes[0] = all(map(_is_unit, first)) and not any(map(_is_unit, second))
        alone = frame.select(pl.all_horizontal(pl.nth(range(1, frame.width)).is_null())).to_series()
        notes[-1] = frame.width > 2 and alone[-1] and alone.sum() == 1 and " " in str(frame[-1, 0])
    log.skip("units or a note", rows.lines_of(pl.Series(notes)))
    return rows.without(pl.Series(notes))


def _is_unit(cell: str) -> bool:
    return cell in ("-", "%") or cell[:1] + cell[-1:] in ("()", "[]")
