"""The design matrix of a linear model: centred columns, and a last one of ones for the intercept.

It is cut into tiles of the table's rows that fit the cache, so its axes are tile, column and row.
"""

import math

import numpy as np

from swarmsift.trainables.kernels.compiling import entry, inner
from swarmsift.trainables.kernels.lanes import CACHE_LINE, LANES, load, spread, store, summed
from swarmsift.trainables.kernels.matrices import add_products, clear, divide, factorise, multiply

TILE_ROWS = 640
# A column with this many times the usual sum of squares would drown the others in the products of rows.
OUTSIZED = 1e4


def whole_lanes(count: int) -> int:
    return -(-count // LANES) * LANES


@entry
def _to_cache_line(block: np.ndarray) -> int:
    return -np.int64(block.ctypes.data) % CACHE_LINE // 8


def zeros(*shape: int) -> np.ndarray:
    """They start on a cache line."""
    block = np.zeros(math.prod(shape) + CACHE_LINE // 8)
    return np.ndarray(shape, float, block, 8 * _to_cache_line(block))


@entry
def _fill(table: np.ndarray, columns: np.ndarray, tiles: np.ndarray, means: np.ndarray) -> None:
    span, count = tiles.shape[2], table.shape[1]
    for j in range(len(columns)):
        values, total, whole = table[columns[j]], spread(0.0), count - count % LANES
        for t in range(0, whole, LANES):
            total = total + load(values, t)
        mean = summed(total)
        for t in range(whole, count):
            mean += values[t]
        means[j] = mean = mean / count
        for tile in range(len(tiles)):
            source, target = values[tile * span :], tiles[tile, j]
            for t in range(min(span, len(source))):
                target[t] = source[t] - mean


@entry
def _factorise_products(rows: np.ndarray, factor: np.ndarray) -> None:
    add_products(rows, rows, factor, np.bool_(True))
    factorise(factor)


@entry
def _expand(factor: np.ndarray, rows: np.ndarray, reduced: np.ndarray, coef: np.ndarray) -> None:
    for k in range(len(reduced)):
        divide(factor, reduced[k])
    multiply(reduced, rows, coef)


@entry
def _apply(table: np.ndarray, columns: np.ndarray, means: np.ndarray, coef: np.ndarray, scores: np.ndarray) -> None:
    for j in range(len(columns)):
        values, mean = table[columns[j]], means[j]
        for k in range(len(scores)):
            row, factor = scores[k], coef[k, j]
            for t in range(len(values)):
                row[t] += factor * (values[t] - mean)


@inner
def factorise_hessian(tiles: np.ndarray, weights: np.ndarray, scratch: np.ndarray, factor: np.ndarray) -> None:
    """Set the Cholesky factor of X' diag(weights) X, plus 1 on the diagonal but for the intercept."""
    n_tiles, width, span = tiles.shape
    clear(factor)
    for tile in range(n_tiles):
        for j in range(width):
            for t in range(0, span, LANES):
                values = load(tiles, (tile * width + j) * span + t)
                store(scratch, j * span + t, values * load(weights, tile * span + t))
        add_products(scratch, tiles[tile], factor, np.bool_(True))
    for j in range(width - 1):
        factor[j, j] += 1
    factorise(factor)


class Design:
    """Some columns of a training table.

    A wide table gives way to a square one whose rows have the same products. An L2 penalty cannot tell them apart.
    """

    def __init__(self, train: np.ndarray, columns: np.ndarray) -> None:
        self._count = count = train.shape[1]
        n_tiles = -(-count // TILE_ROWS)
        self._columns, self._means = columns, np.empty(len(columns))
        self.tiles = zeros(n_tiles, len(columns) + 1, whole_lanes(-(-count // n_tiles)))
        _fill(train, columns, self.tiles, self._means)
        self._is_reduced = len(columns) > 1.5 * count
        if self._is_reduced:
            self._reduce()
        self.tiles[:, -1] = self.tiled(np.ones(count))

    def _reduce(self) -> None:
        count, (n_tiles, _, span) = self._count, self.tiles.shape
        centred = self.tiles[:, :-1]
        squares = np.einsum("tjr,tjr->j", centred, centred)
        self._outsized = np.flatnonzero(squares > OUTSIZED * np.partition(squares, -count)[-count])
        self._rows = zeros(n_tiles * span, whole_lanes(len(squares)))
        self._rows.reshape(n_tiles, span, -1)[:, :, : len(squares)] = centred.transpose(0, 2, 1)
        self._rows = self._rows[:count]
        self._rows[:, self._outsized] = 0
        self._factor = zeros(count, whole_lanes(count))
        _factorise_products(self._rows, self._factor)
        self.tiles = zeros(n_tiles, count + len(self._outsized) + 1, span)
        self.tiles[:, :count] = self.tiled(np.triu(self._factor[:, :count])).swapaxes(0, 1)
        self.tiles[:, count:-1] = centred[:, self._outsized]

    def tiled(self, values: np.ndarray) -> np.ndarray:
        """The last axis, which has a value for each row, as tiles padded with zeros."""
        n_tiles, _, span = self.tiles.shape
        result = zeros(*values.shape[:-1], n_tiles * span)
        result[..., : self._count] = values
        return result.reshape(*values.shape[:-1], n_tiles, span)

    def scores(self, coef: np.ndarray, test: np.ndarray) -> np.ndarray:
        """A column for each row of coefficients."""
        intercept = self.tiles.shape[1] - 1
        scores = coef[:, intercept, None].repeat(test.shape[1], axis=1)
        if self._is_reduced:
            reduced, coef = coef.copy(), zeros(len(coef), self._rows.shape[1])
            _expand(self._factor, self._rows, reduced, coef)
            coef[:, self._outsized] = reduced[:, self._count : intercept]
        _apply(test, self._columns, self._means, coef, scores)
        return np.ascontiguousarray(scores.T)
