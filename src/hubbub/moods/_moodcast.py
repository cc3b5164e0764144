"""The MoodCast estimator."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hubbub.errors import HubbubError, NotEnoughDataError
from hubbub.moods._attributes import Attributes
from hubbub.moods._factors import FACTORS, Factors, Pace, Pull, Reading
from hubbub.moods._graph import Graph, fit_offsets, fit_shared
from hubbub.moods._history import History, Queries, micros, positions
from hubbub.moods._metropolis import best_visited, fit_metropolis
from hubbub.moods._softmax import Weights
from hubbub.moods.logs import TIME, answered, as_attributes, as_links, as_records, as_time, find_scale
from hubbub.parallel import single_threaded_blas
from hubbub.storage import PathLike, open_model, save_model

_KIND = "moods"
_MAX_CELLS = 1_000_000  # records times moods, in the shared fit
_CHOICES = {
    "solver": ("exact", "metropolis"),
    "proposal": ("random", "heuristic"),
    "decay": ("exponential", "linear"),
    "closeness": ("auto", "squared", "same"),
}
_HISTORY = ("user", "time", "mood", "link_starts", "link_source", "link_time")


class MoodCast(BaseEstimator):
    """Predicts a person's next mood from their attributes, their past moods, their friends' and the community's.

    A log is a pandas or Polars frame of `user`, `time` and `mood`, in any order. Its other columns are attributes of
    the record. A prediction reads only records that are strictly earlier.

    Parameters
    ----------
    scale
        The moods from low to high. Without it, numbers are ordered and other labels are not.
    factors
        Any of "attribute", "temporal" and "social" (the paper's), "history" (a person's moods at five time scales, and
        their friends' usual mood) and "community" (everyone's moods at five time scales, and the time of day).
    solver
        "exact" maximises the likelihood. "metropolis" is the paper's learner and predictor.
    proposal
        For "metropolis": a "random" other mood, or the likeliest other mood ("heuristic").
    decay
        How an earlier mood's weight changes with its age: "exponential" with a fitted time, or growing "linear" as the
        paper's Eq. 4 is printed.
    closeness
        How two moods are compared: by their "squared" distance on the scale, or by being the "same". "auto" takes the
        likelier, and always "same" for unordered moods.
    directed
        If False, each link works both ways.
    ignore
        Columns and attributes to leave out.
    max_records
        The shared weights are fitted on at most this many records, evenly spread in time.
    max_iter
        The solver's iterations.
    random_state
        The seed of "metropolis". The exact fit uses no chance.

    Attributes
    ----------
    classes_ : ndarray of str
        The moods, in the order of `predict_proba`'s columns.
    fitted_until_ : int
        The weights were learned from the records before this time, in epoch microseconds.

    Examples
    --------
    >>> from hubbub.demo.network import simulate_moods
    >>> study = simulate_moods(50, 100, 2000)
    >>> model = MoodCast().fit(study.log[:1500], study.links).update(study.log[1500:])
    >>> model.predict_proba(study.log[1500:]).shape
    (500, 3)

    References
    ----------
    Zhang, Tang, Sun, Chen and Rao (2010). MoodCast: emotion prediction via dynamic continuous factor graph model. ICDM.
    """

    classes_: np.ndarray
    fitted_until_: int
    attributes_: Attributes
    graph_: Graph

    def __init__(
        self,
        scale: Sequence[Any] | None = None,
        *,
        factors: Sequence[str] = FACTORS,
        solver: str = "exact",
        proposal: str = "random",
        decay: str = "exponential",
        closeness: str = "auto",
        directed: bool = True,
        ignore: Sequence[str] = (),
        max_records: int = 100_000,
        max_iter: int = 100,
        random_state: int = 0,
    ) -> None:
        self.scale = scale
        self.factors = factors
        self.solver = solver
        self.proposal = proposal
        self.decay = decay
        self.closeness = closeness
        self.directed = directed
        self.ignore = ignore
        self.max_records = max_records
        self.max_iter = max_iter
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, log: Any, links: Any = None, attributes: Any = None, *, until: Any = None) -> "MoodCast":
        """Learn from a log.

        `links` has `source`, `target` and perhaps `time`: the source may sway the target after that time. `attributes`
        has `user`, `time`, `name` and `value`, or a column for each attribute; a value holds until it changes. With
        `until`, only earlier records are learned from, and later ones are taken in as by `update`.
        """
        with single_threaded_blas():  # threads would change the order of sums, and so the solver's path
            log, order, sample, reading, factors = self._read(log, links, attributes, until)
            moods, n_records = factors.history.mood[sample], self._n_learned(factors.history)
            shapes = ["squared", "same"] if self.closeness == "auto" else [self.closeness]
            shapes = shapes if factors.ordered else ["same"]
            graph = fit_shared(factors, reading, moods, shapes, linear=self.decay == "linear", max_iter=self.max_iter)
            if self.solver == "exact":
                fit_offsets(graph, reading, moods, n_records, lambda rows: self.attributes_.encode(log[order[rows]]))
            else:
                options: dict[str, Any] = {"max_iter": self.max_iter, "seed": self.random_state}
                graph = fit_metropolis(graph, reading, moods, heuristic=self.proposal == "heuristic", **options)
        self.graph_ = graph
        return self

    def update(self, log: Any = None, links: Any = None, attributes: Any = None) -> "MoodCast":
        """Take in new records, links and attributes, and keep the weights. What is already known is skipped."""
        check_is_fitted(self, "graph_")
        graph, levels, old = self.graph_, self.classes_.tolist(), self.history_
        records = old.log(levels)
        if log is not None:
            added = answered(as_records(log), levels).select(records.columns).cast(records.schema)
            added = added.with_columns(copy=pl.int_range(pl.len()).over(records.columns))
            known = records.filter(pl.col("time").is_in(added["time"].implode()))
            known = known.with_columns(copy=pl.int_range(pl.len()).over(records.columns))
            records = pl.concat([records, added.join(known, added.columns, "anti", nulls_equal=True).drop("copy")])
        changes = as_attributes(attributes, self.ignored)
        links = pl.concat([old.links(), as_links(links).cast({pl.Categorical: pl.String})])
        history, _ = History.of(records, links, directed=self.directed)
        stability, influence = history.carry(old, graph.stability, graph.influence)
        factors = self._factors(history, graph.factors.pace, ordered=graph.factors.ordered)
        self.graph_ = replace(graph, factors=factors, stability=stability, influence=influence)
        self.attributes_ = self.attributes_.extended(changes)
        return self

    def predict_proba(self, records: Any, *, as_of: Any = None) -> np.ndarray:
        """Probabilities of shape (n_records, n_moods), for a frame of `user`, `time` and the log's other columns.

        Each is made from what the model holds from before the record's time, and before `as_of` if that is given. To
        predict a run of new records one step ahead, `update` with them first.
        """
        check_is_fitted(self, "graph_")
        records = as_records(records, required=("time",))
        return self.answer(self.queries(records, as_of), records)

    def queries(self, records: pl.DataFrame, as_of: Any = None) -> Queries:
        """Checked records as queries of `history_`."""
        if records["time"].has_nulls():
            row = records["time"].is_null().arg_true()[0] + 1
            raise HubbubError(f"Row {row} has no time, and a prediction is for a time. Fill it in, or drop the row.")
        time = micros(records["time"])
        cutoff = time if as_of is None else np.minimum(time, as_time(as_of))
        return Queries(positions(records["user"], self.history_.people), time, cutoff)

    def answer(self, queries: Queries, columns: pl.DataFrame | None = None, *, social: bool = True) -> np.ndarray:
        """`predict_proba` for queries of `history_`, with their own `columns`, with or without the social factor."""
        return self.graph_.probabilities(queries, self.features(queries, columns), social=social)

    def features(self, queries: Queries, columns: pl.DataFrame | None = None) -> csr_array:
        """The attribute features of queries of `history_`."""
        asked = {"user": self.history_.names(queries.user), "time": pl.Series(queries.cutoff).cast(TIME)}
        return self.attributes_.encode(pl.DataFrame(asked) if columns is None else columns.with_columns(**asked))

    def predict(self, records: Any, *, as_of: Any = None) -> np.ndarray:
        """The likeliest mood of each record. See `predict_proba`."""
        return self.choose(self.predict_proba(records, as_of=as_of))

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """The moods that `predict` gives for the output of `predict_proba`. A tie goes to the first."""
        exact = self.solver == "exact"
        return self.classes_[probabilities.argmax(axis=1) if exact else best_visited(probabilities, self.random_state)]

    @property
    def history_(self) -> History:
        """The records and links that the model holds."""
        return self.graph_.factors.history

    @property
    def stability_(self) -> pl.DataFrame:
        """Each `user`'s `stability` λ: the pull of their last mood, in log-odds, beyond what their history says."""
        strengths = self.graph_.weights.tied[-2] + self.graph_.stability
        return pl.DataFrame({"user": self.history_.people, "stability": strengths})

    @property
    def influence_(self) -> pl.DataFrame:
        """Each link's `influence` β: the pull of the `source`'s fresh mood on the `target`, in log-odds.

        These are estimates, which chance alone makes differ. `forecast` tests them.
        """
        links = self.history_.links().drop("time")
        return links.with_columns(influence=self.graph_.weights.tied[-1] + self.graph_.influence)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model. The file holds its history, so people's names and moods are in it."""
        check_is_fitted(self, "graph_")
        graph, (attributes, arrays) = self.graph_, self.attributes_.state()
        history, levels = graph.factors.history, self.classes_.tolist()
        lists = {"scale": None if self.scale is None else levels, "factors": self._used, "ignore": self.ignored}
        meta = {
            "settings": self.get_params() | lists,
            "levels": levels,
            "ordered": graph.factors.ordered,
            "fitted_until": self.fitted_until_,
            "people": history.people.to_list(),
            "pace": graph.factors.pace,
            "pulls": [graph.temporal, graph.social],
            "attributes": attributes,
        }
        arrays |= {name: getattr(history, name) for name in _HISTORY}
        arrays |= {"stability": graph.stability, "influence": graph.influence}
        for group in ("weights", "unswayed"):
            arrays |= {f"{group}.{name}": part for name, part in getattr(graph, group)._asdict().items()}
        save_model(path, _KIND, meta, arrays, force=force)

    @classmethod
    def load(cls, path: PathLike) -> "MoodCast":
        """Open what `save` wrote."""
        with open_model(path, _KIND) as (meta, arrays):
            model = cls(**meta["settings"])
            model.classes_, model.fitted_until_ = np.array(meta["levels"]), meta["fitted_until"]
            model.attributes_ = Attributes.from_state(meta["attributes"], arrays)
            history = History(pl.Series(meta["people"], dtype=pl.String), *(arrays[name] for name in _HISTORY))
            history.check(len(model.classes_))
            temporal, social = (Pull(*pull) for pull in meta["pulls"])
            weights, unswayed = (
                Weights(*(arrays[f"{group}.{name}"] for name in Weights._fields)) for group in ("weights", "unswayed")
            )
            factors = model._factors(history, Pace(*meta["pace"]), ordered=meta["ordered"])
            model.graph_ = Graph(factors, temporal, social, weights, unswayed, arrays["stability"], arrays["influence"])
        return model

    @property
    def ignored(self) -> list[str]:
        """`ignore` as a list."""
        return [self.ignore] if isinstance(self.ignore, str) else list(self.ignore)

    @property
    def _used(self) -> list[str]:
        return [self.factors] if isinstance(self.factors, str) else list(self.factors)

    def _factors(self, history: History, pace: Pace, *, ordered: bool) -> Factors:
        return Factors(history, pace, len(self.classes_), ordered=ordered, used=self._used)

    def _n_learned(self, history: History) -> int:
        return int(np.searchsorted(history.time, self.fitted_until_))

    def _check_settings(self) -> None:
        given = [(name, getattr(self, name), choices) for name, choices in _CHOICES.items()]
        for name, value, choices in [*given, *(("factors", factor, FACTORS) for factor in self._used)]:
            if value not in choices:
                raise HubbubError(f"{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")
        for name in ("max_records", "max_iter"):
            if not isinstance(getattr(self, name), Integral) or getattr(self, name) < 1:
                raise HubbubError(f"{name} cannot be {getattr(self, name)!r}. Give a whole number above zero.")

    def _read(
        self, log: Any, links: Any, attributes: Any, until: Any
    ) -> tuple[pl.DataFrame, np.ndarray, np.ndarray, Reading, Factors]:
        """The checked log, its rows in the history's order, the records of the shared fit, and their factors."""
        self._check_settings()
        log = as_records(log)
        levels, ordered = find_scale(log["mood"], self.scale)
        if len(levels) < 2:
            raise NotEnoughDataError(
                "The records hold fewer than two different moods, so there is nothing to forecast."
            )
        log = answered(log, levels)
        history, order = History.of(log, as_links(links), directed=self.directed)
        self.classes_ = np.array(levels)
        self.fitted_until_ = int(history.time.max(initial=0)) + 1 if until is None else as_time(until)
        if (n_records := self._n_learned(history)) < 2:
            remedy = "Give records that have a time and a mood." if len(log) < 2 else "Start the backtest later."
            raise NotEnoughDataError(f"There are fewer than two records to learn from. {remedy}")

        sample = history.sample(n_records, min(self.max_records, _MAX_CELLS // len(levels)))
        skipped = {"user", "time", "mood", *self.ignored}
        own = [name for name, dtype in log.schema.items() if name not in skipped and _is_attribute(dtype)]
        changes = as_attributes(attributes, self.ignored)
        if "attribute" not in self._used:
            own, changes = [], changes.clear()
        self.attributes_, features = Attributes.learn(log[order[sample]], own, changes)
        factors = self._factors(history, Pace.of(history, n_records), ordered=ordered)
        return log, order, sample, factors.read(history.queries(sample), features, np.inf), factors


def _is_attribute(dtype: pl.DataType) -> bool:
    inner = dtype.inner if isinstance(dtype, pl.List) else dtype
    return inner.is_numeric() or inner in (pl.String, pl.Boolean, pl.Enum, pl.Categorical)
