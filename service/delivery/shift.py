"""How a new table relates to the one that a model was trained on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.stats import fisher_exact, ks_2samp

from swarmsift.study.tested_rows import FEW_SUBJECTS
from swarmsift.tables.audit.copies import find_copies, row_hashes
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.new_rows import NO_KEY, identifier_keys

# A shift is named when it is both beyond chance and large enough to matter.
SIGNIFICANCE_LEVEL = 0.001
GAP_SHARE, OUTSIDE_SHARE, DISTRIBUTION_GAP = 0.1, 0.05, 0.25


def seen_before(training: Dataset, new: pd.DataFrame, new_keys: dict[str, np.ndarray]) -> tuple[int, dict[str, int]]:
    """How many new rows copy a training row; and, by identifier column, how many have a training row's value."""

    def columns() -> Iterator[np.ndarray]:
        return (np.concatenate([training.features[name], column]) for name, column in new.items())

    old_rows = len(training.features)
    hashes = row_hashes(columns(), old_rows + len(new))
    old_copies, new_copies = np.split(find_copies(hashes, columns()), [old_rows])
    copies, shared = _is_in(new_copies, old_copies[old_copies >= 0]), {}
    old_keys = identifier_keys(training.identifiers[list(new_keys)], training.schema, training.schema.decimal)
    for name, keys in new_keys.items():
        is_shared = _is_in(keys, old_keys[name]) & (keys != NO_KEY)
        if is_shared.any():
            shared[name] = int(is_shared.sum())
            # Coarse columns match by coincidence, but not together with an identifier.
            copies |= is_shared & _is_in(hashes[old_rows:] + keys, hashes[:old_rows] + old_keys[name])
    return int(copies.sum()), shared


def _is_in(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    return pd.Index(keys).isin(others)  # NumPy would sort both.


class Shift(NamedTuple):
    """What has changed in a column."""

    detailed: str
    for_sharing: str  # Without the least and the greatest value, which are some row's, and without a rare category.


def find_shifts(training: pd.DataFrame, new: pd.DataFrame) -> dict[str, Shift]:
    shifts = {}
    for name, column in training.items():
        if changes := _changes(column, new[name]):
            detailed, for_sharing = zip(*changes, strict=True)
            shifts[name] = Shift("; ".join(detailed), "; ".join(for_sharing))
    return shifts


def _changes(old: pd.Series, new: pd.Series) -> list[Shift]:
    changes = []
    if _shares_differ(old.isna(), new.isna(), GAP_SHARE):
        text = f"{new.isna().mean():.0%} are gaps, against {old.isna().mean():.0%} in training"
        changes.append(Shift(text, text))
    old, new = old.dropna(), new.dropna()
    if old.empty or new.empty:
        return changes
    change = _change_in_numbers(old, new) if is_numeric_dtype(old) else _change_in_categories(old, new)
    return [*changes, change] if change else changes


def _change_in_categories(old: pd.Series, new: pd.Series) -> Shift | None:
    gaps = new.value_counts(normalize=True).sub(old.value_counts(normalize=True), fill_value=0)
    value = gaps.abs().idxmax()
    then, now = old == value, new == value
    if not _shares_differ(then, now, DISTRIBUTION_GAP):
        return None
    text = f"{now.mean():.0%} are {value!r}, against {then.mean():.0%} in training"
    return Shift(text, text if then.sum() + now.sum() >= FEW_SUBJECTS else "its categories have other shares")


def _change_in_numbers(old: pd.Series, new: pd.Series) -> Shift | None:
    outside = ~new.between(old.min(), old.max())
    if _shares_differ(pd.Series(False, old.index), outside, OUTSIDE_SHARE):
        text = f"{outside.mean():.0%} lie outside the training range"
        return Shift(f"{text}, {old.min():.4g} to {old.max():.4g} (now {new.min():.4g} to {new.max():.4g})", text)
    if not _distributions_differ(old, new):
        return None
    text = f"the mean is {new.mean():.4g} (SD {new.std():.3g}), against {old.mean():.4g} ({old.std():.3g}) in training"
    return Shift(text, text if len(new) >= FEW_SUBJECTS else "its values lie elsewhere than in training")


def _distributions_differ(old: pd.Series, new: pd.Series) -> bool:
    test = ks_2samp(old, new, method="asymp")
    return test.pvalue < SIGNIFICANCE_LEVEL and test.statistic > DISTRIBUTION_GAP


def _shares_differ(old: pd.Series, new: pd.Series, by: float) -> bool:
    counts = [[marks.sum(), (~marks).sum()] for marks in (old, new)]
    return abs(new.mean() - old.mean()) >= by and fisher_exact(counts).pvalue < SIGNIFICANCE_LEVEL
