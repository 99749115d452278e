"""The design matrix of a linear model: centred columns, and a last one of ones for the intercept.

It is cut into tiles of the table's rows that fit the cache, so its axes are tile, column and row.
"""

import math

import numpy as np

from swarmsift.trainables.kernels.compiling import entry, inner
from swarmsift.trainables.kernels.lanes import CACHE_LINE, LANES, load, multiply_add, spread, store, summed
from swarmsift.trainables.kernels.matrices import add_products, clear, divide, dot, factorise

TILE_ROWS = 480
BLOCK_COLUMNS = 9 * LANES  # An odd multiple spreads the rows over the cache.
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
def _measure(table: np.ndarray, columns: np.ndarray, means: np.ndarray, squares: np.ndarray) -> None:
    """Each column's mean, and its sum of squares about its first value."""
    count = table.shape[1]
    whole = count - count % LANES
    for j in range(len(columns)):
        values = table[columns[j]]
        first, lane_totals, lane_squares = np.float64(values[0]), spread(0.0), spread(0.0)
        for t in range(0, whole, LANES):
            shifted = load(values, t) - spread(first)
            lane_totals, lane_squares = lane_totals + shifted, multiply_add(shifted, shifted, lane_squares)
        total, square = summed(lane_totals), summed(lane_squares)
        for t in range(whole, count):
            total, square = total + (values[t] - first), square + (values[t] - first) ** 2
        means[j], squares[j] = first + total / count, square


@entry
def _fill(table: np.ndarray, columns: np.ndarray, means: np.ndarray, tiles: np.ndarray) -> None:
    span = tiles.shape[2]
    for tile in range(len(tiles)):
        for j in range(len(columns)):
            source, target, mean = table[columns[j]][tile * span :], tiles[tile, j], means[j]
            for t in range(min(span, len(source))):
                target[t] = source[t] - mean


@entry
def _factorise_row_products(
    table: np.ndarray, columns: np.ndarray, means: np.ndarray, block: np.ndarray, factor: np.ndarray
) -> None:
    """Set the Cholesky factor of X X'. The columns pass through `block`, a few at a time."""
    count, span = block.shape
    for first in range(0, len(columns), span):
        clear(block)
        for j in range(min(span, len(columns) - first)):
            values, mean = table[columns[first + j]], means[first + j]
            for t in range(count):
                block[t, j] = values[t] - mean
        add_products(block, block, factor, np.bool_(True))
    factorise(factor)


@entry
def _expand(
    table: np.ndarray,
    columns: np.ndarray,
    means: np.ndarray,
    factor: np.ndarray,
    reduced: np.ndarray,
    centred: np.ndarray,
    coef: np.ndarray,
) -> None:
    """Set the columns' coefficients from those of the factor's rows, which are used up."""
    for k in range(len(reduced)):
        divide(factor, reduced[k])
    for j in range(len(columns)):
        values, mean = table[columns[j]], means[j]
        for t in range(len(values)):
            centred[t] = values[t] - mean
        for k in range(len(reduced)):
            coef[k, j] = dot(centred, reduced[k])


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
        train = np.ascontiguousarray(train)
        self._train, self._columns, self._count = train, columns, train.shape[1]
        self.means, squares = np.empty(len(columns)), np.empty(len(columns))
        _measure(train, columns, self.means, squares)
        self._is_reduced = len(columns) > 1.5 * self._count
        if self._is_reduced:
            self._reduce(squares)
        else:
            self._lay_out(columns, self.means, len(columns))

    def _lay_out(self, columns: np.ndarray, means: np.ndarray, width: int) -> None:
        """These columns come first, of `width` before the intercept's."""
        n_tiles = -(-self._count // TILE_ROWS)
        self.tiles = zeros(n_tiles, width + 1, whole_lanes(-(-self._count // n_tiles)))
        _fill(self._train, columns, means, self.tiles)
        self.intercept = width  # Its position among the coefficients.
        self.tiles[:, self.intercept] = self.tiled(np.ones(self._count))

    def _reduce(self, squares: np.ndarray) -> None:
        """Outsized columns, which are fewer than the rows, stay as they are. A factor stands for the rest."""
        count = self._count
        self._kept = squares > OUTSIZED * np.partition(squares, -count)[-count]
        self._rest = self._train, self._columns[~self._kept], self.means[~self._kept]
        self._factor = zeros(count, whole_lanes(count))
        _factorise_row_products(*self._rest, zeros(count, BLOCK_COLUMNS), self._factor)
        n_kept = np.count_nonzero(self._kept)
        self._lay_out(self._columns[self._kept], self.means[self._kept], n_kept + count)
        self.tiles[:, n_kept:-1] = self.tiled(np.triu(self._factor[:, :count])).swapaxes(0, 1)

    def tiled(self, values: np.ndarray) -> np.ndarray:
        """The last axis, which has a value for each row, as tiles padded with zeros."""
        n_tiles, _, span = self.tiles.shape
        result = zeros(*values.shape[:-1], n_tiles * span)
        result[..., : self._count] = values
        return result.reshape(*values.shape[:-1], n_tiles, span)

    def for_columns(self, coef: np.ndarray) -> np.ndarray:
        """Coefficients of the table's centred columns, from those of the design."""
        if not self._is_reduced:
            return coef
        n_kept, span = self.intercept - self._count, self._factor.shape[1]
        reduced, rest = zeros(len(coef), span), np.empty((len(coef), len(self.means) - n_kept))
        reduced[:, : self._count] = coef[:, n_kept : self.intercept]
        _expand(*self._rest, self._factor, reduced, zeros(span), rest)
        expanded = np.empty((len(coef), len(self.means)))
        expanded[:, self._kept], expanded[:, ~self._kept] = coef[:, :n_kept], rest
        return expanded

    def scores(self, coef: np.ndarray, test: np.ndarray) -> np.ndarray:
        """A column for each row of coefficients."""
        scores = coef[:, self.intercept, None].repeat(test.shape[1], axis=1)
        _apply(test, self._columns, self.means, self.for_columns(coef), scores)
        return np.ascontiguousarray(scores.T)
