"""Mood logs, links and attributes as people keep them, brought into one form."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.posts import (
    USUAL_NAMES,
    find_column,
    is_missing,
    list_columns,
    matching,
    parse_times,
    to_frame,
    to_text,
    with_clock,
)

MAX_MOODS = 128
#: The time of a link or an attribute that has none.
ALWAYS = -(2**62)
TIME = pl.Datetime("us", "UTC")

#: The names that people give each column.
NAMES = {
    "user": ("user", "participant", "participant_id", "person", "subject", "subject_id", *USUAL_NAMES["author"], "id"),
    "time": ("time", *USUAL_NAMES["created_at"]),
    "mood": ("mood", "emotion", "feeling"),
    "source": ("source", "from"),
    "target": ("target", "to"),
    "name": ("name", "attribute"),
    "value": ("value",),
}


def usual_column(columns: Sequence[str], role: str) -> str | None:
    """The column that plays a `role` such as "user" or "mood", by its usual names."""
    return find_column(columns, NAMES[role])


def as_records(table: Any, *, required: Sequence[str] = ("time", "mood"), **clock: Any) -> pl.DataFrame:
    """`user`, `time`, `mood` and the table's other columns. A record with no user counts toward the community only."""
    frame = _with_roles(table, "log", ("user", "time", "mood"), required, clock)
    return frame.with_columns(_people(frame["user"]))


def as_links(table: Any, **clock: Any) -> pl.DataFrame:
    """`source`, `target` and `time`, which is null for a link that was always there."""
    if table is None:
        return pl.DataFrame(schema={"source": pl.String, "target": pl.String, "time": TIME})
    frame = _with_roles(table, "links", ("source", "target", "time"), ("source", "target"), clock)
    return pl.DataFrame([_people(frame["source"]), _people(frame["target"]), frame["time"]])


def as_attributes(table: Any, ignore: Sequence[str] = (), **clock: Any) -> pl.DataFrame:
    """`user`, `time`, `name`, `value`, from a table in that form or from one with a column for each attribute."""
    if table is None:
        return pl.DataFrame(schema={"user": pl.String, "time": TIME, "name": pl.String, "value": pl.String})
    frame = to_frame(table)
    long = all(usual_column(frame.columns, role) for role in ("name", "value"))
    frame = _with_roles(frame, "attributes", (*(("name", "value") if long else ()), "user", "time"), ("user",), clock)
    frame = frame.with_columns(as_names(frame[name]) for name in frame.columns if name != "time")
    if not long:
        names = frame.drop("user", "time").columns
        parts = [frame.select("user", "time", name=pl.lit(name), value=frame[name]) for name in names]
        frame = pl.concat([as_attributes(None), *parts]).drop_nulls("value")
    kept = ~pl.col("name").is_in(list(ignore)) & pl.col("user").is_not_null()
    return frame.select("user", "time", "name", "value").filter(kept)


def as_time(moment: Any, **clock: Any) -> int:
    """Epoch microseconds of a date, a time, or a string that holds one."""
    parsed = parse_times(pl.Series([moment]), **clock).dt.epoch("us").item()
    if parsed is None:
        raise HubbubError(f"{moment!r} is not a time. Write it like 2024-03-01 or 2024-03-01T14:30.")
    return parsed


def as_names(values: pl.Series) -> pl.Series:
    """Values as strings, such that 7, 7.0 and " 7" are one name and a blank is none."""
    if values.dtype.is_nested():
        return values.cast(pl.List(pl.String)).list.join(" ")
    if values.dtype.is_float():
        return to_text(values)
    if values.dtype != pl.String:
        return values.cast(pl.String)
    distinct = values.unique()
    if ((distinct.str.strip_chars() == distinct) & (distinct != "")).all():
        return values
    return values.str.strip_chars().replace("", None)


def find_scale(moods: pl.Series, scale: Sequence[Any] | None) -> tuple[list[str], bool]:
    """The moods' names, and whether they are in order: a given scale and numbers are, other labels are not."""
    if scale is not None:
        levels = as_names(pl.Series(scale.split(",") if isinstance(scale, str) else list(scale), strict=False))
        if levels.has_nulls() or levels.str.to_lowercase().is_duplicated().any() or len(levels) < 2:
            raise HubbubError("A scale names two or more different moods, low to high, such as bad,fair,good.")
        ordered = True
    else:
        levels = as_names(moods.unique()).drop_nulls().sort(descending=True)
        levels = levels.filter(~is_missing(levels))
        levels = levels.filter(levels.str.to_lowercase().is_first_distinct()).sort()
        numbers = levels.cast(pl.Float64, strict=False)
        if ordered := not numbers.has_nulls():
            levels = levels.gather(numbers.arg_sort())
    if len(levels) > MAX_MOODS:
        raise HubbubError(f"There are {len(levels):,} different moods, and the limit is {MAX_MOODS}. Group them first.")
    return levels.to_list(), ordered


def as_moods(moods: pl.Series, levels: Sequence[str]) -> pl.Series:
    """Moods as an enum of `levels`, whatever their letter case. An unanswered one is null."""
    if moods.dtype == (scale := pl.Enum(levels)):
        return moods
    distinct = moods.unique(maintain_order=True)
    meant = {level.lower(): level for level in levels}
    written = as_names(distinct).fill_null("")
    names = written.str.to_lowercase()
    if len(outside := distinct.filter(~names.is_in(list(meant)) & ~is_missing(written))):
        row = moods.is_in(outside.implode()).arg_true()[0]
        raise HubbubError(
            f"Row {row + 1} of the log has the mood {as_names(outside)[0][:40]!r}, which is not on the scale "
            f"({', '.join(levels)}). Correct the row, or add the mood to the scale."
        )
    known = pl.DataFrame({"written": distinct, "mood": pl.Series([meant.get(name) for name in names], dtype=scale)})
    return moods.to_frame("written").join(known, "written", "left", maintain_order="left")["mood"]


def answered(log: pl.DataFrame, levels: Sequence[str]) -> pl.DataFrame:
    """The records that have a time and a mood, with `mood` as an enum of `levels`."""
    return log.with_columns(as_moods(log["mood"], levels)).drop_nulls(["time", "mood"])


def _people(names: pl.Series) -> pl.Series:
    return names if names.dtype == pl.Categorical else as_names(names)  # categories take a quarter of the memory


def _with_roles(
    table: Any, what: str, roles: Sequence[str], required: Sequence[str], clock: dict[str, Any]
) -> pl.DataFrame:
    """The table with a column named for each role, which is null where an optional one is absent."""
    frame = to_frame(table)
    columns = list_columns(frame.columns)
    for dates in matching(frame.columns, NAMES["time"]):
        joined, times_of_day = with_clock(frame, dates)
        if times_of_day:
            frame = frame.with_columns(joined).drop(times_of_day)
            break
    for role in roles:
        free = [name for name in frame.columns if name == role or name not in roles]
        if found := usual_column(free, role):
            frame = frame.rename({found: role})
        elif role in required:
            raise HubbubError(f"No {role} column was found in the {what}, among {columns}. Name one of them {role}.")
        else:
            frame = frame.with_columns(pl.lit(None, TIME if role == "time" else pl.String).alias(role))
    try:
        return frame if frame["time"].dtype == TIME else frame.with_columns(time=parse_times(frame["time"], **clock))
    except HubbubError as error:
        raise HubbubError(f"In the {what}: {error}") from None
