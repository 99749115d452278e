"""Feature columns that alone give the target away, as one that was recorded after the outcome does.

Rows are put in the order of a column. If neighbours then nearly always have the same target, the column predicts it.
A row is never compared with itself, so a column cannot score by having many values.
"""

import math
import re

import numpy as np
from scipy.special import gammaln

from swarmsift.tables.audit.identifiers import words_of
from swarmsift.tables.audit.likeness import CLEAR_Z, Variable
from swarmsift.tables.read.ranked import Ranked

# The share of the target's variation that a leak explains. With two even classes, 0.85 is about 96% correct.
TWO_CLASSES, MANY_CLASSES, QUANTITY = 0.85, 0.93, 0.95
FALSE_ALARMS = 0.002  # The chance that some column of a table without leaks is flagged.
SAMPLE_ROWS = 50_000
MAX_LEVELS = 20
FOLLOW_UP_TIME = "it looks like a follow-up time (see --duration and --horizon), known only once the outcome is"
_UNIT = r"(time|days|weeks?|months|years|duration)"
_FOLLOW_UP = (
    rf"time( in)?( {_UNIT})?|{_UNIT} ?(to|until) (last )?(event|death|recur|relapse|progress|fail|censor).*"
    rf"|.*follow ?up.*|(\w+ )*(fu|surv|survival|event|os|pfs|dfs|rfs) ?(in )?{_UNIT}( {_UNIT})?"
)
_LENGTH = rf"{_UNIT}|[a-z] ?time|{_UNIT} ?(to|until) .*|tenure|survival"


def find_leaks(
    ranks: dict[str, np.ndarray], categories: set[str], labels: np.ndarray, groups: np.ndarray
) -> dict[str, str]:
    """Each leaking column, with the reason. `ranks` order each column's values, with -1 for a gap."""
    # Shuffled, because a file may be sorted by its target.
    rows = np.random.default_rng(0).permutation(len(labels))[:SAMPLE_ROWS]
    target = _Target(labels[rows], groups[rows], math.log(max(len(ranks), 1) / FALSE_ALARMS))
    leaks = {}
    for name, column in ranks.items():
        column = column[rows]
        if target.is_predicted_by_gaps(column < 0):
            leaks[name] = "its gaps alone predict the target almost perfectly"
        elif target.is_predicted_by_values(column, name in categories):
            leaks[name] = "its values alone predict the target almost perfectly"
    return leaks


def follow_up_times(numbers: dict[str, Ranked], labels: np.ndarray) -> dict[str, str]:
    """Columns that seem to say when each row's event came or its follow-up ended."""
    rows = np.random.default_rng(0).permutation(len(labels))[:SAMPLE_ROWS]
    found, is_event = {}, labels[rows] == 1
    for name, values in numbers.items():
        times = values.take(rows)
        words = "" if name[-1].isdigit() else words_of(name)
        is_named = re.fullmatch(_FOLLOW_UP, words)
        may_be_named = re.fullmatch(_LENGTH, words)
        is_shaped = _is_cut_short(times, is_event)
        if not (is_named or may_be_named or is_shaped) or len(np.unique(times)) <= MAX_LEVELS:
            continue
        # A length of time may as well be an age or a loan's term. But an event cuts follow-up short.
        needed = 2.5 if may_be_named else CLEAR_Z
        if is_named or _shortening_z_score(times, is_event) > needed:
            found[name] = FOLLOW_UP_TIME
    return found


def _is_cut_short(times: np.ndarray, is_event: np.ndarray) -> bool:
    """Events come from the very start, and on through the study. The others are followed up to its end.

    A marker that is low in the positive class has a long upper tail in the others, and no such end.
    """
    # A column with a gap fails the first test, and one of proportions the second.
    if not (0 <= times.min() < times.max() / 40 and times.max() > 1 and 0.1 < is_event.mean() < 0.9):
        return False
    shares = times / times.max()
    early, late = np.quantile(shares[is_event], [0.5, 1])
    shortest, usual, longest = np.quantile(shares[~is_event], [0.1, 0.5, 0.9])
    if shortest > 0.85:  # All were followed for about equally long.
        return bool(early < 0.6 < late and len(np.unique(shares[~is_event])) < (~is_event).sum() / 2)
    is_uniform = np.abs(np.sort(shares) - np.linspace(0, 1, len(shares))).max() < max(0.06, len(shares) ** -0.5)
    has_end = usual > 0.35 and longest > 0.68
    return bool(has_end and early < usual / 3 and late > 0.55 and (shares == 0).mean() < 0.03 and not is_uniform)


