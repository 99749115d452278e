"""Which columns' gaps say something about the target."""

import numpy as np

from swarmsift.trainables.target import Target
from swarmsift.trainables.weighted import design_effect, excess_design_effects, relative, weighted

FEWEST_ROWS = 3  # With a gap, and without one.
SIGNIFICANCE = 0.05


def informative_gaps(is_gap: np.ndarray, target: Target) -> np.ndarray:
    """For each column of `is_gap`, whether the rows with a gap differ from the others by more than chance."""
    from scipy.special import chdtri

    n_rows, counts = len(is_gap), is_gap.sum(axis=0)
    informative = np.minimum(counts, n_rows - counts) >= FEWEST_ROWS
    series = target.indicators().astype(float)
    series = series[np.ptp(series, axis=1) > 0]
    if not (informative.any() and len(series)):
        return np.zeros_like(informative)
    chi_squares = _chi_squares(series, is_gap[:, informative], relative(target.weights))
    # Bonferroni's correction for the classes, of which the last says nothing new.
    informative[informative] = chi_squares.max(axis=0) > chdtri(1, SIGNIFICANCE / max(len(series) - 1, 1))
    return informative


def _chi_squares(series: np.ndarray, is_gap: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Of each series' correlation with each column, at their effective sample size."""
    series = series - weighted(series, weights).mean(axis=1, keepdims=True)
    series /= np.sqrt(weighted(series**2, weights).mean(axis=1, keepdims=True))
    totals = weighted(is_gap.T, weights).sum(axis=1)
    shares = totals / len(is_gap)
    chi_squares = (weighted(series, weights) @ is_gap) ** 2 / (totals * (1 - shares))
    if weights is None:
        return chi_squares
    excess = np.outer(excess_design_effects(series, weights), excess_design_effects((is_gap - shares).T, weights))
    return chi_squares / (design_effect(weights) * excess)
