"""AdaBoost (SAMME) on decision stumps, following scikit-learn step by step.

Each column is sorted once per fold. The best Gini split always lies between two runs of different
classes (Fayyad and Irani, 1992), so only those cuts are listed, and each round is a prefix sum of
the weights and a look at each cut. Where scikit-learn breaks a tie between columns at random, the
first column wins here.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# scikit-learn's trees do not cut between values closer than this.
MIN_GAP = np.float32(1e-7)
EPSILON = np.finfo(np.float64).eps
# Keeps a side's weight above zero when rounding has left it none.
TINY = 1e-100
ROUNDING = 1e-12
IMPURITIES = 6

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"})
# For loops that allocate nothing: counting references to array views would cost as much as their work.
inner = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"}, _nrt=False)
summing = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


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
    for column, values in enumerate(train):
        counts, cuts = _cut_column(values, np.argsort(values, kind="stable"), labels, class_start, order[column])
        left_counts.append(counts)
        thresholds.append(cuts)
    start = np.concatenate([[0], np.cumsum([len(cuts) for cuts in thresholds])])
    counts = np.ascontiguousarray(np.concatenate(left_counts).T)
    return Cuts(order, class_start, start, counts, np.concatenate(thresholds))


@compiled
def _cut_column(
    values: np.ndarray, ascending: np.ndarray, labels: np.ndarray, class_start: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count, n_classes = len(values), len(class_start) - 1
    left_counts, thresholds = np.empty((count, n_classes), order.dtype), np.empty(count)
    seen = np.zeros(n_classes, order.dtype)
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
    return left_counts[:n_cuts].copy(), thresholds[:n_cuts].copy()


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
    sums, on_left, left, right, left_pairs, right_pairs = work[0], work[1], work[2], work[3], work[4], work[5]
    for label in range(len(cuts.class_start) - 1):
        samples = cuts.order[column, cuts.class_start[label] : cuts.class_start[label + 1]]
        _accumulate(weights, samples, sums)
        total, left_counts = sums[len(samples)], cuts.left_counts[label, begin : begin + count]
        for cut in range(count):
            on_left[cut] = sums[left_counts[cut]]
        if label == 0:
            for cut in range(count):
                left[cut], right[cut] = on_left[cut], total - on_left[cut] + TINY
                left_pairs[cut] = right_pairs[cut] = 0.0
        else:
            for cut in range(count):
                this_left, this_right = on_left[cut], total - on_left[cut]
                left_pairs[cut] += left[cut] * this_left
                right_pairs[cut] += right[cut] * this_right
                left[cut] += this_left
                right[cut] += this_right
    # Non-negative floats sort as their bits do, and an integer minimum vectorises.
    lowest, impurities = np.iinfo(np.int64).max, work[IMPURITIES]
    for cut in range(count):
        impurity = (left_pairs[cut] * right[cut] + right_pairs[cut] * left[cut]) / (left[cut] * right[cut])
        impurities[cut] = impurity
        lowest = min(lowest, np.float64(impurity).view(np.int64))
    return np.int64(lowest).view(np.float64)


@inner
def _best_cut(
    cuts: Cuts, columns: np.ndarray, weights: np.ndarray, floors: np.ndarray, favourite: int, work: np.ndarray
) -> tuple[int, float]:
    """The best stump's column and threshold. `floors` holds lower bounds on the columns' impurities."""
    best, best_impurity, threshold = 0, np.inf, np.inf
    for turn in range(-1, len(columns)):
        k = favourite if turn < 0 else turn
        if turn == favourite or floors[k] == np.inf or floors[k] > best_impurity + ROUNDING:
            continue
        floors[k] = _lowest_impurity(cuts, columns[k], weights, work)
        if floors[k] < best_impurity or (floors[k] == best_impurity and k < best):
            best, best_impurity, cut = k, floors[k], 0
            while work[IMPURITIES, cut] != best_impurity:
                cut += 1
            threshold = cuts.thresholds[cuts.start[columns[k]] + cut]
    return columns[best], threshold


@summing
def _side_classes(
    values: np.ndarray, threshold: float, labels: np.ndarray, n_classes: int, weights: np.ndarray
) -> tuple[int, int]:
    """The heaviest class on each side."""
    left_class = right_class = 0
    left_best = right_best = -1.0
    for label in range(n_classes):
        left = right = 0.0
        for t in range(len(values)):
            weight = weights[t] if labels[t] == label else 0.0
            left += weight if values[t] <= threshold else 0.0
            right += 0.0 if values[t] <= threshold else weight
        if left > left_best:
            left_class, left_best = label, left
        if right > right_best:
            right_class, right_best = label, right
    return left_class, right_class


@summing
def _split_weight(weights: np.ndarray, wrong: np.ndarray) -> tuple[float, float]:
    missed = hit = 0.0
    for t in range(len(weights)):
        missed += weights[t] if wrong[t] else 0.0
        hit += 0.0 if wrong[t] else weights[t]
    return missed, hit


@compiled
def fit(
    train: np.ndarray, labels: np.ndarray, cuts: Cuts, columns: np.ndarray, rounds: int, learning_rate: float
) -> np.ndarray:
    """A row for each stump: column, threshold, left class, right class, say. No rows if none beats chance."""
    count, n_classes = len(labels), len(cuts.class_start) - 1
    weights, wrong = np.full(count, 1 / count), np.empty(count, np.bool_)
    work = np.zeros((IMPURITIES + 1, count + 1))
    floors = np.where(cuts.start[columns] < cuts.start[columns + 1], 0.0, np.inf)
    stumps = np.empty((rounds, 5))
    for done in range(rounds):
        column, threshold = _best_cut(cuts, columns, weights, floors, floors.argmin(), work)
        values = train[column]
        left_class, right_class = _side_classes(values, threshold, labels, n_classes, weights)
        for t in range(count):
            wrong[t] = labels[t] != (left_class if values[t] <= threshold else right_class)
        missed, hit = _split_weight(weights, wrong)
        error = missed / (missed + hit)
        if error >= 1 - 1 / n_classes:
            return stumps[:done]
        say = learning_rate * (np.log((1 - error) / error) + np.log(n_classes - 1)) if error > 0 else 1.0
        stumps[done] = float(column), threshold, float(left_class), float(right_class), say
        # In logs, since the boost alone can overflow where the boosted weights do not.
        total = hit + np.exp(np.log(missed) + say)
        if error == 0 or total == np.inf:
            return stumps[: done + 1]
        if_wrong, if_right = np.exp(say - np.log(total)), 1 / total
        for t in range(count):
            weights[t] = max(weights[t] * (if_wrong if wrong[t] else if_right), EPSILON)
        # No weight fell by more than this, so no impurity did: most columns need no look next round.
        floors *= if_right
    return stumps


@compiled
def decide(stumps: np.ndarray, n_classes: int, test: np.ndarray) -> np.ndarray:
    """scikit-learn's `decision_function`: one column for two classes, else one each."""
    votes = np.zeros((n_classes, test.shape[1]))
    for stump in range(len(stumps)):
        values, threshold, say = test[int(stumps[stump, 0])], stumps[stump, 1], stumps[stump, 4]
        left, right = votes[int(stumps[stump, 2])], votes[int(stumps[stump, 3])]
        for t in range(len(values)):
            left[t] += say if values[t] <= threshold else 0.0
        for t in range(len(values)):
            right[t] += 0.0 if values[t] <= threshold else say
    decisions = (votes.T / stumps[:, 4].sum() * n_classes - 1) / (n_classes - 1)
    return np.ascontiguousarray(2 * decisions[:, 1:] if n_classes == 2 else decisions)
