"""The fitted factor graph, and its exact fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hubbub.moods import _kernels
from hubbub.moods._factors import Factors, Pull, Reading, closeness
from hubbub.moods._history import Queries, Seen, by_user, runs
from hubbub.moods._softmax import Weights, fit_softmax, softmax
from hubbub.parallel import map_threads

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TAUS = 3.0 ** np.arange(-3, 5)  # in median gaps
_MAX_OWN_RECORDS, _MAX_OWN_PAIRS = 2000, 100_000  # of one person: records, and records times friends
_MAX_SWEEPS = 12


@dataclass(frozen=True)
class Graph:
    """A person's stability λ and a link's influence β are each a shared weight plus an offset of their own."""

    factors: Factors
    temporal: Pull
    social: Pull
    weights: Weights  #: the last two tied weights are the shared λ and β
    unswayed: Weights  #: those of the same model with no social factor
    stability: np.ndarray  #: an offset for each person
    influence: np.ndarray  #: an offset for each link

    def read(self, queries: Queries, attributes: "csr_array") -> Reading:
        """The factors of queries that are sorted by user."""
        return self.factors.read(queries, attributes, self.social.reach)

    def scores(self, reading: Reading, *, social: bool = True) -> np.ndarray:
        """Log-odds of shape (n_moods, n_queries)."""
        shape = reading.community.shape
        scores = self.temporal.feature(reading.own, shape, self.stability)
        if not social:
            return scores + self.unswayed.scores(reading.pulled(self.temporal))
        scores += self.social.feature(reading.friends, shape, self.influence)
        return scores + self.weights.scores(reading.pulled(self.temporal, self.social))

    def probabilities(self, queries: Queries, attributes: "csr_array", *, social: bool = True) -> np.ndarray:
        """Probabilities of shape (n_queries, n_moods), for queries in any order."""
        order = by_user(queries.user)
        out = np.empty((len(order), self.factors.n_moods))

        def answer(block: slice) -> None:
            rows = order[block]
            out[rows] = softmax(self.scores(self.read(queries.take(rows), attributes[rows]), social=social)).T

        list(map_threads(answer, list(self.factors.history.blocks(queries.user[order], self.factors.n_moods))))
        return out

    def people_blocks(self, n_records: int, budget: float = np.inf) -> Iterator[np.ndarray]:
        """Each person's latest records among the first `n_records`, in blocks of whole people.

        Under a `budget` of records times friends, only the busiest of the people who have friends are kept.
        """
        history = self.factors.history
        records = by_user(history.user[:n_records])
        sizes, n_friends = (
            np.bincount(history.user[:n_records] + 1, minlength=len(history.people) + 1),
            history.n_friends[:-1],
        )
        n_known = history.n_friends_before(history.time[n_records - 1])[:-1]
        wanted = np.minimum(sizes[1:], np.minimum(_MAX_OWN_RECORDS, _MAX_OWN_PAIRS // (n_known + 1)))
        if budget < np.inf:
            wanted[n_friends == 0] = 0
            busiest = np.argsort(-wanted, kind="stable")
            wanted[busiest[np.cumsum((wanted * (n_friends + 10))[busiest]) > budget]] = 0
        skipped = np.cumsum(sizes)[1:] - np.cumsum(wanted)
        records = records[np.repeat(skipped, wanted) + np.arange(wanted.sum())]
        return (records[block] for block in history.blocks(history.user[records], self.factors.n_moods, whole=True))


def fit_shared(
    factors: Factors, reading: Reading, moods: np.ndarray, shapes: Sequence[str], *, linear: bool, max_iter: int
) -> Graph:
    """Choose each pull's decay time and shape, and fit the shared weights. The offsets are left at zero."""
    gap, history = factors.pace.gap, factors.history
    taus = [gap] if linear else gap * _TAUS
    forms = [Pull(float(tau), shape, linear) for shape in shapes for tau in taus]

    plain = reading.design._replace(sparse=reading.design.sparse[:, :0])
    rough = fit_softmax(plain, moods, min(max_iter, 8))
    temporal = _likeliest(forms, reading.own, rough.shares(plain), moods)
    design = reading.pulled(temporal)
    unswayed = fit_softmax(design, moods, max_iter, rough)
    social, weights = temporal, unswayed._replace(tied=np.append(unswayed.tied, 0))
    if len(reading.friends.row):
        social = _likeliest(forms, reading.friends, unswayed.shares(design), moods)
        weights = fit_softmax(reading.pulled(temporal, social), moods, max_iter, unswayed)
    offsets = np.zeros(len(history.people), np.float32), np.zeros(len(history.link_source), np.float32)
    return Graph(factors, temporal, social, weights, unswayed, *offsets)


