"""Makes skewed columns bell-shaped, by a piecewise linear map from their values to the normal scores of their ranks.

The map bends only at a few round values, so that a linear model's equation can be printed.
"""

from typing import Any

import numpy as np

from swarmsift.trainables.weighted import relative, weighted

# A column is mapped if its skewness is beyond this. The others only have far outliers cut off.
SKEWED = 1.0
SCORES = np.linspace(-6, 6, 97)
# As shares of the rows. They are closer in the tails, where a rare class often is.
BENDS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
# Beyond the outer bends, a step in the score takes at least this many times as far as just within them.
TAIL_STRETCH = 2
LEAST_SHARE = 1e-6  # A row of almost no weight would else have a score beyond the last.


def find_knots(numbers: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each column, the value that has each of `SCORES`. Gaps are passed over."""
    known, weights = ~np.isnan(numbers), relative(weights)
    by_row = None if weights is None else weights[:, None]
    totals = np.where(known.any(axis=0), weighted(known, by_row).sum(axis=0), 1)
    means = np.nansum(weighted(numbers, by_row), axis=0) / totals
    centred = np.where(known, numbers - means, 0)
    squares = weighted(centred**2, by_row)
    spreads = np.sqrt(squares.sum(axis=0) / totals)
    spreads[spreads <= 1e-14 * np.abs(means)] = 1
    units = _power_of_ten(spreads)
    lowest, highest = np.floor((means + SCORES[0] * spreads) / units), np.ceil((means + SCORES[-1] * spreads) / units)
    knots = np.linspace(lowest * units, highest * units, len(SCORES))
    for column in np.flatnonzero(np.abs((squares * centred).sum(axis=0) / totals) > SKEWED * spreads**3):
        rows = known[:, column]
        knots[:, column] = _knots_by_rank(numbers[rows, column], None if weights is None else weights[rows])
    return knots


def _knots_by_rank(column: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Tied values share their middle rank."""
    from scipy.special import ndtri

    values, totals = np.unique(column, return_counts=True)
    if weights is not None:
        totals = np.bincount(values.searchsorted(column), weights)
    if len(values) == 2:
        return np.linspace(2 * values[0] - values[1], 2 * values[1] - values[0], len(SCORES))
    shares = totals / totals.sum()
    bends = np.unique(shares.cumsum().round(10).searchsorted(BENDS))
    if len(bends) == 1:  # Nearly all rows share one value.
        bends = np.union1d(bends, [(len(values) - 1) // 4, 3 * len(values) // 4])
    own_scores = ndtri((shares.cumsum() - shares / 2).clip(LEAST_SHARE, 1 - LEAST_SHARE))
    places, first = np.unique(np.abs(own_scores[bends, None] - SCORES).argmin(axis=1), return_index=True)
    knots, scores, ends = values[bends[first]], SCORES[places], [0, -1]
    strides = TAIL_STRETCH * (np.diff(knots) / np.diff(scores))[ends]
    # In a very long tail, far enough that the last row gets about its own score.
    strides = np.maximum(strides, np.abs(values[ends] - knots[ends]) / np.abs(own_scores[ends] - scores[ends]).clip(1))
    lowest, highest = knots[ends] + strides * (SCORES[ends] - scores[ends])
    return np.interp(SCORES, [SCORES[0], *scores, SCORES[-1]], _rounded(np.array([lowest, *knots, highest])))


def _rounded(ascending: np.ndarray) -> np.ndarray:
    """Each to two digits of its distance from the nearest other, which keeps their order."""
    distances = np.diff(ascending, prepend=-np.inf, append=np.inf)
    units = _power_of_ten(np.minimum(distances[:-1], distances[1:])) / 10
    return np.round(ascending / units) * units


def _power_of_ten(sizes: np.ndarray) -> np.ndarray:
    """The largest within each size."""
    return 10 ** np.floor(np.log10(sizes))


def apply_knots(knots: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """What `stock_transformer` gives, without its cost for each column. The scores are scaled to lie in [0, 1]."""
    levels = np.linspace(0, 1, len(SCORES))
    return np.column_stack([np.interp(column, own, levels) for column, own in zip(numbers.T, knots.T, strict=True)])


def stock_transformer(knots: np.ndarray) -> Any:
    """Fitted on the knots alone, a quantile transformer interpolates between them."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.preprocessing import QuantileTransformer

    return FrozenEstimator(QuantileTransformer(n_quantiles=len(knots)).fit(knots))
