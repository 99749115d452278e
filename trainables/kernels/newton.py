"""Newton's method on the coefficients that are between their bounds.

With a large C and few columns the kernel matrix is nearly singular, and steps on pairs zigzag for
ever along its flat directions. One Newton step follows those directions to the bounds.
"""

import numpy as np

from swarmsift.trainables.kernels.compiling import compiled, inner
from swarmsift.trainables.kernels.lanes import aligned
from swarmsift.trainables.kernels.matrices import add_multiple, divide, divide_by_pivot, divide_by_transpose, eliminate

# Times the root of the matrix's size, this outweighs the rounding of float32 values, which can make it indefinite.
RIDGE = 1e-7


@inner
def _factorise(matrix: np.ndarray) -> bool:
    """Replace the matrix by U, where U'U is the matrix plus the ridge. False if that is not positive definite."""
    for j in range(len(matrix)):
        matrix[j, j] += RIDGE * np.sqrt(len(matrix))
        eliminate(matrix, j)
        if not matrix[j, j] > 0:
            return False
        divide_by_pivot(matrix, j)
    return True


@inner
def _divide(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by x, where U'U x is the vector."""
    divide_by_transpose(factor, vector)
    divide(factor, vector)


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
            add_multiple(normal, -barred[earlier, stopped], barred[earlier], normal)
        size, excess = (normal[stopped], direction[stopped]) if held else (0.0, 0.0)
        for t in range(0 if held else count):
            size, excess = size + normal[t], excess + direction[t]
        if not size > 0:
            return held
        add_multiple(direction, -excess / size, normal, direction)
        add_multiple(normal, 1 / np.sqrt(size) - 1, normal, normal)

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
        add_multiple(direction, -share, direction, direction)
    return count
