"""The weights that everyone shares. Factors look only backward, so their likelihood is one convex softmax."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TIED_RIDGE = 3.0
_TOLERANCE = 1e-5
_BASIS_QUERIES = 4000


class Design(NamedTuple):
    """The factors of some queries."""

    tied: np.ndarray  #: (n_tied, n_moods, n_queries): one weight a feature, whichever the mood
    dense: np.ndarray  #: (n_dense, n_queries): a weight for each mood; the first feature is constant
    sparse: "csr_array"  #: (n_queries, n_sparse): a weight for each mood


class Weights(NamedTuple):
    """The weights of a `Design`."""

    tied: np.ndarray  #: (n_tied,)
    dense: np.ndarray  #: (n_moods, n_dense)
    sparse: np.ndarray  #: (n_sparse, n_moods)

    def scores(self, design: Design) -> np.ndarray:
        """Log-odds of shape (n_moods, n_queries)."""
        scores = np.tensordot(self.tied, design.tied, 1) + self.dense @ design.dense
        return scores + (design.sparse @ self.sparse).T if len(self.sparse) else scores

    def shares(self, design: Design) -> np.ndarray:
        """Probabilities in the design's single precision, which is enough for fitting and spares a copy of it."""
        return softmax(Weights(*(part.astype(np.float32) for part in self)).scores(design))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities from (n_moods, n_queries) log-odds."""
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def fit_softmax(design: Design, moods: np.ndarray, max_iter: int, start: Weights | None = None) -> Weights:
    """The most probable weights under a Gaussian prior. `start` may lack the last tied and sparse weights.

    Dense and sparse weights have a unit prior, so a feature's scale sets how far it is trusted.
    """
    from scipy.optimize import minimize

    n_tied, n_moods, n = design.tied.shape
    truth = (moods == np.arange(n_moods)[:, None]).astype(np.float32)
    flat, transposed, basis = design.tied.reshape(n_tied, n_moods * n), design.sparse.T, _Basis(design)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = basis.weights(point)
        shares = weights.shares(design)
        prior = Weights(_TIED_RIDGE * weights.tied, weights.dense, weights.sparse)
        loss = -np.log((shares * truth).sum(axis=0) + 1e-30).sum(dtype=float) + sum(map(np.vdot, weights, prior)) / 2
        error = shares - truth
        slopes = flat @ error.ravel(), error @ design.dense.T, transposed @ error.T
        return loss, basis.slope(Weights(*map(np.add, slopes, prior)))

    options = {"maxiter": max_iter, "ftol": _TOLERANCE, "maxcor": 5}
    return basis.weights(minimize(objective, basis.point(start), jac=True, method="L-BFGS-B", options=options).x)


class _Basis:
    """Coordinates in which the features are centred and nearly white. L-BFGS needs several times fewer steps there."""

    def __init__(self, design: Design) -> None:
        (n_tied, self.n_moods, n), sparse = design.tied.shape, design.sparse
        variance, constant = 0.7 / self.n_moods, design.dense[0, 0]
        # Any coordinates lead to the same optimum, so a sample of the queries is enough to choose them.
        sample = np.ascontiguousarray(design.tied[:, :, :: n // _BASIS_QUERIES + 1])
        means = sample.mean(axis=2)
        centred = sample - means[:, :, None]
        flat = (centred - centred.mean(axis=1, keepdims=True)).reshape(n_tied, -1)
        sums, mass = (np.bincount(sparse.indices, values, sparse.shape[1]) for values in (sparse.data, sparse.data**2))
        self.tied = _whitener(variance * n / sample.shape[2] * (flat @ flat.T), _TIED_RIDGE)
        self.dense = _whitener(variance * (design.dense @ design.dense.T), 1)
        self.sparse = (1 + variance * (mass - sums**2 / n)[:, None]) ** -0.5
        self.tied_means, self.sparse_means = means / constant, sums / n / constant

    def weights(self, point: np.ndarray) -> Weights:
        tied, dense, sparse = np.split(point, np.cumsum([len(self.tied), self.n_moods * len(self.dense)]))
        dense, sparse = dense.reshape(self.n_moods, -1), sparse.reshape(-1, self.n_moods)
        weights = Weights(self.tied @ tied, dense @ self.dense.T, sparse * self.sparse)
        weights.dense[:, 0] -= weights.tied @ self.tied_means + self.sparse_means @ weights.sparse
        return weights

    def slope(self, slopes: Weights) -> np.ndarray:
        tied = (slopes.tied - self.tied_means @ slopes.dense[:, 0]) @ self.tied
        sparse = (slopes.sparse - np.outer(self.sparse_means, slopes.dense[:, 0])) * self.sparse
        return np.concatenate([tied, slopes.dense @ self.dense, sparse], axis=None)

    def point(self, start: Weights | None) -> np.ndarray:
        shapes = (len(self.tied),), (self.n_moods, len(self.dense)), (len(self.sparse), self.n_moods)
        tied, dense, sparse = (np.zeros(shape) for shape in shapes)
        if start is not None:
            tied[: len(start.tied)], dense[:], sparse[: len(start.sparse)] = start
        dense[:, 0] += tied @ self.tied_means + self.sparse_means @ sparse
        parts = np.linalg.solve(self.tied, tied), np.linalg.solve(self.dense, dense.T).T, sparse / self.sparse
        return np.concatenate(parts, axis=None)


def _whitener(curvature: np.ndarray, ridge: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(curvature.astype(float))
    return vectors / np.sqrt(np.maximum(values, 0) + ridge)
