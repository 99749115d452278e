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
from swarmsift.tables.audit.likeness import CLEAR_Z, FAIR_Z, WEAK_Z, Sample, Variable, effective_count
from swarmsift.tables.read.ranked import Ranked

WEEKDAYS = 7  # Up to this many values that fix the target are more likely a leak, and are flagged as one.
MIN_SUBJECTS, MANY_SUBJECTS = 5, 20
MAX_COMPARED = 8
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


def keys_of(name: str, values: Ranked, ranks: np.ndarray) -> Iterator[Key]:
    """The column itself; filled in, if it names only a subject's first row; and without the visit, as in P001_V2."""
    present, distinct = np.count_nonzero(ranks >= 0), ranks.max() + 1
    if distinct < present:
        yield Key((name,), ranks, is_ordered=not values.is_text, has_fractions=values.has_fractions)
    elif present <= len(ranks) / 1.5 and ranks[0] >= 0:
        yield Key((name,), np.cumsum(ranks >= 0) - 1, derivation=" filled downwards")
    if values.is_text and distinct > 0.9 * len(ranks):
        for side, part in _VISIT.items():
            if re.search(part, values.distinct[0]):
                stems = pd.factorize(pd.Index(values.distinct, "str").str.replace(part, "", regex=True))[0]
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
        self.z_score = 0.0
        if effective_count(self.sizes) >= MIN_SUBJECTS and len(target.counts) > 1:
            found, expected = np.divide(self.differences(target), target.expected_difference())
            self.z_score = target.z_score(found, expected, len(tied))

    def differences(self, variable: Variable) -> tuple[float, float]:
        """How much twins differ, and how much they would if an equal value meant nothing of its own."""
        expected = variable.expected_difference(np.r_[self.rows, self.twins])
        if self.key.is_ordered:
            expected = min(expected, variable.differences(self.rows, self.neighbours).mean())
        return variable.differences(self.rows, self.twins).mean(), expected

    def likeness(self, variable: Variable) -> float:
        """1 if twins never differ, and about 0 if they differ as other rows do."""
        found, expected = self.differences(variable)
        return 1 - found / expected if expected else 0.0


def find_subjects(keys: Iterable[Key], sample: Sample) -> Finding | None:
    """The key with the best evidence."""
    tried = (_Pairs(key, sample.rows, sample.target) for key in keys)
    best = nlargest(MAX_COMPARED, tried, key=lambda pairs: pairs.z_score)
    findings = [_judge_key(pairs, sample) for pairs in best if pairs.z_score > WEAK_Z]
    if not any(findings):
        return _find_together([pairs for pairs in best if pairs.z_score > 1 and not pairs.key.derivation], sample)
    return max(filter(None, findings), key=lambda finding: finding.is_certain)


def _find_together(parts: list[_Pairs], sample: Sample) -> Finding | None:
    """An age or a height is shared by a few subjects, but together such columns tell them apart."""
    if len(parts) < 2:
        return None
    together, keys = parts[0], [parts[0].key]
    for part in parts[1:]:
        pairs = _Pairs(_combined_key([together.key, part.key], sample.rows), sample.rows, sample.target)
        if pairs.z_score > together.z_score:
            together, keys = pairs, [*keys, part.key]
    if len(keys) == 1 or len(together.rows) < len(sample.rows) / 3 or together.z_score < CLEAR_Z:
        return None
    return _judge_key(_Pairs(_combined_key(keys, slice(None)), sample.rows, sample.target), sample)


def _combined_key(keys: list[Key], rows: np.ndarray | slice) -> Key:
    """A number for each combination of the keys, in their order. Only these rows get one."""
    joined = keys[0].codes[rows]
    codes = np.full(len(keys[0].codes), -1)
    for key in keys[1:]:
        joined = pd.factorize(joined * np.int64(len(codes) + 1) + key.codes[rows], sort=True)[0]
    codes[rows] = joined
    columns = tuple(name for key in keys for name in key.columns)
    return Key(columns, codes, True, " together", any(key.has_fractions for key in keys))


