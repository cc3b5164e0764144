"""The three correlations of the paper's Figure 2. They describe the records; they show no cause."""

from typing import Any

import numpy as np
import polars as pl

from hubbub.moods._attributes import first_records, held_values, spell_starts
from hubbub.moods._history import History, Tally
from hubbub.moods.logs import answered, as_attributes, as_links, as_names, as_records, find_scale

_MAX_RECORDS = 100_000
_MIN_RECORDS, _MAX_VALUES = 20, 12


def correlations(log: Any, links: Any = None, attributes: Any = None, *, scale: Any = None) -> pl.DataFrame:
    """How much likelier each mood is after the same mood, after a friend's, and under each attribute's value.

    The columns are `kind` ("temporal", "social" or "attribute"), `given` (the condition), `mood`, `records` (that meet
    the condition), `dependent` (the mood's share of those), `average` (its share of all) and `z` (the difference in
    standard errors). For an attribute, one person's run of records with the same value counts as one observation.
    """
    log = as_records(log)
    levels, _ = find_scale(log["mood"], scale)
    log = answered(log, levels)
    history, _ = History.of(log, as_links(links))
    own = Tally(history.by_person, np.array([np.inf]), len(levels))
    return correlate(history, own, log, as_attributes(attributes))


def correlate(history: History, own: Tally, log: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """`correlations` for a checked log and its history, on a bounded, evenly spread part of the records."""
    levels, n_records = log["mood"].dtype.categories.to_list(), len(history.time)  # type: ignore[attr-defined]
    sample = history.sample(n_records, _MAX_RECORDS)
    queries, moods, n_moods = history.queries(sample), history.mood[sample], len(levels)
    average = np.bincount(history.mood, minlength=n_moods) / n_records

    latest, friends = own.read(queries)[1], history.friends(queries, n_moods, np.inf)[1]
    pairs = {
        ("temporal", "felt the same last time"): (history.by_person.moods[latest[latest >= 0]], moods[latest >= 0]),
        ("social", "a friend last felt the same"): (friends.mood, moods[friends.row]),
    }
    rows = []
    for (kind, given), (earlier, now) in pairs.items():
        sizes, same = np.bincount(earlier, minlength=n_moods), np.bincount(now[earlier == now], minlength=n_moods)
        shares = same / np.maximum(sizes, 1)
        z = 2 * (np.arcsin(shares**0.5) - np.arcsin(average**0.5)) * sizes**0.5  # the arcsine suits rare moods too
        rows += [(kind, given, levels[k], sizes[k], shares[k], average[k], z[k]) for k in np.flatnonzero(sizes)]

    log = log.gather_every(max(1, len(log) // _MAX_RECORDS)).sort("user", "time", "mood")
    moods, is_first = log["mood"].to_physical().to_numpy(), first_records(log["user"])
    for values in _circumstances(log, changes):
        distinct = values.drop_nulls().unique().sort()
        if not 1 < len(distinct) <= _MAX_VALUES:
            continue
        starts = spell_starts(values, is_first)
        spells = np.bincount((starts.cumsum() - 1) * n_moods + moods, minlength=starts.sum() * n_moods)
        spells, held = spells.reshape(-1, n_moods), values.filter(starts)
        for value in distinct:
            counts = spells[held.eq_missing(value).to_numpy()]
            excess = counts - counts.sum(axis=1, keepdims=True) * average
            given, total = f"{values.name}: {value}", counts.sum()
            shares, z = counts.sum(axis=0) / total, excess.sum(axis=0) / np.sqrt((excess**2).sum(axis=0) + 1)
            rows += [("attribute", given, levels[k], total, shares[k], average[k], z[k]) for k in range(n_moods)]
    names = dict.fromkeys(("kind", "given", "mood"), pl.String)
    schema = {**names, "records": pl.Int64, **dict.fromkeys(("dependent", "average", "z"), pl.Float64)}
    return pl.DataFrame(rows, schema, orient="row").filter(pl.col("records") >= _MIN_RECORDS)


def _circumstances(log: pl.DataFrame, changes: pl.DataFrame) -> list[pl.Series]:
    """The log's own columns, people's attributes, and the time of day and week."""
    own = [as_names(column) for column in log.drop("user", "time", "mood") if not column.dtype.is_nested()]
    held = held_values(changes, changes["name"].unique().sort().to_list(), log)
    hours = pl.Series("hour (UTC)", ["00-06", "06-12", "12-18", "18-24"]).gather(log["time"].dt.hour() // 6)
    days = pl.Series("day (UTC)", ["weekday", "weekend"]).gather(log["time"].dt.weekday() // 6)
    return [*own, *held, hours, days]
