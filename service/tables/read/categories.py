"""Which spellings are one category."""

import math
from collections import Counter
from collections.abc import Collection

from swarmsift.tables.names import caseless, tidy
from swarmsift.tables.read.numbers import to_number

MAX_EXACT_FLOAT = 1e15  # Past 15 digits a float would merge different identifiers.
DASHES = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}"})
TICKS = frozenset({"1", "x", "y", "yes", "true", "checked", "+", "positive", "present", "\N{CHECK MARK}"})
UNTICKED = "(blank)"
YES_AND_NO = [("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f")]
YES_AND_NO += [("positive", "negative"), ("pos", "neg")]
# What new rows may hold in a column that is known to be a tick box. -1 is neither: it is true in some databases.
ANY_TICK = TICKS | {yes for yes, _ in YES_AND_NO} | {"ticked", "on", "ja", "oui", *"\u2714\u2611\u2612\u2705"}
NO_TICK = {no for _, no in YES_AND_NO if no != "-1"} | DASHES
NO_TICK |= {"unchecked", "unticked", "off", "absent", "none", "nein", "non", "\N{BALLOT BOX}"}


def category_key(text: str) -> str:
    """Letter case, spaces and a final full stop do not count. But the genotypes AA, Aa and aa differ."""
    is_genotype = len(text) == 2 and text[0].lower() == text[1].lower()
    return text if is_genotype else caseless(text).removesuffix(".")


def canonical_number(text: str, decimal: str = ".") -> str:
    """The same text for 1, 1.0 and 01."""
    number = to_number(text, decimal)
    return tidy(text) if math.isnan(number) or abs(number) >= MAX_EXACT_FLOAT else f"{number + 0.0:.15g}"


class Vocabulary:
    """Known categories, and the ways in which another program may write them."""

    def __init__(self, known: Collection[str], decimal: str = ".") -> None:
        self._decimal = decimal
        self._exact = {category_key(category): category for category in known}
        values = [caseless(canonical_number(category, decimal)) for category in known]
        counts = Counter(values)
        unique = {value: category for value, category in zip(values, known, strict=True) if counts[value] == 1}
        self._loose = _synonyms(unique) | unique

    def find(self, text: str, is_typed: bool = False) -> str | None:
        """1.0 is a known 1, but the code 250.00 is not a known 250.0. A typed number has no spelling to compare."""
        if exact := self._exact.get(category_key(text)):
            return exact
        loose = self._loose.get(category_key(canonical_number(text, self._decimal)))
        if loose and not is_typed and self._decimal in text and self._decimal in loose:
            return None
        return loose


def _synonyms(known: dict[str, str]) -> dict[str, str]:
    """Other ways to write the two categories of a yes-or-no column."""
    if len(known) == 2 and UNTICKED in known and (ticks := known.keys() & TICKS):
        return dict.fromkeys(ANY_TICK, known[ticks.pop()]) | dict.fromkeys(NO_TICK, UNTICKED)
    for yes, no in YES_AND_NO:
        if known.keys() == {yes, no}:
            other_yes, other_no = ("1", "0") if yes == "true" else ("true", "false")
            return {other_yes: known[yes], other_no: known[no]}
    return {}
