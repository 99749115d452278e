"""Which columns' gaps say something about the target."""

import numpy as np

from swarmsift.trainables.target import Target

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
    series = (series - series.mean(axis=1, keepdims=True)) / series.std(axis=1, keepdims=True)
    counts = counts[informative]
    chi_squares = (series @ is_gap[:, informative]) ** 2 / (counts * (1 - counts / n_rows))
    # Bonferroni's correction for the classes, of which the last says nothing new.
    informative[informative] = chi_squares.max(axis=0) > chdtri(1, SIGNIFICANCE / max(len(series) - 1, 1))
    return informative
