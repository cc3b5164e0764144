"""From any table to the post table."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.posts._cells import is_missing, to_counts, to_flags, to_ids, to_names, to_text, to_word
from hubbub.posts._log import FileLog
from hubbub.posts._names import SCHEMA, USUAL_NAMES, find_column, free_name, key, list_columns, matching
from hubbub.posts._times import TimeParser

_CONVERTERS = {"author": to_word, "text": to_text, "lang": to_word, "mentions": to_names}
_CONVERTERS |= {"is_repost": to_flags, "followers": to_counts, "reposts": to_counts}
_THREADED_ROWS = 20_000
_ID_FIELDS = ("id", "reply_to", "repost_of")


class NoPostsError(HubbubError):
    """This is not a file of posts. In a folder or an archive, the other files are still read."""


@dataclass(frozen=True)
class Rows:
    """Part of a table. Line numbers are worked out only when a remark needs them."""

    frame: pl.DataFrame
    find_lines: Callable[[], np.ndarray]
    key: str | None = None  #: the column that a platform vouches for as naming each post, if there is one

    @classmethod
    def counted(cls, frame: pl.DataFrame, first: int) -> "Rows":
        """Rows on consecutive lines."""
        return cls(frame, lambda: np.arange(first, first + len(frame)))

    @classmethod
    def stacked(cls, parts: list["Rows"]) -> "Rows":
        """Parts of a table, one below the other."""
        frames = [part.frame for part in parts if len(part.frame)] or [part.frame for part in parts[:1]]
        frame = pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()
        return cls(frame, lambda: np.concatenate([part.lines for part in parts]))

    @cached_property
    def lines(self) -> np.ndarray:
        """The line of each row."""
        return self.find_lines()

    def lines_of(self, chosen: pl.Series) -> np.ndarray:
        """The lines of some rows, given as positions or as a mask."""
        positions = chosen.arg_true() if chosen.dtype == pl.Boolean else chosen
        return self.lines[positions.to_numpy()] if len(positions) else np.empty(0, int)

    def without(self, dropped: pl.Series) -> "Rows":
        """The rows where a mask is not true."""
        if not dropped.any():
            return self
        kept = ~dropped.fill_null(False)
        return Rows(self.frame.filter(kept), lambda: self.lines_of(kept))


@dataclass
class Shaper:
    """Turns the batches of one table into post tables, a row for a row. Missing ids are left null."""

    log: FileLog
    times: TimeParser
    given: Mapping[str, str] = field(default_factory=dict)  #: the columns that the user named, by field
    clean: bool = False  #: whether the columns come from an export's reader, named and typed but for the time
    #: Gives the whole table again, for `TimeParser.look_ahead`.
    look_ahead: Callable[[], Iterable[pl.DataFrame]] = tuple

    def shape(self, rows: Rows) -> Rows:
        """The post table of some rows, with their other columns after the usual ones."""
        frame = rows.frame
        chosen = {name: name for name in SCHEMA if name != "created_at"} if self.clean else self._choose(frame)
        used = set(chosen.values())
        jobs: dict[str, Callable[[], Any]] = {"created_at": partial(self._find_times, rows, used)}
        jobs |= {name: partial(self._convert, name, frame[column]) for name, column in chosen.items()}
        if "is_repost" not in chosen:
            jobs["RT"] = lambda: to_text(frame[chosen["text"]]).str.starts_with("RT @")
        done = _run(jobs, len(frame))
        fields = {name: done[name][0] for name in chosen}
        for name, column in chosen.items():
            self._report(name, frame[column], *done[name], rows=rows)
        if done["created_at"]:
            fields["created_at"], chosen["created_at"] = done["created_at"]
        if not self.clean:
            self.log.columns |= chosen
        missing = (pl.lit(None, dtype).alias(name) for name, dtype in SCHEMA.items() if name not in fields)
        posts = pl.DataFrame(fields).with_columns(missing).select(*SCHEMA)
        if "is_repost" not in fields:
            shown = done["RT"] | posts["repost_of"].is_not_null()
            posts = posts.with_columns(is_repost=pl.when(shown).then(True).when("repost_of" in fields).then(False))
        others = [column for column in frame if column.name not in used]
        if "id" in fields and "id_input" not in frame.columns and fields["id"].null_count() and not self.clean:
            written = frame[chosen["id"]]
            if (fields["id"].is_null() & ~is_missing(written)).any():
                others.append(written.cast(pl.String).alias("id"))
        taken = [*SCHEMA, *frame.columns]
        others = [column.alias(free_name(column.name, taken)) if column.name in SCHEMA else column for column in others]
        return replace(rows, frame=posts.hstack(others))

    def _choose(self, frame: pl.DataFrame) -> dict[str, str]:
        """The column of each field but the time."""
        chosen: dict[str, str] = {}
        named = {name: find_column(frame.columns, given=column) for name, column in self.given.items()}
        named["text"] = named.get("text") or self.log.columns.get("text")
        free = [column for column in frame.columns if column not in named.values()]
        for name in SCHEMA:
            if name == "created_at":
                continue
            column = named.get(name)
            if column and not _can_hold(name, frame[column]) and (name != "text" or frame[column].dtype.is_nested()):
                raise HubbubError(f"The column {column!r} holds {frame[column].dtype}, not {name}. Name another.")
            fitting = (column for column in matching(free, USUAL_NAMES[name]) if _can_hold(name, frame[column]))
            if (column := column or next(fitting, None)) is not None:
                chosen[name] = column
        if "text" not in chosen:
            raise no_text_column(frame.columns)
        return chosen

    def _convert(self, name: str, cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """A field's values and, for ids, the positions of those that are rounded."""
        if self.clean and name != "text":
            return cells, None
        return to_ids(cells) if name in _ID_FIELDS else (_CONVERTERS[name](cells), None)

    def _report(self, name: str, cells: pl.Series, values: pl.Series, rounded: pl.Series | None, *, rows: Rows) -> None:
        if rounded is not None:
            cause = f"a spreadsheet has rounded the id in {cells.name!r}, so it is not used. Export the column as text"
            self.log.doubt(cause, rows.lines_of(rounded))
        elif name in ("is_repost", "followers", "reposts"):
            self._doubt_unread(values, cells, rows, "yes or no" if name == "is_repost" else "a count")

    def _find_times(self, rows: Rows, used: set[str]) -> tuple[pl.Series, str] | None:
        """The times, from the first likely column that holds any, and that column. It is added to `used`."""
        frame = rows.frame
        named = self.given.get("created_at") or self.log.columns.get("created_at")
        candidates = [find_column(frame.columns, given=named) or ""] if named else None
        for column in candidates or matching(
            [name for name in frame.columns if name not in used], USUAL_NAMES["created_at"]
        ):
            cells, clock = with_clock(frame, column)
            if key(column).endswith(("utc", "gmt")) and self.times.timezone != "UTC":
                parser = replace(self.times, timezone="UTC")
            else:
                parser = self.times
            parser.look_ahead = lambda column=column: (table[column] for table in self.look_ahead())  # type: ignore[misc]
            times = parser.parse(cells)
            if times.null_count() == len(times) and not self.clean and "created_at" not in self.log.columns:
                if is_missing(cells).all() and (named or column == "created_at"):
                    used.add(column)
                elif not is_missing(cells).all():
                    self._refuse_times(cells, bool(named))
                continue
            self._doubt_unread(times, cells, rows, "a time")
            if parser.met_local and parser is self.times:
                hint = "" if parser.timezone else " (--timezone sets another)"
                self.log.assume(f"Times without a zone are taken as {parser.timezone or 'UTC'}{hint}.")
            if parser.day_first is not None:
                self.log.assume(f"Dates are read with the {'day' if parser.day_first else 'month'} first.")
            used.update([column, *clock])
            return times, column
        return None

    def _refuse_times(self, cells: pl.Series, named: bool) -> None:
        example = "" if cells.dtype.is_nested() else f", such as {cells.drop_nulls().cast(pl.String)[0][:40]!r},"
        cause = f"The values of {cells.name!r}{example} are not dates with times"
        if named:
            raise HubbubError(f"{cause}. Write them like 2024-01-31 18:05, or name another column.")
        self.log.assume(f"{cause}, so it is kept as a plain column.")

    def _doubt_unread(self, values: pl.Series, cells: pl.Series, rows: Rows, kind: str) -> None:
        if values.null_count() > cells.null_count():
            unread = values.is_null() & ~is_missing(cells)
            self.log.doubt(f"{cells.name!r} is not {kind}, so it is left empty", rows.lines_of(unread))


