"""Tukey's rule for outliers."""

import warnings

import numpy as np

from swarmsift.trainables.target import Target

FENCE = 1.5


def inliers(numbers: np.ndarray, target: Target, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` with no value beyond 1.5 interquartile ranges from these rows' own quartiles."""
    values = numbers[rows]
    if not values.size:
        return rows
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # About a column of gaps.
        low, high = np.nanquantile(values, [0.25, 0.75], axis=0)
    reach = np.where(high > low, FENCE * (high - low), np.inf)  # Else any rare flag would be an outlier.
    inside = ~((values < low - reach) | (values > high + reach)).any(axis=1)
    if inside.any():  # A class that lies outside as a whole is a finding, not a fault.
        strata = target.take(rows).strata(bands=1)
        inside |= ~np.isin(strata, strata[inside])
    return rows[inside]
