"""AdaBoost (SAMME) on decision stumps, following scikit-learn step by step.

Each column is sorted once per fold. The best Gini split always lies between two runs of different
classes (Fayyad and Irani, 1992), so only those cuts are listed, and each round is a prefix sum of
the weights and a look at each cut. Where scikit-learn breaks a tie between columns at random, the
first column wins here.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.trainables.kernels import samme
from swarmsift.trainables.kernels.compiling import entry, inner
from swarmsift.trainables.kernels.lanes import LANES, highest, load, multiply_add, spread, store

# scikit-learn's trees do not cut between values closer than this.
MIN_GAP = np.float32(1e-7)
# Keeps a side's weight above zero when rounding has left it none.
TINY = 1e-100
FIXED_POINT = 2.0**61  # Weights that add up to 1, as whole numbers.
ROUNDING = 1e-12
# The rows of the working space. From `ON_LEFT` on, there is one for each class.
SUMS, TOTALS, IMPURITIES, ON_LEFT = range(4)


class Cuts(NamedTuple):
    """The cuts worth trying in each column f: entries `start[f]` to `start[f + 1]`."""

    order: np.ndarray  # Samples by class, then by value, for each column.
    class_start: np.ndarray  # Where each class begins in a row of `order`.
    start: np.ndarray
    left_counts: np.ndarray  # For each class and cut, how many of its samples go left.
    thresholds: np.ndarray


def find_cuts(train: np.ndarray, labels: np.ndarray, n_classes: int) -> Cuts:
    class_start = np.concatenate([[0], np.bincount(labels, minlength=n_classes).cumsum()])
    index_type = np.uint16 if len(labels) < 2**16 else np.uint32
    order = np.empty(train.shape, index_type)
    left_counts, thresholds = [], []
    counts, cuts = np.empty((len(labels), n_classes), index_type), np.empty(len(labels))
    for column, values in enumerate(train):
        ascending, seen = np.argsort(values, kind="stable"), np.zeros(n_classes, index_type)
        found = _cut_column(values, ascending, labels, class_start, seen, order[column], counts, cuts)
        left_counts.append(counts[:found].copy())
        thresholds.append(cuts[:found].copy())
    start = np.concatenate([[0], np.cumsum([len(cuts) for cuts in thresholds])])
    counts = np.ascontiguousarray(np.concatenate(left_counts).T)
    return Cuts(order, class_start, start, counts, np.concatenate(thresholds))


@entry
def _cut_column(
    values: np.ndarray,
    ascending: np.ndarray,
    labels: np.ndarray,
    class_start: np.ndarray,
    seen: np.ndarray,
    order: np.ndarray,
    left_counts: np.ndarray,
    thresholds: np.ndarray,
) -> int:
    """Fill the last four arrays for one column, and return the number of its cuts."""
    count, n_classes = len(values), len(class_start) - 1
    mixed, n_cuts, begin, previous_class = -1, 0, 0, -1
    while begin < count:
        end, run_class = begin + 1, labels[ascending[begin]]
        while end < count and values[ascending[end]] <= values[ascending[end - 1]] + MIN_GAP:
            run_class = run_class if labels[ascending[end]] == run_class else mixed
            end += 1
        if begin > 0 and (run_class == mixed or run_class != previous_class):
            thresholds[n_cuts] = values[ascending[begin - 1]] / 2.0 + values[ascending[begin]] / 2.0
            for label in range(n_classes):
                left_counts[n_cuts, label] = seen[label]
            n_cuts += 1
        for sample in ascending[begin:end]:
            label = labels[sample]
            order[class_start[label] + seen[label]] = sample
            seen[label] += 1
        begin, previous_class = end, run_class
    return n_cuts


@inner
def _accumulate(weights: np.ndarray, samples: np.ndarray, sums: np.ndarray) -> None:
    """sums[k] is the weight of the first k samples. Adding in pairs halves the chain of dependent adds."""
    total, count = 0.0, np.uint64(len(samples))
    one, two = np.uint64(1), np.uint64(2)
    for pair in range(count // two):
        k = np.uint64(pair) * two
        first, second = weights[samples[k]], weights[samples[k + one]]
        sums[k + one] = total + first
        total += first + second
        sums[k + two] = total
    if count % two:
        sums[count] = total + weights[samples[count - one]]


@inner
def _lowest_impurity(cuts: Cuts, column: int, weights: np.ndarray, work: np.ndarray) -> float:
    """Fill `work[IMPURITIES]` for each of the column's cuts, and return the lowest.

    The figure is half the weighted Gini impurity: on each side, sum(w_a * w_b for classes a < b) / w.
    """
    begin, count = cuts.start[column], cuts.start[column + 1] - cuts.start[column]
    n_classes, sums, impurities = len(cuts.class_start) - 1, work[SUMS], work[IMPURITIES]
    for label in range(n_classes):
        samples = cuts.order[column, cuts.class_start[label] : cuts.class_start[label + 1]]
        _accumulate(weights, samples, sums)
        on_left, left_counts = work[ON_LEFT + label], cuts.left_counts[label, begin : begin + count]
        for cut in range(count):
            on_left[cut] = sums[left_counts[cut]]
        work[TOTALS, label] = sums[len(samples)]
    for cut in range(0, count, LANES):
        left = load(work[ON_LEFT], cut)
        right = spread(work[TOTALS, 0]) - left + TINY
        left_pairs = right_pairs = spread(0.0)
        for label in range(1, n_classes):
            this_left = load(work[ON_LEFT + label], cut)
            this_right = spread(work[TOTALS, label]) - this_left
            left_pairs, left = multiply_add(left, this_left, left_pairs), left + this_left
            right_pairs, right = multiply_add(right, this_right, right_pairs), right + this_right
        store(impurities, cut, (left_pairs * right + right_pairs * left) / (left * right))
    store(impurities, count, spread(np.inf))
    purest = spread(-np.inf)
    for cut in range(0, count, LANES):
        purest = max(purest, load(impurities, cut) * -1.0)
    return -highest(purest)


@inner
def _best_cut(
    cuts: Cuts, columns: np.ndarray, weights: np.ndarray, floors: np.ndarray, work: np.ndarray
) -> tuple[int, float]:
    """The best stump's column and threshold. `floors` holds lower bounds on the columns' impurities."""
    favourite, lowest = 0, np.inf
    for k in range(len(columns)):
        if floors[k] < lowest:
            favourite, lowest = k, floors[k]
    best, best_impurity, threshold = 0, np.inf, np.inf
    for turn in range(-1, len(columns)):
        k = favourite if turn < 0 else turn
        if turn == favourite or floors[k] == np.inf or floors[k] > best_impurity + ROUNDING:
            continue
        floors[k] = _lowest_impurity(cuts, columns[k], weights, work)
        if floors[k] < best_impurity or (floors[k] == best_impurity and k < best):
            best, best_impurity, cut = k, floors[k], 0
            while work[IMPURITIES, cut] > best_impurity:
                cut += 1
            threshold = cuts.thresholds[cuts.start[columns[k]] + cut]
    return columns[best], threshold


@inner
def _side_classes(
    values: np.ndarray, threshold: float, labels: np.ndarray, n_classes: int, weights: np.ndarray
) -> tuple[int, int]:
    """The heaviest class on each side."""
    left_class = right_class = 0
    left_best = right_best = -1
    for label in range(n_classes):
        left = right = 0
        for t in range(len(values)):
            weight = np.int64(weights[t] * FIXED_POINT) * (labels[t] == label)
            left += weight if values[t] <= threshold else 0
            right += 0 if values[t] <= threshold else weight
        if left > left_best:
            left_class, left_best = label, left
        if right > right_best:
            right_class, right_best = label, right
    return left_class, right_class


@entry
def _boost(
    train: np.ndarray,
    labels: np.ndarray,
    cuts: Cuts,
    columns: np.ndarray,
    learning_rate: float,
    weights: np.ndarray,
    work: np.ndarray,
    stumps: np.ndarray,
) -> int:
    n_classes = len(cuts.class_start) - 1
    wrong, floors = np.empty(len(labels)), np.empty(len(columns))
    for k in range(len(columns)):
        floors[k] = 0.0 if cuts.start[columns[k]] < cuts.start[columns[k] + 1] else np.inf
    for done in range(len(stumps)):
        column, threshold = _best_cut(cuts, columns, weights, floors, work)
        values = train[column]
        left_class, right_class = _side_classes(values, threshold, labels, n_classes, weights)
        for t in range(len(labels)):
            wrong[t] = labels[t] != (left_class if values[t] <= threshold else right_class)
        say, shrinkage = samme.reweigh(weights, wrong, n_classes, learning_rate)
        if say == 0:
            return done
        stump = stumps[done]
        stump[0], stump[1], stump[2], stump[3], stump[4] = column, threshold, left_class, right_class, say
        if shrinkage == 0:
            return done + 1
        # No weight fell by more than this, so no impurity did: most columns need no look next round.
        for k in range(len(columns)):
            floors[k] *= shrinkage
    return len(stumps)


def fit(
    train: np.ndarray,
    labels: np.ndarray,
    cuts: Cuts,
    columns: np.ndarray,
    rounds: int,
    learning_rate: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """A row for each stump: column, threshold, left class, right class, say. No rows if none beats chance."""
    weights = samme.first_weights(len(labels), weights)
    work, stumps = np.zeros((ON_LEFT + len(cuts.left_counts), len(labels) + LANES)), np.empty((rounds, 5))
    return stumps[: _boost(train, labels, cuts, columns, learning_rate, weights, work, stumps)]


@entry
def _vote(stumps: np.ndarray, test: np.ndarray, votes: np.ndarray) -> None:
    for stump in range(len(stumps)):
        values, threshold, say = test[int(stumps[stump, 0])], stumps[stump, 1], stumps[stump, 4]
        left, right = votes[int(stumps[stump, 2])], votes[int(stumps[stump, 3])]
        for t in range(len(values)):
            left[t] += say if values[t] <= threshold else 0.0
        for t in range(len(values)):
            right[t] += 0.0 if values[t] <= threshold else say


def decide(stumps: np.ndarray, n_classes: int, test: np.ndarray) -> np.ndarray:
    """scikit-learn's `decision_function`: one column for two classes, else one each."""
    votes = np.zeros((n_classes, test.shape[1]))
    _vote(stumps, test, votes)
    return samme.decisions(votes, stumps[:, 4].sum())
