"""Products and Cholesky factors of float64 matrices whose rows are padded with zeros to whole lanes.

BLAS would do the same, but the order of its sums depends on its number of threads.
"""

import numpy as np

from swarmsift.trainables.kernels.compiling import inner
from swarmsift.trainables.kernels.lanes import LANES, load, multiply_add, spread, store, summed

# This share of the diagonal outweighs rounding, which can make the products of dependent rows indefinite.
JITTER = 1e-14


@inner
def clear(array: np.ndarray) -> None:
    for t in range(0, array.size, LANES):
        store(array, t, spread(0.0))


@inner
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """The sum of `a * b`."""
    total = spread(0.0)
    for t in range(0, a.size, LANES):
        total = multiply_add(load(a, t), load(b, t), total)
    return summed(total)


@inner
def add_multiple(base: np.ndarray, factor: float, source: np.ndarray, out: np.ndarray) -> None:
    """`out = base + factor * source`."""
    for t in range(0, out.size, LANES):
        store(out, t, multiply_add(load(source, t), factor, load(base, t)))


@inner
def add_products(a: np.ndarray, b: np.ndarray, out: np.ndarray, upper: bool) -> None:
    """`out += a @ b.T`, two rows by two. With `upper`, only the upper triangle is sure to be computed."""
    length = a.shape[1]
    for i in range(0, len(a), 2):
        next_i = min(i + 1, len(a) - 1)
        for j in range(i if upper else 0, len(b), 2):
            next_j = min(j + 1, len(b) - 1)
            first = right = below = last = spread(0.0)
            for t in range(0, length, LANES):
                a0, a1 = load(a, i * length + t), load(a, next_i * length + t)
                b0, b1 = load(b, j * length + t), load(b, next_j * length + t)
                first, right = multiply_add(a0, b0, first), multiply_add(a0, b1, right)
                below, last = multiply_add(a1, b0, below), multiply_add(a1, b1, last)
            out[i, j] += summed(first)
            if next_j > j:
                out[i, next_j] += summed(right)
            if next_i > i:
                out[next_i, j] += summed(below)
            if next_i > i and next_j > j:
                out[next_i, next_j] += summed(last)


@inner
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """`out = a @ b`, two rows at a time."""
    length = b.shape[1]
    for t in range(0, length, LANES):
        for i in range(0, len(a), 2):
            next_i = min(i + 1, len(a) - 1)
            first = second = spread(0.0)
            for j in range(len(b)):
                values = load(b, j * length + t)
                first, second = multiply_add(values, a[i, j], first), multiply_add(values, a[next_i, j], second)
            store(out, i * length + t, first)
            store(out, next_i * length + t, second)


@inner(forceinline=True)
def eliminate(matrix: np.ndarray, j: int) -> None:
    """The first half of a step of Cholesky's method: take from row j what the factor's earlier rows explain."""
    length = matrix.shape[1]
    for t in range(j - j % LANES, length, LANES):
        rest = load(matrix, j * length + t)
        for k in range(j):
            rest = multiply_add(load(matrix, k * length + t), -matrix[k, j], rest)
        store(matrix, j * length + t, rest)


@inner(forceinline=True)
def divide_by_pivot(matrix: np.ndarray, j: int) -> None:
    """The second half, which makes it a row of the factor. Its diagonal entry must be positive."""
    length, first, scale = matrix.shape[1], j - j % LANES, 1 / np.sqrt(matrix[j, j])
    for t in range(first, length, LANES):
        store(matrix, j * length + t, load(matrix, j * length + t) * scale)
    for t in range(first, j):
        matrix[j, t] = 0


@inner
def factorise(matrix: np.ndarray) -> None:
    """Replace the upper triangle of a positive semidefinite matrix by U, where U'U is that matrix."""
    for j in range(len(matrix)):
        least = JITTER * matrix[j, j] + 1e-100
        eliminate(matrix, j)
        matrix[j, j] = abs(matrix[j, j]) + least
        divide_by_pivot(matrix, j)


@inner
def divide_by_transpose(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by x, where U'x is the vector."""
    count, length = factor.shape
    for j in range(count):
        if vector[j] == 0:
            continue
        value = vector[j] / factor[j, j]
        for t in range(j - j % LANES, length, LANES):
            store(vector, t, multiply_add(load(factor, j * length + t), -value, load(vector, t)))
        vector[j] = value


@inner
def divide(factor: np.ndarray, vector: np.ndarray) -> None:
    """Replace the vector by x, where U x is the vector."""
    count, length = factor.shape
    for j in range(count - 1, -1, -1):
        value, vector[j], known = vector[j], 0.0, spread(0.0)
        for t in range(j - j % LANES, length, LANES):
            known = multiply_add(load(factor, j * length + t), load(vector, t), known)
        vector[j] = (value - summed(known)) / factor[j, j]
