"""How much rows differ in one column."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

CLEAR_Z = 4.5  # In standard errors: beyond what any of thousands of columns reaches by chance.
FAIR_Z = 3.25  # Enough where other signs agree.
WEAK_Z = 2  # Enough where the features leave no doubt.
MAX_FITTED, MAX_LEVELS, FOLDS = 5000, 10, 5


class Variable:
    """A column's categories, or the ranks of its quantities, in which an outlier weighs no more than any other row."""

    def __init__(self, values: np.ndarray, is_ordered: bool, gaps: np.ndarray | None = None) -> None:
        _, self.codes, self.counts = np.unique(values, return_inverse=True, return_counts=True)
        self.is_ordered = is_ordered
        self.values = (self.counts.cumsum() - self.counts / 2)[self.codes] if is_ordered else self.codes
        if is_ordered and gaps is not None and not gaps.all():
            self.values[gaps] = self.values[~gaps].mean()

    def differences(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        steps = self.values[rows] - self.values[others]
        return steps**2 if self.is_ordered else steps != 0

    def expected_difference(self, rows: np.ndarray | slice = slice(None)) -> float:
        """The mean difference between two of these rows, drawn at random."""
        if self.is_ordered:
            return 2 * self.values[rows].var()
        counts = np.bincount(self.codes[rows])
        return 1 - ((counts / counts.sum()) ** 2).sum()

    def encoded(self, rows: np.ndarray) -> np.ndarray:
        """Centred columns for a linear model: the ranks, or one for each of the commonest categories."""
        commonest = np.argsort(-self.counts, kind="stable")[:MAX_LEVELS]
        columns = self.values[rows, None] if self.is_ordered else self.codes[rows, None] == commonest
        return (columns - columns.mean(axis=0)) / (np.sqrt(columns.var(axis=0).sum()) or 1)

    def z_score(self, found: float, expected: float, pairs: int) -> float:
        """By how many standard errors some pairs differ less than expected, in shares of `expected_difference`."""
        # Most pairs agree if a class is rare.
        variance = 1 if self.is_ordered else max(1 / self.expected_difference() - 1, 1)
        return (expected - found) * np.sqrt(pairs / (variance * expected)) if expected else 0.0


class Sample(NamedTuple):
    """Some rows of a table in random order, with their target and features."""

    rows: np.ndarray
    target: Variable
    features: dict[str, Variable]

    def cross_validated_correlation(self, groups: np.ndarray, rows: np.ndarray, without: Collection[str] = ()) -> float:
        """How well ridge regression predicts the target of groups that it has not seen, as a correlation."""
        rows, folds = rows[:MAX_FITTED], np.unique(groups[:MAX_FITTED], return_inverse=True)[1] % FOLDS
        columns = [each.encoded(rows) for name, each in self.features.items() if name not in without]
        features, target = np.column_stack([np.ones(len(rows)), *columns]), self.target.encoded(rows)
        penalty, predicted = len(rows) / 10 * np.eye(features.shape[1]), np.zeros_like(target)
        for fold in range(FOLDS):
            seen, known = features[folds != fold], target[folds != fold]
            coefficients = np.linalg.solve(seen.T @ seen + penalty, seen.T @ known)
            predicted[folds == fold] = features[folds == fold] @ coefficients
        return float(np.vdot(predicted, target) / (np.linalg.norm(predicted) * np.linalg.norm(target) or 1))


def effective_count(sizes: np.ndarray) -> float:
    """How many sets have several rows. A few large ones among many small ones count as few."""
    sizes = sizes[sizes > 1]
    return sizes.sum() ** 2 / max((sizes**2).sum(), 1)
