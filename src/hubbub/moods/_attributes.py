"""The attribute factors: categories, numbers and words, as the columns of one sparse matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from hubbub.errors import HubbubError
from hubbub.moods._history import micros, positions
from hubbub.moods.logs import TIME, as_names
from hubbub.text import Flag, get_encoder, hash_texts, intern, tokenize

MAX_ATTRIBUTES = 500
_MAX_TERMS, _MIN_COUNT, _N_AXES = 100_000, 3, 32
_WORDS, _MEANING, _OTHER = 1.2, 0.8, 0.5  # the prior standard deviations of the weights
_ARRAYS = ("keys", "scales", "centre", "axes")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Attribute:
    """How one attribute becomes features, each scaled by its prior deviation.

    Words and categories are counted, and known by their `keys`. A number, or a text's vector of meaning, is centred
    and projected on `axes`.
    """

    name: str
    own: bool  #: a column of the log, rather than a person's attribute that holds until it changes
    kind: str  #: "words", "number" or "category"
    keys: np.ndarray
    scales: np.ndarray
    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def learn(cls, values: pl.Series, is_first: pl.Series, *, own: bool) -> tuple["Attribute", csr_array]:
        """The coding and features of `values`, sorted by user and time. `is_first` marks where each user starts."""
        values = as_names(values) if own else values
        # A value that a person seldom changes says little that their history does not, so it is trusted less.
        fresh = spell_starts(values, is_first)
        kind, trust = _kind(values), _OTHER * max(0.05, fresh.mean())
        rows, keys, vectors = _observe(values, kind)
        columns, firsts = intern(keys)
        counts = _count(rows, columns, (len(values), len(firsts)))
        n_records = np.bincount(counts.indices, minlength=len(firsts))
        kept = np.argsort(-n_records, kind="stable")[: min(_MAX_TERMS, (n_records >= _MIN_COUNT).sum())]
        centre = np.nanmean(vectors, axis=0)
        if kind == "words":
            scales = np.sqrt(1 + np.log(len(values) / n_records[kept]))
            axes = _MEANING * np.linalg.eigh((vectors - centre).T @ (vectors - centre))[1][:, -_N_AXES:]
        else:
            scales, axes = np.full(len(kept), trust), np.diag(trust / np.nanstd(vectors, axis=0))
        attribute = cls(values.name, own, kind, keys[firsts[kept]], scales.astype(np.float32), centre, axes)
        return attribute, attribute._weigh(counts[:, kept], vectors)

    def encode(self, values: pl.Series) -> csr_array:
        """The features of `values`. What is missing or new has none."""
        rows, keys, vectors = _observe(as_names(values) if self.own else values, self.kind)
        columns = intern(np.concatenate([self.keys, keys]))[0][len(self.keys) :]
        known = columns < len(self.keys)
        return self._weigh(_count(rows[known], columns[known], (len(values), len(self.keys))), vectors)

    def _weigh(self, counts: csr_array, vectors: np.ndarray) -> csr_array:
        counts.data = (1 + np.log(counts.data)) * self.scales[counts.indices]
        if self.kind == "category":
            return counts
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        counts.data *= _WORDS / np.sqrt(np.bincount(rows, counts.data**2))[rows]
        projected = np.nan_to_num((vectors - self.centre) @ self.axes.astype(float)).clip(-2, 2)
        return _join([counts, csr_array(projected.astype(np.float32))], len(vectors))


@dataclass(frozen=True)
class Attributes:
    """The coded attributes, with the log of people's attribute changes."""

    coded: tuple[Attribute, ...]
    changes: pl.DataFrame  #: `user`, `time`, `name`, `value`

    @classmethod
    def learn(cls, records: pl.DataFrame, own: Sequence[str], changes: pl.DataFrame) -> tuple["Attributes", csr_array]:
        """Code the columns `own` of the records and the attributes in `changes`, with the records' features.

        The records are sorted by user and time.
        """
        names = changes["name"].unique().drop_nulls().sort().to_list()
        if len(own) + len(names) > MAX_ATTRIBUTES:
            raise HubbubError(f"There are over {MAX_ATTRIBUTES} attributes. Leave some out, or join words into a text.")
        is_first = first_records(records["user"])
        learned = [Attribute.learn(records[name], is_first, own=True) for name in own]
        learned += [Attribute.learn(values, is_first, own=False) for values in held_values(changes, names, records)]
        learned = [(attribute, features) for attribute, features in learned if features.shape[1]]
        coded = tuple(attribute for attribute, _ in learned)
        return cls(coded, changes), _join([features for _, features in learned], len(records))

    @property
    def own(self) -> list[str]:
        """The columns that a record must bring."""
        return [attribute.name for attribute in self.coded if attribute.own]

    def extended(self, changes: pl.DataFrame) -> "Attributes":
        """These attributes with more changes."""
        return replace(self, changes=pl.concat([self.changes, changes]).unique(maintain_order=True))

    def encode(self, records: pl.DataFrame) -> csr_array:
        """The features of records: their own columns, and their `user`'s attributes at their `time`."""
        if missing := [name for name in self.own if name not in records.columns]:
            raise HubbubError(
                f"The model was fitted with the column {missing[0]}. Supply it, or fit a model that ignores it."
            )
        held = held_values(self.changes, [item.name for item in self.coded if not item.own], records)
        columns = (records[item.name] if item.own else next(held) for item in self.coded)
        return _join(list(map(Attribute.encode, self.coded, columns)), len(records))

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What `from_state` needs, as JSON values and arrays."""
        coded = [[item.name, item.own, item.kind] for item in self.coded]
        arrays = {f"{part}{i}": getattr(item, part) for i, item in enumerate(self.coded) for part in _ARRAYS}
        return {"coded": coded, "changes": self.changes.cast({"time": pl.Int64}).to_dict(as_series=False)}, arrays

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Attributes":
        """The inverse of `state`."""
        coded = (
            Attribute(name, own, kind, *(arrays[f"{part}{i}"] for part in _ARRAYS))
            for i, (name, own, kind) in enumerate(meta["coded"])
        )
        schema = {"user": pl.String, "time": pl.Int64, "name": pl.String, "value": pl.String}
        return cls(tuple(coded), pl.DataFrame(meta["changes"], schema).cast({"time": TIME}))


def held_values(changes: pl.DataFrame, names: Sequence[str], records: pl.DataFrame) -> Iterator[pl.Series]:
    """For each of some attributes, the value that it has for each record's `user` at its `time`."""
    if not len(names):
        return
    people, moments = changes["user"].unique(), np.unique(micros(changes["time"]))

    def keys(frame: pl.DataFrame) -> np.ndarray:
        """Numbers in the order of person and time."""
        ranks = np.searchsorted(moments, micros(frame["time"]), "right")
        return positions(frame["user"], people).astype(np.int64) << 32 | ranks

    asked = keys(records)
    changes = changes.with_columns(key=keys(changes)).sort("key", "value")
    for name in names:
        mine = changes.filter(name=name)
        known = np.append(-(2**62), mine["key"].to_numpy())
        latest = np.searchsorted(known, asked, "right") - 1
        latest[known[latest] >> 32 != asked >> 32] = 0
        yield pl.concat([pl.Series(name, [None], pl.String), mine["value"]]).gather(latest)


