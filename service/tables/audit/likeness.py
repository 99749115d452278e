"""How much rows differ in one column."""

from typing import NamedTuple

import numpy as np

EVIDENCE = 4.5  # In standard errors: beyond what any of thousands of columns reaches by chance.
FAIR_EVIDENCE = 3.25  # Enough where other signs agree.
FEWEST_SUBJECTS, MANY_SUBJECTS = 5, 20


class Variable:
    """A column's categories, or the ranks of its quantities, in which an outlier weighs no more than any other row."""

    def __init__(self, values: np.ndarray, is_ordered: bool) -> None:
        _, self.codes, self.counts = np.unique(values, return_inverse=True, return_counts=True)
        self.is_ordered = is_ordered
        self.values = (self.counts.cumsum() - self.counts / 2)[self.codes] if is_ordered else self.codes

    def differences(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        steps = self.values[rows] - self.values[others]
        return steps**2 if self.is_ordered else steps != 0

    def chance(self, rows: np.ndarray | slice = slice(None)) -> float:
        """The mean difference between two of these rows, drawn at random."""
        if self.is_ordered:
            return 2 * self.values[rows].var()
        counts = np.bincount(self.codes[rows])
        return 1 - ((counts / counts.sum()) ** 2).sum()

    def evidence(self, found: float, expected: float, pairs: int) -> float:
        """By how many standard errors some pairs differ less than expected. Both are shares of `chance`."""
        variance = 1 if self.is_ordered else max(1 / self.chance() - 1, 1)  # Most pairs agree if a class is rare.
        return (expected - found) * np.sqrt(pairs / (variance * expected)) if expected else 0.0


class Sample(NamedTuple):
    """Some rows of a table in random order, with their target and features."""

    rows: np.ndarray
    target: Variable
    features: dict[str, Variable]


def even_count(sizes: np.ndarray) -> float:
    """How many sets have several rows. A few large ones among many small ones count as few."""
    sizes = sizes[sizes > 1]
    return sizes.sum() ** 2 / max((sizes**2).sum(), 1)
