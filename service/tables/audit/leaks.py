"""Feature columns that alone give the target away, as one that was recorded after the outcome does.

Rows are put in the order of a column. If neighbours then nearly always have the same target, the column predicts it.
A row is never compared with itself, so a column cannot score by having many values.
"""

import math

import numpy as np
from scipy.special import gammaln

from swarmsift.tables.schema import TargetKind

# The share of the target's variation that a leak explains. With two even classes, 0.85 is about 96% correct.
TWO_CLASSES, MANY_CLASSES, QUANTITY = 0.85, 0.93, 0.95
FALSE_ALARMS = 0.002  # The chance that some column of a table without leaks is flagged.
MAX_ROWS = 50_000
FEW_VALUES = 20


def find_leaks(
    ranks: dict[str, np.ndarray], categories: set[str], labels: np.ndarray, groups: np.ndarray, task: TargetKind
) -> dict[str, str]:
    """Each leaking column, with the reason. `ranks` order each column's values, with -1 for a gap."""
    # Shuffled, because a file may be sorted by its target.
    rows = np.random.default_rng(0).permutation(len(labels))[:MAX_ROWS]
    target = _Target(labels[rows], groups[rows], task, math.log(max(len(ranks), 1) / FALSE_ALARMS))
    leaks = {}
    for name, column in ranks.items():
        column = column[rows]
        if target.follows_gaps(column < 0):
            leaks[name] = "its gaps alone predict the target almost perfectly"
        elif target.follows_values(column, name in categories):
            leaks[name] = "its values alone predict the target almost perfectly"
    return leaks


def comparable(labels: np.ndarray, task: TargetKind) -> np.ndarray:
    """Class numbers, or a quantity's ranks, in which one outlier weighs no more than any other row."""
    if task == "classification":
        return labels
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[codes]


def differences(labels: np.ndarray, task: TargetKind) -> np.ndarray:
    """How much each of the `comparable` labels differs from the next."""
    steps = labels[1:] - labels[:-1]
    return steps**2 if task == "regression" else steps != 0


class _Target:
    def __init__(self, labels: np.ndarray, groups: np.ndarray, task: TargetKind, needed: float) -> None:
        """`needed` is how unlikely a finding must be by chance, as a negative logarithm."""
        self.labels, self.groups, self.task, self.needed = comparable(labels, task), groups, task, needed
        self.codes = np.unique(labels, return_inverse=True)[1]
        self.counts = np.bincount(self.codes)
        self.bar = QUANTITY if task == "regression" else TWO_CLASSES if len(self.counts) == 2 else MANY_CLASSES
        self.chance = self._chance(slice(None))
        self.group_count = len(np.unique(groups))

    def follows_values(self, ranks: np.ndarray, is_category: bool) -> bool:
        order = ranks.argsort(kind="stable")
        steps = differences(self.labels[order], self.task)
        # Rows of one patient agree whatever the column is.
        compared = self.groups[order[1:]] != self.groups[order[:-1]]
        if is_category or ranks[order[-1]] < FEW_VALUES:
            alike = compared & (ranks[order[1:]] == ranks[order[:-1]])
            rows = order[np.r_[alike, False] | np.r_[False, alike]]
            if alike.sum() >= max(compared.sum() / 2, 1) and self._explains(steps[alike], rows, 0):
                return True
        if is_category or not compared.any():
            return False
        # Even in a perfect order, each class has to end somewhere.
        borders = len(self.counts) - 1 if self.task == "classification" else 0
        return self._explains(steps[compared], order, borders)

    def _explains(self, steps: np.ndarray, rows: np.ndarray, borders: int) -> bool:
        pairs, total = len(steps), steps.sum()
        loss = (total - borders) / pairs
        if loss > (1 - self.bar) * self.chance or loss >= (1 - self.bar) * (chance := self._chance(rows)):
            return False
        counts = np.bincount(self.codes[rows])
        # How many orders of these labels there are, against how many are this tidy.
        evidence = (gammaln(len(rows) + 1) - gammaln(counts + 1).sum()) * pairs / len(rows)
        if self.task == "regression":
            by_closeness = pairs / 2 * math.log(chance / loss) if loss else math.inf
            return min(evidence - math.log(pairs), by_closeness) > self.needed
        return evidence - _log_choose(pairs, total) - total * math.log(max(len(self.counts) - 1, 1)) > self.needed

    def _chance(self, rows: np.ndarray | slice) -> float:
        """The mean difference between two of these rows."""
        if self.task == "regression":
            return 2 * self.labels[rows].var()
        counts = np.bincount(self.codes[rows])
        return 1 - ((counts / counts.sum()) ** 2).sum()

    def follows_gaps(self, gaps: np.ndarray) -> bool:
        """Whether the gaps mark one class, or the quantities on one side of some value."""
        if not gaps.any():
            return False
        sizes, hits = self.counts, np.bincount(self.codes[gaps], minlength=len(self.counts))
        if self.task == "regression":
            sizes, hits = sizes.cumsum()[:-1], hits.cumsum()[:-1]
        rows, count = float(len(gaps)), float(gaps.sum())
        spread = count * (rows - count) * sizes * (rows - sizes)
        explained = (hits * rows - sizes * count) ** 2 / np.maximum(spread, 1)
        if explained[best := explained.argmax()] < TWO_CLASSES:
            return False
        size, hit = sizes[best], hits[best]
        evidence = _log_choose(rows, count) - _log_choose(size, hit) - _log_choose(rows - size, count - hit)
        # Repeated rows of a few patients are little evidence. A few large groups, such as sites, are no such repeats.
        independent = max(self.group_count / rows, 1 / 5)
        return evidence * independent - math.log(2 * min(len(sizes), 10)) > self.needed


def _log_choose(count: float, chosen: float) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
