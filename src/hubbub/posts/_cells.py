"""Ids, numbers, flags and lists of names, as tools and spreadsheets write them. What cannot be read becomes null."""

from typing import NamedTuple

import numpy as np
import polars as pl

MISSING = ["", "-", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "None", "null", "NULL", "<NA>", "\\N"]
MISSING += ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"]

_SCANNED = 2**17  # cells at a time
_NOBODY = ["", "NA", "N/A", "n/a", "NaN", "<NA>", "\\N", "#N/A", "[deleted]"]
_FLAGS = dict.fromkeys("true t yes y 1 1.0 wahr vrai verdadero".split(), True)
_FLAGS |= dict.fromkeys("false f no n 0 0.0 falsch faux falso".split(), False)
_ROUNDED = r"^[0-9]([.,][0-9]+[eE]\+?|[eE]\+)[0-9]+$|^[0-9]{17,}[.,]0+$"
_NAME = r"""[^\s,;|\[\]'"@][^\s,;|\[\]'"]*"""


def is_missing(cells: pl.Series) -> pl.Series:
    """Which cells are empty, or say that they are."""
    if cells.dtype == pl.String:
        return cells.str.strip_chars().is_in(MISSING).fill_null(True)
    return cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null()


def blank(cells: pl.Series, where: pl.Series) -> pl.Series:
    """`cells` with null where a condition holds."""
    return cells.set(where.fill_null(False), None) if where.any() else cells


def to_text(cells: pl.Series) -> pl.Series:
    """Strings, with null for the empty one, and whole numbers without a point."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    cells = cells.cast(pl.String)
    return blank(cells, cells == "")


def trimmed(cells: pl.Series) -> pl.Series:
    """Strings without spaces at their ends, and with accents composed, so that equal names compare equal."""
    has = _Scan.of(cells)
    cells = cells.str.strip_chars() if has.spaces else cells
    return cells.str.normalize("NFC") if has.accents else cells


def to_word(cells: pl.Series) -> pl.Series:
    """A name or a code, without stray spaces."""
    return _without(trimmed(to_text(cells)), _NOBODY)


def to_ids(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Ids as strings, and the positions of those that a float has rounded, which become null."""
    if cells.dtype.is_float():
        rounded = cells.fill_nan(None).abs() >= (1e15 if cells.dtype == pl.Float64 else 2**24)
        return to_text(blank(cells, rounded)), rounded.arg_true()
    ids = cells.cast(pl.String)
    has = _Scan.of(ids)
    ids = _without(ids.str.strip_chars() if has.spaces else ids, MISSING)
    if _all_padded(ids):
        return blank(ids, ids.is_not_null()), ids.is_not_null().arg_true()
    if not has.marks or not ids.str.contains(r"^[0-9'=]").any():
        return ids, pl.Series(dtype=pl.UInt32)
    rounded = ids.str.contains(_ROUNDED)
    ids = blank(ids, rounded)
    if (ids.str.ends_with("0") & ids.str.contains(r"[.,]0+$") | ids.str.contains("^['=]")).any():
        ids = ids.str.replace(r"""^(?:([0-9]+)[.,]0+|'([0-9]+)'?|="([0-9]+)")$""", "$1$2$3")
    return ids, rounded.arg_true()


class _Scan(NamedTuple):
    """What a column's bytes hold anywhere. This rules out a flaw many times faster than a test of each cell."""

    spaces: bool  #: or anything that is not ASCII, as it may be a space
    accents: bool  #: anything that is not ASCII
    marks: bool  #: what spreadsheets add to a number

    @classmethod
    def of(cls, cells: pl.Series) -> "_Scan":
        cells, lowest, marks = cells.drop_nulls(), 127, False
        for start in range(0, len(cells), _SCANNED):
            written = cells.slice(start, _SCANNED).str.join("").cast(pl.Binary).item()
            lowest = np.frombuffer(written, np.int8).min(initial=lowest).item()
            marks = marks or any(mark in written for mark in b".,+'=")
        return cls(lowest <= ord(" "), lowest < 0, marks)


def _without(cells: pl.Series, words: list[str]) -> pl.Series:
    """`cells` with null for some words. Lengths or hashes show much sooner that there are none."""
    if (cells.str.len_bytes() > max(map(len, words))).all():
        return cells
    hashes = pl.Series(words).hash().to_numpy()
    return blank(cells, cells.is_in(words)) if np.isin(cells.drop_nulls().hash().to_numpy(), hashes).any() else cells


def _all_padded(ids: pl.Series) -> bool:
    """Whether every id is long and has only zeros after the 15 digits that a spreadsheet keeps."""
    padded = r"^[0-9]{15}000+$"
    return ids.count() > 2 and ids.head(1000).str.contains(padded).all() and ids.str.contains(padded).all()


def to_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Floats from text with this decimal mark, whose thousands may be set apart by the other mark or by spaces."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
    group = "[, '’]" if decimal == "." else "[. '’]"
    fits = text.str.contains(rf"^[+-]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)(\{decimal}\d*)?([eE][+-]?\d+)?$")
    plain = text.str.replace_all(group, "").str.replace(",", ".", literal=True)
    return blank(plain, ~fits).cast(pl.Float64, strict=False)


def to_counts(cells: pl.Series) -> pl.Series:
    """Whole numbers. So 1.234 and 1,234 both mean 1234, and 1.2K means 1200."""
    counts = cells.cast(pl.Int64, strict=False)
    if cells.dtype == pl.String and counts.null_count() > cells.null_count():
        text = cells.str.strip_chars().str.to_uppercase().str.replace(r"^([1-9]\d{0,2})[.,](\d{3})$", "$1$2")
        text = text.str.replace(r" ?K$", "e3").str.replace(r" ?M$", "e6")
        counts = to_numbers(text, ".").fill_null(to_numbers(text, ",")).round().cast(pl.Int64, strict=False)
    return counts


def to_flags(cells: pl.Series) -> pl.Series:
    """Booleans from true and false, yes and no, or 1 and 0."""
    if cells.dtype == pl.Boolean:
        return cells
    spellings = cells.unique().drop_nulls()
    meanings = pl.Series([_FLAGS.get(str(word).strip().lower()) for word in spellings], dtype=pl.Boolean)
    flags = pl.Series(dtype=pl.Boolean).extend_constant(None, len(cells))
    for meaning in (True, False):
        flags = flags.set(cells.is_in(spellings.filter(meanings == meaning).implode()).fill_null(False), meaning)
    return flags


def to_names(cells: pl.Series) -> pl.Series:
    """Lists of names without their @, from lists, JSON, or names joined by commas, bars or spaces."""
    if not isinstance(cells.dtype, pl.List):
        text = cells.cast(pl.String)
        try:
            cells = text.str.json_decode(pl.List(pl.String))
        except pl.exceptions.ComputeError:
            cells = pl.Series(dtype=pl.Null)
        if len(cells) != len(text) or cells.null_count() > text.null_count() or text.str.starts_with("[{").any():
            named = text.str.replace_all(r"""\{[^{}]*?(?:screen_?name|username)['"]: *['"]([^'"]+)[^{}]*\}""", "$1")
            return blank(named, is_missing(named)).str.extract_all(_NAME)
    names = cells.cast(pl.List(pl.String))
    return names.list.eval(pl.element().str.strip_prefix("@")) if names.explode().str.starts_with("@").any() else names
