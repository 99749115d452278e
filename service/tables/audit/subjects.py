"""Finds a column that marks the rows of one subject, whatever it is called.

Rows that share a value are compared in pairs. Those of a subject agree in the target, and usually in most features.
Those of a site or a clinical category agree far less. Rows with equal values of a measurement do agree, but no
more than rows with neighbouring values.
"""

import re
from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.tables.audit.identifiers import name_hint
from swarmsift.tables.audit.likeness import EVIDENCE, FEWEST_SUBJECTS, MANY_SUBJECTS, Variable, even_count

SOME_EVIDENCE = 2  # Enough where the features or the name say the same.
MOST_COMPARED = 8
_VISIT = {"end": r"[\W_]+[^\W_]+$|(?<=\d)[^\W\d]+\d*$", "start": r"^[^\W_]+[\W_]+"}


class Key(NamedTuple):
    """A way to tell subjects apart: each row's number, or -1."""

    columns: tuple[str, ...]
    codes: np.ndarray
    is_ordered: bool = False
    derivation: str = ""  # Empty if the codes are one column's own values.
    has_fractions: bool = False


class Finding(NamedTuple):
    key: Key
    is_certain: bool  # Else the data cannot tell subjects from categories.


def keys_of(name: str, values: pd.Series, ranks: np.ndarray) -> Iterator[Key]:
    """The column itself; filled in, if it names only a subject's first row; and without the visit, as in P001_V2."""
    present, distinct, is_number = np.count_nonzero(ranks >= 0), ranks.max() + 1, values.dtype.kind == "f"
    if distinct < present:
        yield Key((name,), ranks, is_number, has_fractions=is_number and bool((values.to_numpy() % 1 > 0).any()))
    elif present <= len(ranks) / 1.5 and ranks[0] >= 0:
        yield Key((name,), np.cumsum(ranks >= 0) - 1, derivation=" filled downwards")
    if not is_number and distinct > 0.9 * len(ranks):
        texts = values.cat.categories.astype("str")
        for side, part in _VISIT.items():
            if re.search(part, texts[0]):
                stems = pd.factorize(texts.str.replace(part, "", regex=True))[0]
                yield Key((name,), np.where(ranks >= 0, stems[ranks], -1), derivation=f" without its {side}")


class _Pairs:
    """Each row with its twin, the next row of the same value, and with a row of the following value."""

    def __init__(self, key: Key, rows: np.ndarray, target: Variable) -> None:
        codes = key.codes[rows]
        order = codes.argsort(kind="stable")[np.count_nonzero(codes < 0) :]
        codes = codes[order]
        tied = np.flatnonzero(codes[1:] == codes[:-1])
        self.key, self.sizes, self.rows, self.twins = key, np.bincount(codes), order[tied], order[tied + 1]
        self.neighbours = order[(tied + self.sizes[codes[tied]]) % max(len(order), 1)]
        self.evidence = 0.0
        if even_count(self.sizes) >= FEWEST_SUBJECTS:
            found, expected = np.divide(self.differences(target), target.chance())
            self.evidence = target.evidence(found, expected, len(tied))

    def differences(self, variable: Variable) -> tuple[float, float]:
        """How much twins differ, and how much they would if an equal value meant nothing of its own."""
        expected = variable.chance(np.r_[self.rows, self.twins])
        if self.key.is_ordered:
            expected = min(expected, variable.differences(self.rows, self.neighbours).mean())
        return variable.differences(self.rows, self.twins).mean(), expected

    def likeness(self, variable: Variable) -> float:
        """1 if twins never differ, and about 0 if they differ as other rows do."""
        found, expected = self.differences(variable)
        return 1 - found / expected if expected else 0.0


def find_subjects(
    keys: Iterable[Key], rows: np.ndarray, target: Variable, features: dict[str, Variable]
) -> Finding | None:
    """The key with the best evidence. `target` and `features` hold only the `rows`, which are in random order."""
    best = nlargest(MOST_COMPARED, (_Pairs(key, rows, target) for key in keys), key=lambda pairs: pairs.evidence)
    findings = [_judge(pairs, target, features) for pairs in best if pairs.evidence > SOME_EVIDENCE]
    # An age or a height is shared by a few subjects, but together such columns tell them apart.
    parts = [pairs.key for pairs in best if pairs.evidence > SOME_EVIDENCE + 1 and not pairs.key.derivation]
    if len(parts) > 1 and not any(findings):
        codes = np.unique(np.column_stack([key.codes for key in parts]), axis=0, return_inverse=True)[1]
        together = _Pairs(Key(tuple(key.columns[0] for key in parts), codes, True, " together"), rows, target)
        if len(together.rows) > len(rows) / 3 and _decides_alone(together, target, MANY_SUBJECTS):
            return Finding(together.key, True)
    return max(filter(None, findings), key=lambda finding: finding.is_certain, default=None)


def _judge(pairs: _Pairs, target: Variable, features: dict[str, Variable]) -> Finding | None:
    key, subjects, shared = pairs.key, even_count(pairs.sizes), pairs.likeness(target)
    alike = np.mean([pairs.likeness(each) for name, each in features.items() if name not in key.columns] or [0])
    is_clear, is_named = pairs.evidence > EVIDENCE, bool(name_hint(key.columns[0]))
    if key.has_fractions and shared < 0.9:  # A measurement, which can only stand in for a subject's number.
        return None
    both_agree = (is_clear and shared >= 0.5 and alike >= 0.4) or (shared >= 0.25 and alike >= 0.7)
    if subjects >= MANY_SUBJECTS:
        is_found = both_agree or (is_named and shared >= 0.5) or _decides_alone(pairs, target, MANY_SUBJECTS)
        return Finding(key, True) if is_found else None
    # A few subjects look like categories, but that a study gives each about as many rows, and nature does not.
    if subjects < 0.7 * np.count_nonzero(pairs.sizes) or pairs.evidence < (SOME_EVIDENCE if is_named else EVIDENCE - 1):
        return None
    if (is_named and (both_agree or shared >= 0.75)) or (both_agree and shared >= 0.95):
        return Finding(key, True)
    is_doubtful = both_agree and shared >= 0.5 and subjects > FEWEST_SUBJECTS + 1
    return Finding(key, False) if is_doubtful or (shared == 1 and _decides_alone(pairs, target, 7.1)) else None


def _decides_alone(pairs: _Pairs, target: Variable, fewest: float) -> bool:
    """Whether each of many values has its own label, which neighbouring values do not share."""
    found, expected = pairs.differences(target)
    is_many = even_count(pairs.sizes) >= max(fewest, np.count_nonzero(pairs.sizes > 1) / 3)
    return bool(is_many and pairs.evidence > EVIDENCE and found <= expected / 8 and expected >= 0.75 * target.chance())
