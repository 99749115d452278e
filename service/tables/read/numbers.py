"""Numbers as people write them: with either decimal mark, thousands separators and units."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MANY_TEXTS = 1000  # For fewer, a first pass in Arrow costs more than it saves.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}((,\d\d)*,\d{3})+(\.\d*)?"),  # India groups by two: 12,34,567.
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([\s'\u2019]\d{3})+([.,]\d*)?")
_TO_PLAIN = {".": str.maketrans("", "", ","), ",": str.maketrans(",", ".", ".")}
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_USUAL_GAPS = pa.array(["", "?", "NA"])

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|kr\.?|zł)"
_MEASURE = (
    r"(?:[%‰]|[°º] ?[CF]?|[kcdmµμunp]?(?:g|m|l|s|mol|eq|iu|u|hz|pa|cal|w|v)[²³23]?|mcg|fl|mmhg|bpm|ppm|lbs?|oz|in|ft"
    r"|mi|mph|h|d|y|(?:sec|second|min|minute|hr|hour|day|wk|week|mo|month|yr|year|unit)s?"
    r"|[a-zµμ]*(?:/[a-zµμ][\w.²³]*)+)"
)
_SIGN = "[-+\N{MINUS SIGN}\N{EN DASH}]?"
_DIGITS = "[\\d.,\\s'\u2019]*"
_QUANTITY = re.compile(
    rf"({_SIGN})\s?({_CURRENCY})?\s*({_SIGN}[.,]?\d(?:{_DIGITS}\d)?)\s*({_CURRENCY}|(?i:{_MEASURE}))?"
)
_BRACKETED = re.compile(rf"({_CURRENCY})?\s*\(([^()]+)\)\s*({_CURRENCY})?")
_NIL = re.compile(rf"{_CURRENCY}\s*-|-\s*{_CURRENCY}")
# For Arrow's engine. Beyond ASCII, its idea of a digit or a space is not Python's.
_MAY_BE_NUMBER = r"[^ -~]|^ *[+-]?[\d.,' ]+([eE][+-]?\d+)? *$"
_MAY_BE_QUANTITY = rf"[^ -~]|\(|^({_QUANTITY.pattern}|{_NIL.pattern})$"
# A number that holds a mark, with a unit or without.
_MARKED = r"^[^\d.,]{0,5}\d*[\d '\x{a0}\x{202f}]*[.,][\d.,]*\d([eE][+-]?\d+)?[^\d.,]{0,12}$"
_AMBIGUOUS = r"^[^\d.,$£]{0,5}[1-9]\d{0,2}[.,]\d{3}[^\d.,]{0,12}$"
_COMMA_LAST = r"^[^,]*,\d+[^.,]*$|^[^,]*(\.\d{3}){2}[^.,]*$"
_POUNDS_OR_DOLLARS = r"^[(+-]?[$£][ +-]?[1-9]\d{0,2},\d{3}\)?$"


def to_number(text: str, decimal: str = ".") -> float:
    """NaN for anything but a finite number."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if ("," in text or decimal == ",") and _GROUPED[decimal].fullmatch(text):
        text = text.translate(_TO_PLAIN[decimal])
    try:
        number = float(text.replace(decimal, "."))
    except ValueError:
        plain = re.sub(r"[\s'\u2019]", "", text) if _SPACED.fullmatch(text) else text.replace("\uff0e", ".")
        return math.nan if plain == text else to_number(plain, decimal)
    return number if math.isfinite(number) and "_" not in text else math.nan


def to_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """The plainly written numbers, at compiled speed. The rest are NaN, and are for `to_other_numbers`."""
    if decimal == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "x"), ",", ".")
    numbers = np.full(len(texts), np.nan)
    try:
        plain = pc.invert(pc.is_in(texts, _USUAL_GAPS))
        if len(texts) > MANY_TEXTS:  # A cast that fails goes on to the end, and slowly.
            texts[:MANY_TEXTS].filter(plain[:MANY_TEXTS]).cast(pa.float64())
        parsed = texts.filter(plain).cast(pa.float64())
    except pa.ArrowInvalid:
        plain = pc.match_substring_regex(texts, _PLAIN)
        parsed = texts.filter(plain).cast(pa.float64())
    numbers[plain.to_numpy(zero_copy_only=False)] = parsed.to_numpy()
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def to_other_numbers(texts: list[str], decimal: str) -> np.ndarray:
    """`to_number` for each."""
    numbers = np.full(len(texts), np.nan)
    for place in _candidates(texts, _MAY_BE_NUMBER):
        numbers[place] = to_number(texts[place], decimal)
    return numbers


