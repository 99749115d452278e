"""What a cell means: a gap, a number or a word."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmsift.tables.names import caseless, tidy
from swarmsift.tables.read.categories import DASHES, UNTICKED, Vocabulary, category_key
from swarmsift.tables.read.numbers import (
    MANY_TEXTS,
    DecimalMarks,
    is_number,
    stray_points,
    to_number,
    to_numbers,
    to_other_numbers,
    to_quantities,
)
from swarmsift.tables.read.texts import contains, is_visible_ascii

RawColumn: TypeAlias = pa.ChunkedArray | np.ndarray  # A column as its source has it: text, or floats with NaN for gaps.

# "none" and "unknown" are answers, and stay categories. Among numbers they are reported.
GAPS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#n/a n/a"}
    | {"#nv", "#wert!", "#valeur!", "#\N{INVERTED EXCLAMATION MARK}valor!", "#n/d", "err:502"}
)
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")


@dataclass(frozen=True)
class Cells:
    """One column. Each distinct cell is interpreted once: row i holds `distinct[codes[i]]`."""

    codes: np.ndarray
    distinct: pa.Array | np.ndarray
    values: np.ndarray
    is_gap: np.ndarray
    decimal: str

    @classmethod
    def read(cls, column: RawColumn, decimal: str, known: Collection[str] = ()) -> "Cells":
        """`known` are categories, even if they look like gaps."""
        if isinstance(column, np.ndarray):
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            return cls(codes, distinct, np.where(np.isinf(distinct), np.nan, distinct), np.isnan(distinct), ".")
        encoded = column.dictionary_encode().combine_chunks()
        distinct = encoded.dictionary
        values, is_gap = to_numbers(distinct, decimal), np.zeros(len(distinct), bool)
        rest = np.flatnonzero(np.isnan(values))
        if len(rest):
            texts = _pick(distinct, rest)
            if any("," in text or (decimal == "," and "." in text) for text in texts):
                decimal = _own_decimal(distinct, decimal)
            values[rest] = to_other_numbers(texts, decimal)
            if decimal == ",":
                values[rest[stray_points(texts)]] = np.nan
            marks = _gap_marks(texts, known)
            is_gap[rest] = [caseless(text) in marks for text in texts]
            _read_negatives(distinct, values, is_gap, decimal)
        return cls(encoded.indices.to_numpy(), distinct, values, is_gap, decimal)

    def without(self, missing: Collection[str]) -> "Cells":
        """With these as gaps too."""
        if not missing:
            return self
        is_gap = self.is_gap | np.isin(self.values, [to_number(mark, self.decimal) for mark in missing])
        if words := {caseless(mark) for mark in missing if not is_number(mark)}:
            is_gap |= [caseless(text) in words for text in self.texts]
        return replace(self, values=np.where(is_gap, np.nan, self.values), is_gap=is_gap)

    @cached_property
    def texts(self) -> np.ndarray:
        return texts_of(self.distinct)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def is_word(self) -> np.ndarray:
        return np.isnan(self.values) & ~self.is_gap

    @cached_property
    def words(self) -> list[str]:
        """The distinct cells that are neither numbers nor gaps."""
        return _pick(self.distinct, self.is_word.nonzero()[0])

    @cached_property
    def gap_marks(self) -> set[str]:
        """Which of the usual marks the column has for its gaps. A typed column's gaps are empty."""
        return set(map(caseless, _pick(self.distinct, self.is_gap.nonzero()[0]))) & (GAPS | DASHES)

    @property
    def is_mostly_words(self) -> bool:
        return bool(self.is_word.any()) and self.counts[self.is_word].sum() > self.counts[~self.is_gap].sum() / 2

    @cached_property
    def quantities(self) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct word that is a number with a unit, these two. Otherwise NaN and no unit."""
        amounts, units = np.full(len(self.values), np.nan), np.full(len(self.values), "", object)
        amounts[self.is_word], units[self.is_word] = to_quantities(self.words, self.decimal)
        return amounts, units

    def categories(self, known: Collection[str] = ()) -> np.ndarray:
        """Each distinct cell's category, or NaN. Spellings of one become the known one, or else the commonest."""
        vocabulary, is_typed = Vocabulary(known, self.decimal), isinstance(self.distinct, np.ndarray)
        categories, commonest = np.full(len(self.values), np.nan, object), dict[str, str]()
        if not known and len(self.values) > MANY_TEXTS and not is_typed and _are_one_spelling_each(self.distinct):
            return np.where(self.is_gap, categories, self.texts)
        order = np.argsort(-self.counts, kind="stable")
        order = order[~self.is_gap[order]]
        for place, text in zip(order.tolist(), map(tidy, self.texts[order]), strict=True):
            found = vocabulary.find(text, is_typed) if known else None
            categories[place] = found or commonest.setdefault(category_key(text), text)
        if UNTICKED in known:
            categories[self.texts == ""] = UNTICKED
        return categories


def concatenate(columns: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One below the other."""
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())


def texts_of(column: RawColumn | pa.Array) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return np.array([repr(number).removesuffix(".0").replace("nan", "") for number in column.tolist()], object)
    return column.to_numpy(zero_copy_only=False)


def _pick(column: pa.Array | np.ndarray, indices: np.ndarray) -> list[str]:
    if isinstance(column, pa.Array) and len(indices) < 10:  # A wide table would spend its time on calls to `take`.
        return [column[index].as_py() for index in indices]
    return texts_of(column.take(indices)).tolist()


def _are_one_spelling_each(texts: pa.Array) -> bool:
    """As most identifiers are: they have nothing that `tidy` changes, or that `category_key` overlooks."""
    has_both_cases = contains(texts, "a", "z") and contains(texts, "A", "Z")
    return is_visible_ascii(texts) and not contains(texts, ".") and not has_both_cases


def _gap_marks(words: list[str], known: Collection[str]) -> frozenset[str]:
    # Beside "+" and "++", a dash is a negative test and not a missing one.
    signed = any("+" in word or "\N{PLUS-MINUS SIGN}" in word for word in [*words, *known] if len(word) < 6)
    marks = GAPS if signed else GAPS | DASHES
    return marks - {caseless(word) for word in known if word} if known else marks


def _read_negatives(texts: pa.Array, values: np.ndarray, is_gap: np.ndarray, decimal: str) -> None:
    """Accounts write -5 as (5) or 5-. That must be the column's only way, since brackets can also mark a doubt."""
    words = np.flatnonzero(np.isnan(values) & ~is_gap)
    if len(words) < 3 or (values < 0).any() or not (values >= 0).any():
        return
    matches = list(takewhile(bool, map(_NEGATIVE.fullmatch, _pick(texts, words))))
    if len(matches) == len(words):
        values[words] = [-to_number(match[1] or match[2], decimal) for match in matches if match]


def _own_decimal(texts: pa.Array, usual: str) -> str:
    """The file's mark, unless this column clearly has the other, as one pasted in from elsewhere can."""
    marks = DecimalMarks.of(texts)
    own, other = (marks.points, marks.commas) if usual == "." else (marks.commas, marks.points)
    if own or other * 3 < max(len(marks.ambiguous), 1):
        return usual
    return "," if usual == "." else "."
