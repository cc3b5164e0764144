"""Backtests of people's moods, one step ahead, beside the two forecasts that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from hubbub.errors import NotEnoughDataError
from hubbub.moods._factors import shrink
from hubbub.moods._history import Queries, micros
from hubbub.moods._moodcast import MoodCast
from hubbub.moods.logs import as_moods, as_records, as_time

MOODCAST, LAST, USUAL = "MoodCast", "Last mood", "Usual mood"


@dataclass(frozen=True, repr=False)
class Backtest:
    """Predictions one step ahead, and how they compare with the baselines'."""

    table: pl.DataFrame  #: in the log's order: `user`, `time`, `mood`, `predicted`, and a `p_<mood>` for each mood
    scores: pl.DataFrame  #: `forecaster`, `log_loss`, `accuracy`, `calibration_error`, `records`
    model: MoodCast

    def __repr__(self) -> str:
        return f"Backtest({len(self.table):,} records)"


def backtest(
    log: Any, start: Any, links: Any = None, attributes: Any = None, *, model: MoodCast | None = None
) -> Backtest:
    """Fit before `start`, then predict each record from `start` on, from its own columns and all that is earlier.

    `model` gives the settings. If it has no scale, a mood has no probability until it has been recorded, and its first
    record is not scored.
    """
    log, settings = as_records(log), model or MoodCast()
    model = clone(settings).fit(log, links, attributes, until=start)
    records, levels = later_records(log, start), model.classes_.tolist()
    moods, times = as_moods(records["mood"], levels), micros(records["time"])
    codes = moods.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    forecasts = {name: np.zeros((len(records), len(levels))) for name in (MOODCAST, LAST, USUAL)}
    predicted, scored = np.empty(len(records), model.classes_.dtype), np.zeros(len(records), bool)

    debuts = _debuts(model)
    stages = np.searchsorted(debuts, times)
    for stage in np.unique(stages):
        known = model
        if stage < len(debuts):
            earlier = log.filter(micros(log["time"]) < debuts[stage])
            known = clone(settings).fit(earlier, links, attributes, until=start)
        rows = np.flatnonzero(stages == stage)
        columns = as_moods(pl.Series(known.classes_), levels).to_physical().to_numpy()
        queries = known.queries(asked := records[rows])
        shares = {MOODCAST: known.answer(queries, asked), **baselines(known, queries)}
        for name, forecast in forecasts.items():
            forecast[np.ix_(rows, columns)] = shares[name]
        predicted[rows] = as_moods(pl.Series(known.choose(shares[MOODCAST])), levels).to_numpy()
        scored[rows] = np.isin(codes[rows], columns)

    table = records.select(pl.col("user").cast(pl.String), "time", moods.cast(pl.String))
    scores = scoreboard({name: forecast[scored] for name, forecast in forecasts.items()}, codes[scored])
    return Backtest(table.hstack(as_columns(levels, forecasts[MOODCAST], predicted)), scores, model)


def _debuts(model: MoodCast) -> np.ndarray:
    """When moods that no scale names first appear in the backtest. A model that knew of them sooner would leak."""
    history = model.history_
    firsts = np.sort(history.time[np.unique(history.mood, return_index=True)[1]])
    if model.scale is not None or len(firsts) < 3:
        return firsts[:0]
    return np.unique(firsts[(firsts >= model.fitted_until_) & (firsts > firsts[1])])  # a model needs two moods


def later_records(log: Any, start: Any) -> pl.DataFrame:
    """The records from `start` on, of which there must be some."""
    log = as_records(log)
    records = log.filter(pl.col("time").dt.epoch("us") >= as_time(start))
    if records.is_empty():
        raise NotEnoughDataError(
            f"No record is that late: the last is at {log['time'].max()!s}. Start the backtest earlier."
        )
    return records


def as_columns(levels: Sequence[str], shares: np.ndarray, predicted: np.ndarray | None = None) -> pl.DataFrame:
    """`predicted` and a `p_<mood>` for each mood."""
    best = np.array(levels)[shares.argmax(axis=1)] if predicted is None else predicted
    return pl.DataFrame({"predicted": best, **{f"p_{level}": shares[:, k] for k, level in enumerate(levels)}})


def baselines(model: MoodCast, queries: Queries) -> dict[str, np.ndarray]:
    """Probabilities from what usually followed the person's last mood, and from the shares of all their moods."""
    factors, n_moods = model.graph_.factors, len(model.classes_)
    starts, times, moods = factors.history.by_person
    follows = times < model.fitted_until_
    follows[: starts[0]] = follows[starts[starts < len(times)]] = False
    pairs = np.bincount((moods * n_moods + np.roll(moods, 1))[follows], minlength=n_moods**2).reshape(n_moods, n_moods)
    everyone = factors.community(queries)[0]
    counts, latest = factors.own.read(queries)
    after = shrink(pairs, 1 / n_moods, n_moods)[:, moods[latest]]
    return {LAST: np.where(latest >= 0, after, everyone).T, USUAL: shrink(counts[-1], everyone, 2).T}


def losses(shares: np.ndarray, moods: np.ndarray) -> np.ndarray:
    """Each record's log-loss."""
    return -np.log(np.maximum(shares[np.arange(len(moods)), moods], 1e-15))


def scoreboard(forecasts: dict[str, np.ndarray], moods: np.ndarray) -> pl.DataFrame:
    """`forecaster`, `log_loss`, `accuracy`, `calibration_error` and `records`; no rows if there are no records."""
    rows = []
    for name, shares in forecasts.items() if len(moods) else ():
        right, sureness = shares.argmax(axis=1) == moods, shares.max(axis=1)
        off = np.abs(np.bincount((10 * sureness).astype(int), right - sureness)).sum() / len(moods)
        rows.append((name, losses(shares, moods).mean(), right.mean(), off, len(moods)))
    figures = dict.fromkeys(("log_loss", "accuracy", "calibration_error"), pl.Float64)
    return pl.DataFrame(rows, {"forecaster": pl.String, **figures, "records": pl.Int64}, orient="row")


def winner(errors: dict[str, float]) -> str:
    """The forecaster with the least error. MoodCast has to beat the simpler ones: a tie is theirs."""
    return min(errors, key=lambda name: (errors[name], name == MOODCAST))
