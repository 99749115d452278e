"""Makes skewed columns bell-shaped, by a piecewise linear map from their values to the normal scores of their ranks."""

from typing import Any

import numpy as np

from swarmsift.trainables.weighted import relative, weighted

# A column is mapped if its skewness is beyond this. The others only have far outliers cut off.
SKEWED = 1.0
SCORES = np.linspace(-6, 6, 97)
LEAST_SHARE = 1e-12  # A row of almost no weight would else have an infinite score.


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
    knots = means + SCORES[:, None] * spreads
    for column in np.flatnonzero(np.abs((squares * centred).sum(axis=0) / totals) > SKEWED * spreads**3):
        rows = known[:, column]
        knots[:, column] = _knots_by_rank(numbers[rows, column], None if weights is None else weights[rows])
    return knots


def _knots_by_rank(column: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Tied values share their middle rank. Past the ends, the map goes on at its mean slope."""
    from scipy.special import ndtri

    values, totals = np.unique(column, return_counts=True)
    if weights is not None:
        totals = np.bincount(values.searchsorted(column), weights)
    shares = (totals.cumsum() - totals / 2) / totals.sum()
    scores = ndtri(shares.clip(LEAST_SHARE, 1 - LEAST_SHARE))
    slope = (values[-1] - values[0]) / (scores[-1] - scores[0])
    return np.interp(SCORES, scores, values) + slope * (SCORES - SCORES.clip(scores[0], scores[-1]))


def apply_knots(knots: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """What `stock_transformer` gives, without its cost for each column. The scores are scaled to lie in [0, 1]."""
    levels = np.linspace(0, 1, len(SCORES))
    return np.column_stack([np.interp(column, own, levels) for column, own in zip(numbers.T, knots.T, strict=True)])


def stock_transformer(knots: np.ndarray) -> Any:
    """Fitted on the knots alone, a quantile transformer interpolates between them."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.preprocessing import QuantileTransformer

    return FrozenEstimator(QuantileTransformer(n_quantiles=len(knots)).fit(knots))
