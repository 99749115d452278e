"""Newton's method on the coefficients that are between their bounds.

With a large C and few columns the kernel matrix is nearly singular, and steps on pairs zigzag for
ever along its flat directions. One Newton step follows those directions to the bounds.
"""

import numpy as np

from swarmsift.trainables.kernels.compiling import compiled, inner
from swarmsift.trainables.kernels.lanes import LANES, aligned, load, multiply_add, spread, store, summed

# Times the root of the matrix's size, this outweighs the rounding of float32 values, which can make it indefinite.
RIDGE = 1e-7


@inner
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = spread(0.0)
    for t in range(0, len(a), LANES):
        total = multiply_add(load(a, t), load(b, t), total)
    return summed(total)


@inner
def _add_multiple(target: np.ndarray, factor: float, source: np.ndarray, start: int) -> None:
    for t in range(start - start % LANES, len(target), LANES):
        store(target, t, multiply_add(load(source, t), factor, load(target, t)))


@inner
def _factorise(matrix: np.ndarray) -> bool:
    """Replace the matrix by U, where U'U is the matrix plus the ridge. False if that is not positive definite."""
    count, length = matrix.shape
    for j in range(count):
        row, first = matrix[j], j - j % LANES
        row[j] += RIDGE * np.sqrt(count)
        for t in range(first, length, LANES):
            rest = load(row, t)
            for k in range(j):
                rest = multiply_add(load(matrix, k * length + t), -matrix[k, j], rest)
            store(row, t, rest)
        if not row[j] > 0:
            return False
        scale = 1 / np.sqrt(row[j])
        for t in range(first, length, LANES):
            store(row, t, load(row, t) * scale)
        for t in range(first, j):
            row[t] = 0
    return True


@inner
def _divide(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by x, where U'U x is the vector."""
    count = len(factor)
    for j in range(count):
        if vector[j] != 0:
            value = vector[j] / factor[j, j]
            _add_multiple(vector, -value, factor[j], j)
            vector[j] = value
    for j in range(count - 1, -1, -1):
        first, value, vector[j] = j - j % LANES, vector[j], 0.0
        vector[j] = (value - _dot(factor[j, first:], vector[first:])) / factor[j, j]


@compiled
def descend(matrix: np.ndarray, direction: np.ndarray, coef: np.ndarray, low: np.ndarray, high: np.ndarray) -> int:
    """Move `coef` towards the optimum, keeping its sum, and return how many met a bound, where they stay.

    `direction` comes in as the residuals. Like the rows of the kernel `matrix`, it is padded with zeros.
    """
    count, length = matrix.shape
    if not _factorise(matrix):
        return 0
    _divide(matrix, direction)
    # Each constraint takes one direction away. These are kept orthonormal under the matrix.
    barred, moving = aligned(count, length, np.float64), np.empty(count, np.bool_)
    for t in range(count):
        moving[t] = True
    stopped = -1  # The first constraint is on the sum, and each later one on a coefficient.
    for held in range(count - 1):
        normal = barred[held]
        for t in range(length):
            normal[t] = t == stopped or (held == 0 and t < count)
        _divide(matrix, normal)
        for earlier in range(held):
            _add_multiple(normal, -barred[earlier, stopped], barred[earlier], 0)
        size, excess = (normal[stopped], direction[stopped]) if held else (0.0, 0.0)
        for t in range(0 if held else count):
            size, excess = size + normal[t], excess + direction[t]
        if not size > 0:
            return held
        _add_multiple(direction, -excess / size, normal, 0)
        _add_multiple(normal, 1 / np.sqrt(size) - 1, normal, 0)

        drift = 0.0  # What rounding has added to the sum.
        for t in range(count):
            drift += direction[t] if moving[t] else 0.0
        share, stopped, drift = 1.0, -1, drift / (count - held)
        for t in range(count):
            direction[t] = direction[t] - drift if moving[t] else 0.0
            room = high[t] - coef[t] if direction[t] > 0 else coef[t] - low[t]
            if room < share * abs(direction[t]):
                share, stopped = room / abs(direction[t]), t
        for t in range(count):
            coef[t] = min(max(coef[t] + share * direction[t], low[t]), high[t])
        if stopped < 0:
            return held
        coef[stopped], moving[stopped] = high[stopped] if direction[stopped] > 0 else low[stopped], False
        _add_multiple(direction, -share, direction, 0)
    return count