def stray_points(texts: list[str]) -> list[int]:
    """Beside decimal commas, 1.25 is a harmless slip, unless the column's 1.234 is being read as a thousand."""
    with_point = [place for place, text in enumerate(texts) if "." in text]
    strays = [place for place in with_point if not _GROUPED[","].fullmatch(texts[place])]
    return strays if len(strays) < len(with_point) else []


def to_quantities(texts: list[str], decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """`to_quantity` for each."""
    amounts, units = np.full(len(texts), np.nan), np.full(len(texts), "", object)
    for place in _candidates(texts, _MAY_BE_QUANTITY):
        amounts[place], units[place] = to_quantity(texts[place], decimal)
    return amounts, units


def _candidates(texts: list[str], pattern: str) -> Iterable[int]:
    """Arrow rules out a million identifiers or remarks many times as fast as Python."""
    if len(texts) <= MANY_TEXTS:
        return range(len(texts))
    return np.flatnonzero(pc.match_substring_regex(pa.array(texts, pa.string()), pattern)).tolist()


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return not (math.isnan(to_number(text)) and math.isnan(to_number(text, ",")))


def number_text(number: float) -> str:
    """Text that gives the same number under either decimal mark."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def to_quantity(text: str, decimal: str) -> tuple[float, str]:
    """A number and its unit: `12%` or `5 mg`. Accounts put a negative amount in brackets, and 0 as `$ -`."""
    bracketed = _BRACKETED.fullmatch(text)
    if _NIL.fullmatch(text):
        text = text.replace("-", "0")
    match = _QUANTITY.fullmatch("".join(bracketed.groups("")) if bracketed else text)
    if not match:
        return math.nan, ""
    sign, before, digits, after = match.groups("")
    unit = (before + after).replace(" ", "").lower()
    if len(unit) > 2 and unit.isalpha():
        unit = unit.removesuffix("s")  # 1 day, 2 days.
    return to_number(("-" if bracketed else sign) + digits, decimal), unit


def is_quantity(text: str) -> bool:
    """A number with either decimal mark, with a unit or without."""
    return is_number(text) or any(not math.isnan(to_quantity(text, decimal)[0]) for decimal in ".,")


class DecimalMarks(NamedTuple):
    """What some texts show of their decimal mark."""

    points: int
    commas: int
    ambiguous: list[str]  # Texts such as 1,234 and 1.234, of which the mark could also separate thousands.

    @classmethod
    def of(cls, texts: pa.Array) -> "DecimalMarks":
        texts = texts.filter(pc.or_(pc.match_substring(texts, "."), pc.match_substring(texts, ",")))  # Far faster.
        marked = texts.filter(pc.match_substring_regex(texts, _MARKED))
        ambiguous = pc.match_substring_regex(marked, _AMBIGUOUS)
        telling = marked.filter(pc.invert(ambiguous))
        comma_last = pc.and_not(
            pc.match_substring_regex(telling, _COMMA_LAST), pc.match_substring_regex(telling, _POUNDS_OR_DOLLARS)
        )
        points, commas = (_count_numbers(telling.filter(side)) for side in (pc.invert(comma_last), comma_last))
        return cls(points, commas, list(filter(is_quantity, marked.filter(ambiguous)[:100].to_pylist())))


def _count_numbers(texts: pa.Array) -> int:
    """How many are numbers and not codes such as E11.9, going by a sample."""
    sample = texts.take(np.arange(0, len(texts), len(texts) // 50 + 1)).to_pylist()
    return math.ceil(len(texts) * sum(map(is_quantity, sample)) / max(len(sample), 1))
