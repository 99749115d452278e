"""What a cell's text means: a gap, a number or a word."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

# "none" and "unknown" are answers, and stay categories. Among numbers they are reported.
GAPS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"}
)
DASHES = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}"})
TICKS = frozenset({"1", "x", "y", "yes", "true", "checked", "+", "positive", "present", "\N{CHECK MARK}"})
UNTICKED = "(blank)"
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([\s'\u2019]\d{3})+([.,]\d*)?")
_TO_PLAIN = {".": str.maketrans("", "", ","), ",": str.maketrans(",", ".", ".")}


def fold(text: str) -> str:
    """The form in which names and words are compared: letter case and runs of spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def to_number(text: str, decimal: str = ".") -> float:
    """NaN for anything but a finite number."""
    if ("," in text or decimal == ",") and _GROUPED[decimal].fullmatch(text):
        text = text.translate(_TO_PLAIN[decimal])
    try:
        number = float(text.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        plain = re.sub(r"[\s'\u2019]", "", text) if _SPACED.fullmatch(text) else text.replace("\uff0e", ".")
        return math.nan if plain == text else to_number(plain, decimal)
    return number if math.isfinite(number) and "_" not in text else math.nan


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return not (math.isnan(to_number(text)) and math.isnan(to_number(text, ",")))


def spell(text: str, decimal: str = ".") -> str:
    """One spelling for a category: 1, 1.0 and 01 are the same code."""
    number = to_number(text, decimal)
    # Past 15 digits a float would merge different identifiers.
    return " ".join(text.split()) if math.isnan(number) or abs(number) >= 1e15 else f"{number + 0.0:.15g}"


def _category_key(text: str) -> str:
    is_genotype = len(text) == 2 and text[0].lower() == text[1].lower()  # AA, Aa and aa differ.
    return text if is_genotype else fold(text).removesuffix(".")


class Cells(NamedTuple):
    """One column. Each distinct text is interpreted once: row i holds `texts[codes[i]]`."""

    codes: np.ndarray
    texts: np.ndarray
    values: np.ndarray
    is_gap: np.ndarray
    decimal: str

    @classmethod
    def read(cls, column: np.ndarray, decimal: str, missing: Iterable[str] = (), known: Iterable[str] = ()) -> "Cells":
        """`missing` are gaps besides the usual ones. `known` are categories that the column is known to have."""
        codes, texts = pd.factorize(column)
        values = np.array([to_number(text, decimal) for text in texts], dtype=float)
        # Beside "+" and "++", a dash is a negative test and not a missing one.
        signed = any(
            "+" in word or "\N{PLUS-MINUS SIGN}" in word for word in [*texts[np.isnan(values)], *known] if len(word) < 6
        )
        marks = GAPS | {fold(mark) for mark in missing} | (frozenset() if signed else DASHES)
        is_gap = np.isin(values, [to_number(mark, decimal) for mark in missing])
        for index in np.flatnonzero(np.isnan(values)):
            is_gap[index] = fold(texts[index]) in marks
        values[is_gap] = np.nan
        return cls(codes, texts, values, is_gap, decimal)

    @property
    def gaps(self) -> np.ndarray:
        return self.is_gap[self.codes]

    @property
    def words(self) -> np.ndarray:
        """Which rows hold something that is neither a number nor a gap."""
        return (np.isnan(self.values) & ~self.is_gap)[self.codes]

    @property
    def is_tick_box(self) -> bool:
        """One mark for yes, and many rows left blank for no."""
        if len(self.texts) > 8:
            return False
        marks = {fold(spell(text, self.decimal)) for text in self.texts[~self.is_gap]}
        return len(marks) == 1 and marks <= TICKS and (self.texts == "")[self.codes].mean() >= 0.1

    def numbers(self) -> np.ndarray:
        return self.values[self.codes]

    def categories(self, known: Collection[str] = ()) -> np.ndarray:
        """Text, with NaN for gaps. Spellings of one value become the known one, or else the commonest."""
        spelt = [spell(text, self.decimal) for text in self.texts]
        chosen = {_category_key(category): category for category in known}
        for index in np.argsort(-np.bincount(self.codes), kind="stable"):
            chosen.setdefault(_category_key(spelt[index]), spelt[index])
        categories = np.array([chosen[_category_key(text)] for text in spelt], dtype=object)
        categories[self.is_gap] = np.nan
        if UNTICKED in known:
            categories[self.texts == ""] = UNTICKED
        return categories[self.codes]
