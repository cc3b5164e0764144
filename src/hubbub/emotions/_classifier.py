"""The emotion classifier."""

from copy import copy
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import polars as pl
import scipy.sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from hubbub.emotions._spaces import LearnedSpace, ShippedSpace, Space, Splits, TfidfSpace, restore
from hubbub.emotions._vote import Vote
from hubbub.errors import HubbubError
from hubbub.evaluation import score, stratified_splits
from hubbub.parallel import map_blocks, n_threads
from hubbub.storage import PathLike, open_model, save_model
from hubbub.text import Kind, Tfidf, Tokens, as_texts, english_odds, get_encoder, tokenize

SHIPPED = Path(__file__).with_name("english.hubbub")
MAX_CLASSES = 200
_FOLDS = 5
_BLOCK = 2500, 25_000  # the fewest and most texts that a thread takes at once
_FOREIGN = -1.5  # the log-odds of English under which a text counts as another language


class EmotionClassifier(ClassifierMixin, BaseEstimator):
    """Labels texts: each is placed in a small learned space, where its nearest training texts vote.

    Any labels will do, not only emotions. A text's result depends on that text and the model alone.

    Parameters
    ----------
    encoder
        "default" needs no download. "minilm", or a folder with an ONNX sentence transformer, is slower and better.
    space
        "learned", or "tfidf" for the paper's: Porter stems without stop words, and a plain majority vote.
    n_neighbors
        How many training texts vote.
    balance
        From 0 to 1: how far rare classes are favoured, up to treating all as equally common. A little raises macro-F1.
    max_features
        With `space="tfidf"`, keep only this many stems, chosen by TF-IDF.
    random_state
        Seeds the folds that place the training texts.

    Attributes
    ----------
    classes_ : ndarray
    scores_ : polars.DataFrame
        `emotion`, `precision`, `recall`, `f1` and `n` (test texts) for each class, on texts that were held out.
    scores_source_ : str
        What those texts were.
    english_only_ : bool
        Whether the training texts were English, in which case `label` declines other languages.

    Examples
    --------
    >>> EmotionClassifier.pretrained().predict(["I am so scared of the storm", "Best day ever!"]).tolist()
    ['fear', 'joy']
    """

    _space: Space
    _vote: Vote

    def __init__(
        self,
        encoder: str = "default",
        *,
        space: Literal["learned", "tfidf"] = "learned",
        n_neighbors: int = 5,
        balance: float = 0.25,
        max_features: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.encoder = encoder
        self.space = space
        self.n_neighbors = n_neighbors
        self.balance = balance
        self.max_features = max_features
        self.random_state = random_state

    @staticmethod
    def pretrained() -> "EmotionClassifier":
        """The shipped English model: anger, disgust, fear, joy, neutral, sadness, shame and surprise."""
        return copy(_shipped())

    @property
    def is_pretrained(self) -> bool:
        """Whether this is the shipped model, rather than one fitted on other labels."""
        return isinstance(getattr(self, "_space", None), ShippedSpace)

    def fit(self, texts: Any, labels: Any, ids: Any = None) -> Self:
        """Learn from labelled texts. `ids` name them in `neighbours`; by default they are their positions."""
        texts = as_texts(texts)
        self.classes_, y = _code(labels, len(texts))
        self._ids = pl.Series("id", np.arange(len(y)) if ids is None else list(ids))
        self._labels = y
        if self.space not in ("learned", "tfidf") or self.n_neighbors < 1 or len(self._ids) != len(y):
            raise HubbubError("Expected space='learned' or 'tfidf', at least one neighbour, and one id a text.")
        tokens = tokenize(texts)
        if not tokens.content.any():
            raise HubbubError("The texts have no words to learn from. Check that the right column was taken as text.")
        self.english_only_ = bool((english_odds(tokens) < _FOREIGN).mean() < 0.1)
        splits = self._splits(y, tokens.fingerprints)
        if self.space == "tfidf":
            self._space = TfidfSpace(Tfidf(max_features=self.max_features).fit(tokens))
            places = self._space.place(texts, tokens)
        else:
            self._space, places = LearnedSpace.fit(texts, tokens, y, splits, get_encoder(self.encoder).name)
        held_out = np.empty((len(y), len(self.classes_)))
        for train, test in splits:
            held_out[test] = self._new_vote(places[train], y[train]).probabilities(places[test])
        by_class = score(self.classes_.tolist(), y, held_out.argmax(axis=1), held_out).by_class
        self.scores_ = by_class.select(emotion="class", precision="precision", recall="recall", f1="f", n="rows")
        self.scores_source_ = f"{len(splits)}-fold cross-validation on its {len(y):,} training texts"
        self._vote = self._new_vote(places, y)
        return self

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Calibrated probabilities, of shape (n_texts, n_classes). Every text gets them; `label` is more careful."""
        check_is_fitted(self)
        texts = as_texts(texts)
        size = int(np.clip(-(-len(texts) // (2 * n_threads())), *_BLOCK))
        blocks = map_blocks(lambda start, stop: self._probabilities(texts[start:stop]), max(len(texts), 1), size)
        probabilities = np.concatenate(blocks, dtype=float)
        return probabilities / np.einsum("qc->q", probabilities)[:, None]

    def predict(self, texts: Any) -> np.ndarray:
        """The likeliest class of each text."""
        winners = self.predict_proba(texts).argmax(axis=1)
        return self.classes_[winners]

    def label(self, texts: Any, tokens: Tokens | None = None) -> pl.DataFrame:
        """`emotion`, `confidence` and a `p_<emotion>` for each class. `tokens`, if given, are those of `texts`.

        All are null for a text with no words or emoji, and for another language if the model knows only English.
        """
        check_is_fitted(self)
        texts = as_texts(texts)
        tokens = tokenize(texts) if tokens is None else tokens
        probabilities = self._probabilities(texts, tokens)
        names, winners = [str(name) for name in self.classes_], probabilities.argmax(axis=1)
        frame = pl.DataFrame(
            {
                "emotion": pl.Series(names).gather(winners),
                "confidence": probabilities[np.arange(len(winners)), winners],
                **{f"p_{name}": column for name, column in zip(names, probabilities.T, strict=True)},
            }
        )
        known = has_words(tokens)
        if self.english_only_:
            known &= english_odds(tokens) >= _FOREIGN
        return frame.select(pl.when(pl.Series(known)).then(pl.all()))

    def neighbours(self, texts: Any) -> pl.DataFrame:
        """The rows that voted on each text, nearest first: `text` (its position), `id`, `label` and `distance`."""
        check_is_fitted(self)
        if len(self._ids) == 0:
            raise HubbubError("The shipped model does not name its training rows. Train one on your own labels.")
        texts = as_texts(texts)
        distances, indices, _ = self._vote.neighbours(self._space.place(texts, tokenize(texts)))
        return pl.DataFrame(
            {
                "text": np.repeat(np.arange(len(texts)), indices.shape[1]),
                "id": self._ids.gather(indices.ravel()),
                "label": pl.Series(self.classes_.tolist()).gather(self._labels[indices.ravel()]),
                "distance": distances.ravel(),
            }
        )

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model to one file. It holds the training rows' ids and labels, but no text."""
        check_is_fitted(self)
        (space, arrays), vote = self._space.state(), self._vote
        if vote.mapping is None:
            arrays |= {"data": vote.points.data, "indices": vote.points.indices, "indptr": vote.points.indptr}
        else:
            arrays |= {"points": vote.points, "mapping": vote.mapping}
        meta = {
            "settings": self.get_params() | {"encoder": str(self.encoder)},
            "space": space,
            "classes": self.classes_.tolist(),
            "ids": (self._ids if self._ids.dtype.is_integer() else self._ids.cast(pl.String)).to_list(),
            "english_only": self.english_only_,
            "scores": self.scores_.to_dict(as_series=False),
            "scores_source": self.scores_source_,
        }
        save_model(path, "emotions", meta, arrays | {"ballots": vote.ballots, "labels": self._labels}, force=force)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a model that `save` or `hubbub train` wrote."""
        with open_model(path, "emotions") as (meta, arrays):
            model = cls(**meta["settings"])
            model._space, ballots = restore(meta["space"], arrays), arrays["ballots"]
            if isinstance(model._space, TfidfSpace):
                shape = len(ballots), len(model._space.tfidf.terms_)
                points = scipy.sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
                points.check_format()
            else:
                points = arrays["points"].reshape(ballots.shape)
            model._vote = Vote(points, ballots, min(model.n_neighbors, len(ballots)), arrays.get("mapping"))
            model.classes_, model._labels = np.array(meta["classes"]).reshape(ballots.shape[1]), arrays["labels"]
            model._ids, model.english_only_ = pl.Series("id", meta["ids"]), meta["english_only"]
            model.scores_, model.scores_source_ = pl.DataFrame(meta["scores"]), meta["scores_source"]
        return model

    def _probabilities(self, texts: pl.Series, tokens: Tokens | None = None) -> np.ndarray:
        return self._vote.probabilities(self._space.place(texts, tokenize(texts) if tokens is None else tokens))

    def _splits(self, y: np.ndarray, fingerprints: np.ndarray) -> Splits:
        """Folds that keep copies of a text together. With one text a class, nothing can be held out."""
        if np.bincount(y[np.unique(fingerprints, return_index=True)[1]]).max() < 2:
            raise HubbubError("No label has two different texts, so nothing can be learned. Label more texts.")
        return stratified_splits(y, _FOLDS, groups=fingerprints, seed=self.random_state)

    def _new_vote(self, places: Any, y: np.ndarray) -> Vote:
        n_classes = len(self.classes_)
        if self.space == "tfidf":
            return Vote.plain(places, y, n_classes, self.n_neighbors)
        return Vote.calibrated(
            places, np.eye(n_classes)[y], self.n_neighbors, np.bincount(y, minlength=n_classes).clip(1) ** -self.balance
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def has_words(tokens: Tokens) -> np.ndarray:
    """Which texts have a word or an emoji, and not just links, names, numbers or "RT"."""
    telling = np.isin(tokens.kinds, (Kind.WORD, Kind.EMOJI)) & (tokens.terms != "rt").to_numpy()
    return np.diff(np.searchsorted(np.flatnonzero(telling[tokens.ids]), tokens.offsets)) > 0


@cache
def _shipped() -> EmotionClassifier:
    return EmotionClassifier.load(SHIPPED)


def _code(labels: Any, n_texts: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each label's position among them."""
    values = np.asarray(labels, object).ravel()
    if len(values) != n_texts:
        raise HubbubError(f"There are {n_texts} texts and {len(values)} labels. Give one label a text.")
    if not all(isinstance(value, str | int | float | np.generic) and value == value for value in values):
        raise HubbubError("Some labels are missing, or are not single values. Drop those rows.")
    classes, y = np.unique(np.array(values.tolist()), return_inverse=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise HubbubError(f"The labels have {len(classes):,} different values. Give between 2 and {MAX_CLASSES}.")
    return classes, y