def _shortening_z_score(times: np.ndarray, is_event: np.ndarray) -> float:
    """By how many standard errors the times of events rank below the others."""
    known = ~np.isnan(times)
    with np.errstate(invalid="ignore"):
        return -np.corrcoef(Variable(times[known], True).values, is_event[known])[0, 1] * np.sqrt(known.sum())


class _Target(Variable):
    def __init__(self, labels: np.ndarray, groups: np.ndarray, min_evidence: float) -> None:
        """Evidence is how unlikely a finding is by chance, as a negative logarithm."""
        super().__init__(labels, is_ordered=labels.dtype.kind == "f")
        self.groups, self.group_count, self.min_evidence = groups, len(np.unique(groups)), min_evidence
        explained = TWO_CLASSES if len(self.counts) == 2 else MANY_CLASSES
        self.max_unexplained = 1 - (QUANTITY if self.is_ordered else explained)
        self.max_loss = self.max_unexplained * self.expected_difference()

    def is_predicted_by_values(self, ranks: np.ndarray, is_category: bool) -> bool:
        order = ranks.argsort(kind="stable")
        differences = self.differences(order[1:], order[:-1])
        # Rows of one patient agree whatever the column is.
        compared = self.groups[order[1:]] != self.groups[order[:-1]]
        if is_category or ranks[order[-1]] < MAX_LEVELS:
            alike = compared & (ranks[order[1:]] == ranks[order[:-1]])
            rows = order[np.r_[alike, False] | np.r_[False, alike]]
            if alike.sum() >= max(compared.sum() / 2, 1) and self._explains(differences[alike], rows, 0):
                return True
        if is_category or not compared.any():
            return False
        # Even in a perfect order, each class has to end somewhere.
        borders = 0 if self.is_ordered else len(self.counts) - 1
        return self._explains(differences[compared], order, borders)

    def _explains(self, differences: np.ndarray, rows: np.ndarray, borders: int) -> bool:
        pairs, total = len(differences), differences.sum()
        loss = (total - borders) / pairs
        if loss > self.max_loss or loss >= self.max_unexplained * self.expected_difference(rows):
            return False
        # How many orders of these labels there are, against how many are this well sorted. Both are logarithms.
        orders = (gammaln(len(rows) + 1) - gammaln(np.bincount(self.codes[rows]) + 1).sum()) * pairs / len(rows)
        if self.is_ordered:
            by_closeness = pairs / 2 * math.log(self.expected_difference(rows) / loss) if loss else math.inf
            return min(orders - math.log(pairs), by_closeness) > self.min_evidence
        sorted_orders = _log_choose(pairs, total) + total * math.log(max(len(self.counts) - 1, 1))
        return orders - sorted_orders > self.min_evidence

    def is_predicted_by_gaps(self, gaps: np.ndarray) -> bool:
        """Whether the gaps mark one class, or the quantities on one side of some value."""
        if not gaps.any():
            return False
        sizes, hits = self.counts, np.bincount(self.codes[gaps], minlength=len(self.counts))
        if self.is_ordered:
            sizes, hits = sizes.cumsum()[:-1], hits.cumsum()[:-1]
        rows, count = float(len(gaps)), float(gaps.sum())
        spread = count * (rows - count) * sizes * (rows - sizes)
        explained = (hits * rows - sizes * count) ** 2 / np.maximum(spread, 1)
        best = explained.argmax()
        if explained[best] < TWO_CLASSES:
            return False
        size, hit = sizes[best], hits[best]
        evidence = _log_choose(rows, count) - _log_choose(size, hit) - _log_choose(rows - size, count - hit)
        # Repeated rows of a few patients are little evidence. A few large groups, such as sites, are no such repeats.
        independent = max(self.group_count / rows, 1 / 5)
        return evidence * independent - math.log(2 * min(len(sizes), 10)) > self.min_evidence


def _log_choose(count: float, chosen: float) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