def _judge_key(pairs: _Pairs, sample: Sample) -> Finding | None:
    """The table of these thresholds is in docs/tables.md, and benchmarks/subjects.py measures what they cost."""
    key, target, sizes = pairs.key, sample.target, pairs.sizes[pairs.sizes > 0]
    subjects, target_likeness, repeats = effective_count(sizes), pairs.likeness(target), sizes[sizes > 1]
    most_repeat, is_named = repeats.sum() >= 0.6 * sizes.sum(), bool(name_hint(key.columns[0]))
    # A column of fractions is a measurement, unless each subject has one of its own.
    if target_likeness < 0.25 or (key.has_fractions and not (target_likeness >= 0.9 and most_repeat)):
        return None
    others = [each for name, each in sample.features.items() if name not in key.columns and each.expected_difference()]
    feature_likeness = float(np.mean([pairs.likeness(each) for each in others] or [0]))
    rows = np.flatnonzero(key.codes[sample.rows] >= 0)
    # Where the other features cannot tell the target, a model could only learn it by heart.
    predicted = sample.cross_validated_correlation(key.codes[sample.rows[rows]], rows, key.columns)
    if predicted > 0.25 and not is_named and key.is_ordered and _is_measurement(key.codes[sample.rows], others):
        return None
    # Any useful features sort rows into such sets.
    if predicted > 0.25 and len(key.columns) > 1 and target_likeness < 0.9:
        return None
    agrees_in_target = target_likeness >= 0.5
    is_alike = feature_likeness >= 0.7 or (pairs.z_score > CLEAR_Z and agrees_in_target and feature_likeness >= 0.4)
    if subjects >= MANY_SUBJECTS and (is_alike or (is_named and agrees_in_target) or _fixes_target(pairs, target)):
        return Finding(key, is_certain=True)

    # Other subjects look like categories, except that a study gives each about as many rows, and nature does not.
    if subjects < 0.7 * len(repeats) or not most_repeat:
        return None
    is_clear = is_alike and pairs.z_score > FAIR_Z
    if (is_clear and target_likeness >= 0.95) or (is_named and (is_alike or target_likeness >= 0.75)):
        return Finding(key, is_certain=True)
    if subjects <= MIN_SUBJECTS + 1:
        return None
    by_chance = 4 / np.sqrt(len(pairs.rows) * np.clip(len(others), 1, 10))
    if target_likeness >= 0.45 and feature_likeness >= max(0.2, by_chance) and predicted < 0.5:
        return Finding(key, is_certain=len(sizes) >= MANY_SUBJECTS and feature_likeness >= 0.35)
    is_fixed = subjects > max(WEEKDAYS, 0.7 * len(sizes)) and _fixes_target(pairs, target, MIN_SUBJECTS)
    is_possible = (is_fixed and target_likeness == 1) or (is_clear and agrees_in_target)
    return Finding(key, is_certain=False) if is_possible else None


def _is_measurement(ranks: np.ndarray, features: list[Variable]) -> bool:
    """Whether the other quantities rise and fall with these, as a car's do with the size of its engine."""
    shared = [np.corrcoef(ranks, each.values)[0, 1] ** 2 for each in features if each.is_ordered]
    return len(shared) > 2 and bool(np.mean(shared) > 0.3)


def _fixes_target(pairs: _Pairs, target: Variable, fewest: int = MANY_SUBJECTS) -> bool:
    """Whether each value has a label of its own, which neighbouring values do not share."""
    found, expected = pairs.differences(target)
    if pairs.z_score <= CLEAR_Z or effective_count(pairs.sizes) < max(fewest, np.count_nonzero(pairs.sizes > 1) / 3):
        return False
    return found <= expected / 8 and expected >= 0.75 * target.expected_difference()