def _run(jobs: Mapping[str, Callable[[], Any]], n_rows: int) -> dict[str, Any]:
    """Each job's result. Polars works on one column with one thread, so long columns are done side by side."""
    if n_rows < _THREADED_ROWS:
        return {name: job() for name, job in jobs.items()}
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:  # hubbub.parallel would make reading import Numba
        futures = {name: pool.submit(job) for name, job in jobs.items()}
        return {name: future.result() for name, future in futures.items()}


def no_text_column(columns: Iterable[str]) -> NoPostsError:
    """The error for a table in which no column is known to hold the posts."""
    return NoPostsError(f"No text column was found among {list_columns(columns)}. Name it with --text-column.")


def fill_ids(posts: pl.DataFrame, name: str, first_row: int) -> pl.DataFrame:
    """`posts` with `<name>:<row>` for each missing id."""
    if not posts["id"].has_nulls():
        return posts
    numbers = pl.int_range(first_row, first_row + pl.len()).cast(pl.String)
    return posts.with_columns(pl.col("id").fill_null(pl.lit(f"{name}:") + numbers))


def _can_hold(name: str, cells: pl.Series) -> bool:
    dtype = cells.dtype
    if cells.name == name == "text":
        return not dtype.is_nested()
    if name in ("text", "lang") or (name == "mentions" and not isinstance(dtype, pl.List)):
        return dtype in (pl.String, pl.Categorical, pl.Enum) or cells.null_count() == len(cells)
    if name == "mentions":
        return not dtype.inner.is_nested()  # type: ignore[attr-defined]
    return not (dtype.is_nested() or dtype in (pl.Object, pl.Binary))


def with_clock(frame: pl.DataFrame, column: str) -> tuple[pl.Series, list[str]]:
    """A column of dates, joined with the times of day if those have a column of their own; and that column."""
    dates = frame[column]
    for name in matching(frame.columns, ["time", "time_of_day", "clock", "uhrzeit", "zeit", "hora", "heure"]):
        if name == column or dates.dtype.is_nested() or frame[name].dtype.is_nested():
            continue
        # A spreadsheet keeps a date as its midnight, and a time of day as a time in 1899.
        clocks = frame[name].cast(pl.String).str.strip_chars().str.replace(r"^1899-12-3\d ", "")
        days = dates.cast(pl.String).str.replace(r" 00:00:00(\.0+)?$", "")
        if clocks.str.contains(r"^\d\d?:\d\d").any() and not days.str.contains(":", literal=True).any():
            return (days + " " + clocks.fill_null("")).alias(column), [name]
    return dates, []