def fit_offsets(
    graph: Graph, sample: Reading, moods: np.ndarray, n_records: int, attributes: Callable[[np.ndarray], "csr_array"]
) -> None:
    """Fit the offsets, in place, on the first `n_records`. Given the shared weights, each person is a problem apart."""
    history, pulls = graph.factors.history, (graph.temporal, graph.social)
    shares = graph.weights.shares(sample.pulled(*pulls))
    spreads = [_spread(*fit, shares, moods) for fit in zip(pulls, (sample.own, sample.friends), strict=True)]

    def solve(reading: Reading, shares: np.ndarray, moods: np.ndarray) -> None:
        odds = np.ascontiguousarray(shares.T, float)
        ties, problems = [], []
        for pull, all_seen, spread in zip(pulls, (reading.own, reading.friends), spreads, strict=True):
            seen, weights = pull.weigh(all_seen)
            bounds, near = runs(seen.tie), closeness(odds.shape[1], pull.shape)
            ties.append(seen.tie[bounds[:-1]])
            problems.append(
                (bounds, seen.row, seen.mood, weights, near, spread**-2, moods, odds, np.zeros(len(ties[-1])))
            )
        for _ in range(_MAX_SWEEPS):
            if not sum(_kernels.descend(*problem) for problem in problems):
                break
        graph.stability[ties[0]], graph.influence[ties[1]] = problems[0][-1], problems[1][-1]

    def solve_block(records: np.ndarray) -> None:
        reading = graph.read(history.queries(records), attributes(records))
        solve(reading, graph.weights.shares(reading.pulled(*pulls)), history.mood[records])

    if len(moods) == n_records:
        solve(sample, shares, moods)
    else:
        list(map_threads(solve_block, graph.people_blocks(n_records)))


def _likeliest(forms: Sequence[Pull], seen: Seen, shares: np.ndarray, moods: np.ndarray) -> Pull:
    """The form whose factor would raise the likelihood most, by the score test."""
    error = (moods == np.arange(len(shares))[:, None]) - shares

    def gain(pull: Pull) -> float:
        feature = pull.feature(seen, shares.shape).astype(np.float32)
        feature -= (shares * feature).sum(axis=0)
        return float(np.vdot(error, feature)) ** 2 / (float(np.vdot(shares * feature, feature)) + 1)

    return max(forms, key=gain)


def _spread(pull: Pull, seen: Seen, shares: np.ndarray, moods: np.ndarray) -> float:
    """How much the ties' strengths differ, from how far their slopes vary beyond chance. It sets the shrinkage."""
    seen, weights = pull.weigh(seen)
    near, firsts = closeness(len(shares), pull.shape), runs(seen.tie)[:-1]
    mean = (near @ shares)[seen.mood, seen.row]
    slopes = np.add.reduceat(weights * (near[seen.mood, moods[seen.row]] - mean), firsts)
    chance = np.add.reduceat(weights**2 * ((near**2 @ shares)[seen.mood, seen.row] - mean**2), firsts)
    damping = (1 + chance / 4) ** -2  # so that a few very busy ties do not decide alone
    variance = (damping * (slopes**2 - chance)).sum() / ((damping * chance**2).sum() + 1)
    return float(np.clip(variance, 0.1**2, 1) ** 0.5)
