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
from swarmsift.tables.audit.likeness import (
    EVIDENCE,
    FAIR_EVIDENCE,
    FEWEST_SUBJECTS,
    MANY_SUBJECTS,
    Sample,
    Variable,
    even_count,
)

SOME_EVIDENCE = 2  # Enough to look at a key's features and name.
WEEKDAYS = 7  # Up to this many values that fix the target are more likely a leak, and are flagged as one.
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
        if even_count(self.sizes) >= FEWEST_SUBJECTS and len(target.counts) > 1:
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


def find_subjects(keys: Iterable[Key], sample: Sample) -> Finding | None:
    """The key with the best evidence."""
    rows, target, features = sample
    best = nlargest(MOST_COMPARED, (_Pairs(key, rows, target) for key in keys), key=lambda pairs: pairs.evidence)
    findings = [_judge(pairs, target, features) for pairs in best if pairs.evidence > SOME_EVIDENCE]
    # An age or a height is shared by a few subjects, but together such columns tell them apart.
    parts = [pairs.key for pairs in best if pairs.evidence > FAIR_EVIDENCE and not pairs.key.derivation]
    if len(parts) > 1 and not any(findings):
        codes = np.unique(np.column_stack([key.codes for key in parts]), axis=0, return_inverse=True)[1]
        together = _Pairs(Key(tuple(key.columns[0] for key in parts), codes, True, " together"), rows, target)
        if len(together.rows) > len(rows) / 3 and _fixes_target(together, target):
            return Finding(together.key, True)
    return max(filter(None, findings), key=lambda finding: finding.is_certain, default=None)


def _judge(pairs: _Pairs, target: Variable, features: dict[str, Variable]) -> Finding | None:
    """The table of these bars is in docs/tables.md, and benchmarks/subjects.py measures what they cost."""
    key, subjects, in_target = pairs.key, even_count(pairs.sizes), pairs.likeness(target)
    if key.has_fractions and in_target < 0.9:  # A measurement, which can only stand in for a subject's number.
        return None
    in_features = np.mean([pairs.likeness(each) for name, each in features.items() if name not in key.columns] or [0])
    is_named = bool(name_hint(key.columns[0]))
    both_alike = pairs.evidence > EVIDENCE and in_target >= 0.5 and in_features >= 0.4
    features_alike = in_target >= 0.25 and in_features >= 0.7
    if subjects >= MANY_SUBJECTS:
        is_found = both_alike or features_alike or (is_named and in_target >= 0.5) or _fixes_target(pairs, target)
        return Finding(key, is_certain=True) if is_found else None

    # A few subjects look like categories, except that a study gives each about as many rows, and nature does not.
    is_even = subjects >= 0.7 * np.count_nonzero(pairs.sizes)
    if not is_even or (not is_named and pairs.evidence < FAIR_EVIDENCE):
        return None
    is_alike = both_alike or features_alike
    if (is_alike and in_target >= 0.95) or (is_named and (is_alike or in_target >= 0.75)):
        return Finding(key, is_certain=True)
    is_doubtful = is_alike and in_target >= 0.5 and subjects > FEWEST_SUBJECTS + 1
    if is_doubtful or (in_target == 1 and subjects > WEEKDAYS and _fixes_target(pairs, target, FEWEST_SUBJECTS)):
        return Finding(key, is_certain=False)
    return None


def _fixes_target(pairs: _Pairs, target: Variable, fewest: int = MANY_SUBJECTS) -> bool:
    """Whether each value has a label of its own, which neighbouring values do not share."""
    found, expected = pairs.differences(target)
    if pairs.evidence <= EVIDENCE or even_count(pairs.sizes) < max(fewest, np.count_nonzero(pairs.sizes > 1) / 3):
        return False
    return found <= expected / 8 and expected >= 0.75 * target.chance()