def first_records(users: pl.Series) -> pl.Series:
    """Which of some sorted records are their user's first. A record with no user stands alone."""
    return (users != users.shift()).fill_null(True)


def spell_starts(values: pl.Series, is_first: pl.Series) -> np.ndarray:
    """Where each run of one user's records with the same value starts, given their `first_records`."""
    return (values.ne_missing(values.shift()) | is_first).to_numpy()


def _numbers(values: pl.Series) -> np.ndarray:
    """NaN stands for a cell that is not a finite number."""
    numbers = values.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _kind(values: pl.Series) -> str:
    given = values.drop_nulls()
    numbers = _numbers(given)
    if np.isnan(numbers).sum() < 0.1 * len(numbers) and len(np.unique(numbers)) > 7:
        return "number"
    wordy = given.n_unique() > 50 and given.str.contains(" ", literal=True).to_numpy().mean() > 0.5
    return "words" if wordy or values.name.lower() == "text" else "category"


def _observe(values: pl.Series, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row and the key of each thing to count, and a vector for each row.

    Stop words and punctuation carry mood, so a text keeps every token: with its negation, with the token before it,
    and by how it was written.
    """
    if kind == "category":
        return values.is_not_null().arg_true().to_numpy(), hash_texts(values.drop_nulls()), np.empty((len(values), 0))
    if kind == "number":
        return np.empty(0, np.int32), np.empty(0, np.uint64), _numbers(values)[:, None]
    tokens = tokenize(values)
    lengths = np.diff(tokens.offsets)
    terms = tokens.keys[tokens.ids]
    before = np.roll(terms, 1)
    before[tokens.offsets[:-1][lengths > 0]] = 0
    keys = [
        terms + (tokens.flags & np.uint8(Flag.NEGATED)),
        (before + terms * _MIXER) * _MIXER,
        (tokens.flags * np.uint64(256) + tokens.kinds[tokens.ids] + np.uint64(1)) * _MIXER,
    ]
    rows = np.repeat(np.arange(len(values), dtype=np.int32), lengths * len(keys))
    return rows, np.column_stack(keys).ravel(), get_encoder().encode(values, tokens)


def _count(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), columns)), shape)


def _join(parts: list[csr_array], n_rows: int) -> csr_array:
    return hstack(parts, format="csr") if parts else csr_array((n_rows, 0), dtype=np.float32)
