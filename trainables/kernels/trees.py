"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), grown only for what each column explains.

Tables are float32, with a row for each column and a mean of 0 in each. Targets and weights are whole numbers.
Without weights, numba compiles a version that has none of their arithmetic.
"""

import numpy as np

from swarmsift.trainables.kernels.compiling import entry, inner

# A cut is a row's value moved a little towards the mean, so that either value of a yes/no column splits it.
TOWARDS_MEAN = np.float32(0.9999)
# A cut that splits nothing is drawn again, up to this many times the number wanted.
PATIENCE = 3


@inner
def _gain(values: np.ndarray, cut: float, rows: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> float:
    """The fall in the target's sum of squares, or -1 if all rows lie on one side."""
    total = left = size = count = 0
    for t in range(len(rows)):
        is_left = values[rows[t]] <= cut
        weight = 1 if weights is None else np.int64(weights[rows[t]])
        total, left = total + weight * target[t], left + (weight * target[t] if is_left else 0)
        size, count = size + weight, count + weight * is_left
    return (left - total * count / size) ** 2 * size / (count * (size - count)) if 0 < count < size else -1.0


@inner
def _partition(values: np.ndarray, cut: float, rows: np.ndarray, target: np.ndarray) -> int:
    left = 0
    for t in range(len(rows)):
        is_left = values[rows[t]] <= cut
        rows[t], rows[left] = rows[left], rows[t]
        target[t], target[left] = target[left], target[t]
        left += is_left
    return left


@inner
def _varies(target: np.ndarray) -> bool:
    place = 1
    while place < len(target) and target[place] == target[0]:
        place += 1
    return place < len(target)


@entry
def tree_gains(
    table: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None,
    urn: np.ndarray,
    trees: int,
    cuts: int,
    smallest: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """A node of at least `smallest` rows takes the best of `cuts` random cuts, on columns drawn from `urn`."""
    gains, all_rows, target = np.zeros(len(table)), np.arange(len(target), dtype=np.uint32), target.copy()
    starts, ends = np.empty(len(target) + 1, np.int64), np.empty(len(target) + 1, np.int64)
    for _ in range(trees):
        starts[0], ends[0], waiting = 0, len(target), 1
        while waiting:
            waiting -= 1
            start, end = starts[waiting], ends[waiting]
            rows, part = all_rows[start:end], target[start:end]
            if len(rows) < smallest or not _varies(part):
                continue
            best, best_column, best_cut, tried = -1.0, 0, np.float32(0), 0
            for _ in range(PATIENCE * cuts):
                column = urn[int(rng.random() * len(urn))]
                cut = table[column, rows[int(rng.random() * len(rows))]] * TOWARDS_MEAN
                gain = _gain(table[column], cut, rows, part, weights)
                if gain > best:
                    best, best_column, best_cut = gain, column, cut
                tried += gain >= 0
                if tried == cuts:
                    break
            if tried:
                gains[best_column] += best
                middle = start + _partition(table[best_column], best_cut, rows, part)
                ends[waiting], starts[waiting + 1], ends[waiting + 1] = middle, middle, end
                waiting += 2
    return gains
