"""What a cell means: a gap, a number or a word."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmsift.tables.names import caseless, tidy
from swarmsift.tables.read.numbers import Marks, number_text, to_number, to_numbers, to_quantity

Raw: TypeAlias = pa.Array | np.ndarray  # A column as its source has it: text, or floats with NaN for gaps.

# "none" and "unknown" are answers, and stay categories. Among numbers they are reported.
GAPS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#n/a n/a"}
    | {"#nv", "#wert!", "#valeur!", "#\N{INVERTED EXCLAMATION MARK}valor!", "#n/d", "err:502"}
)
DASHES = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}"})
TICKS = frozenset({"1", "x", "y", "yes", "true", "checked", "+", "positive", "present", "\N{CHECK MARK}"})
UNTICKED = "(blank)"
YES_AND_NO = [("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f")]
YES_AND_NO += [("positive", "negative"), ("pos", "neg")]
# What new rows may hold in a column that is known to be a tick box. -1 is neither: it is true in some databases.
ANY_TICK = TICKS | {yes for yes, _ in YES_AND_NO} | {"ticked", "on", "ja", "oui", *"\u2714\u2611\u2612\u2705"}
NO_TICK = {no for _, no in YES_AND_NO if no != "-1"} | DASHES
NO_TICK |= {"unchecked", "unticked", "off", "absent", "none", "nein", "non", "\N{BALLOT BOX}"}
TRUTHS = {"true": 1.0, "false": 0.0}
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")


def spell(text: str, decimal: str = ".") -> str:
    """One spelling for a category: 1, 1.0 and 01 are the same code."""
    number = to_number(text, decimal)
    # Past 15 digits a float would merge different identifiers.
    return tidy(text) if math.isnan(number) or abs(number) >= 1e15 else f"{number + 0.0:.15g}"


def _category_key(text: str) -> str:
    is_genotype = len(text) == 2 and text[0].lower() == text[1].lower()  # AA, Aa and aa differ.
    return text if is_genotype else caseless(text).removesuffix(".")


def _synonyms(known: Collection[str]) -> dict[str, str]:
    """Other ways to write the two categories of a yes-or-no column, by their keys."""
    spelt = {caseless(category): category for category in known}
    if len(spelt) != 2:
        return {}
    if UNTICKED in spelt and (ticks := spelt.keys() & TICKS):
        return dict.fromkeys(ANY_TICK, spelt[ticks.pop()]) | dict.fromkeys(NO_TICK, UNTICKED)
    if spelt.keys() == TRUTHS.keys():
        return {"1": spelt["true"], "0": spelt["false"]}
    return next(({"true": spelt[yes], "false": spelt[no]} for yes, no in YES_AND_NO if spelt.keys() == {yes, no}), {})


@dataclass(frozen=True)
class Cells:
    """One column. Each distinct cell is interpreted once: row i holds `distinct[codes[i]]`."""

    codes: np.ndarray
    distinct: Raw
    values: np.ndarray
    is_gap: np.ndarray
    decimal: str

    @classmethod
    def read(cls, column: Raw, decimal: str, missing: Collection[str] = (), known: Collection[str] = ()) -> "Cells":
        """`missing` are gaps besides the usual ones. `known` are categories, even if they look like gaps."""
        if isinstance(column, np.ndarray):
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            values, is_gap = np.where(np.isinf(distinct), np.nan, distinct), np.isnan(distinct)
        else:
            encoded = column.dictionary_encode()
            codes, distinct = encoded.indices.to_numpy(), encoded.dictionary
            values, is_gap = to_numbers(distinct, decimal), np.zeros(len(distinct), bool)
            if len(rest := np.flatnonzero(np.isnan(values))):
                texts = distinct.take(rest).to_pylist()
                if any("," in text or (decimal == "," and "." in text) for text in texts):
                    decimal = _own_decimal(distinct, decimal)
                values[rest] = [to_number(text, decimal) for text in texts]
                marks = _gap_marks(texts, known)
                is_gap[rest] = [caseless(text) in marks for text in texts]
                _read_negatives(distinct, values, is_gap, decimal)
        cells = cls(codes, distinct, values, is_gap, decimal)
        return cells.without(missing) if missing else cells

    def without(self, missing: Collection[str]) -> "Cells":
        is_gap = self.is_gap | np.isin(self.values, [to_number(mark, self.decimal) for mark in missing])
        marks = set(map(caseless, missing))
        for index in np.flatnonzero(self.is_word):
            is_gap[index] |= caseless(self.texts[index]) in marks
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
    def has_words(self) -> bool:
        return bool(self.is_word.any())

    @property
    def gaps(self) -> np.ndarray:
        return self.is_gap[self.codes]

    @property
    def words(self) -> np.ndarray:
        """Which rows hold something that is neither a number nor a gap."""
        return self.is_word[self.codes]

    @property
    def gap_marks(self) -> set[str]:
        """Which of the usual marks the column has for its gaps. A typed column's gaps are empty."""
        gaps = np.flatnonzero(self.is_gap)
        return set(map(caseless, texts_of(self.distinct.take(gaps)))) & (GAPS | DASHES) if len(gaps) else set()

    @property
    def is_tick_box(self) -> bool:
        """One mark for yes, and many rows left blank for no."""
        if len(self.values) > 8 or not self.is_gap.any():
            return False
        marks = {caseless(spell(text, self.decimal)) for text in self.texts[~self.is_gap]}
        return len(marks) == 1 and marks <= TICKS and (self.texts == "")[self.codes].mean() >= 0.1

    def numbers(self) -> np.ndarray:
        return self.values[self.codes]

    def with_truths_as_numbers(self) -> "Cells":
        """True is 1 and False is 0."""
        values = self.values.copy()
        values[self.is_word] = [TRUTHS.get(caseless(text), np.nan) for text in self.texts[self.is_word]]
        return replace(self, values=values)

    def keys(self) -> np.ndarray:
        """Text that is equal for all spellings of a value, in any table, with None for gaps."""
        keys = np.array([_category_key(spell(text, self.decimal)) for text in self.texts], dtype=object)
        keys[self.is_gap] = None
        return keys[self.codes]

    def quantities(self) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct word that is a number with a unit, these two. Otherwise NaN and no unit."""
        amounts, units = np.full(len(self.values), np.nan), np.full(len(self.values), "", object)
        for index in np.flatnonzero(self.is_word):
            amounts[index], units[index] = to_quantity(self.texts[index], self.decimal)
        return amounts, units

    def categories(self, known: Collection[str] = ()) -> np.ndarray:
        """Text, with NaN for gaps. Spellings of one value become the known one, or else the commonest."""
        spelt = [spell(text, self.decimal) for text in self.texts]
        chosen = _synonyms(known) | {_category_key(category): category for category in known}
        for index in np.argsort(-self.counts, kind="stable"):
            chosen.setdefault(_category_key(spelt[index]), spelt[index])
        categories = np.array([chosen[_category_key(text)] for text in spelt], dtype=object)
        categories[self.is_gap] = np.nan
        if UNTICKED in known:
            categories[self.texts == ""] = UNTICKED
        return categories[self.codes]


def texts_of(column: Raw) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return np.array([number_text(number) for number in column.tolist()], dtype=object)
    return column.to_numpy(zero_copy_only=False)


def _gap_marks(words: list[str], known: Collection[str]) -> frozenset[str]:
    # Beside "+" and "++", a dash is a negative test and not a missing one.
    signed = any("+" in word or "\N{PLUS-MINUS SIGN}" in word for word in [*words, *known] if len(word) < 6)
    marks = GAPS if signed else GAPS | DASHES
    return marks - {caseless(word) for word in known if word} if known else marks


def _read_negatives(texts: pa.Array, values: np.ndarray, is_gap: np.ndarray, decimal: str) -> None:
    """Accounts write -5 as (5) or 5-. That must be the column's only way, since brackets can also mark a doubt."""
    words = np.flatnonzero(np.isnan(values) & ~is_gap)
    if len(words) < 3 or (values < 0).any():
        return
    matches = list(takewhile(bool, map(_NEGATIVE.fullmatch, texts_of(texts.take(words)))))
    if len(matches) == len(words) and (values >= 0).any():
        values[words] = [-to_number(match[1] or match[2], decimal) for match in matches if match]


def _own_decimal(texts: pa.Array, usual: str) -> str:
    """The file's mark, unless this column clearly has the other, as one pasted in from elsewhere can."""
    marks = Marks.of(texts)
    own, other = (marks.points, marks.commas) if usual == "." else (marks.commas, marks.points)
    return usual if own or other * 3 < max(len(marks.either), 1) else "," if usual == "." else "."
