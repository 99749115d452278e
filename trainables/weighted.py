"""Statistics of rows that may have weights. The rows run along the last axis, and None stands for equal weights."""

import numpy as np


def weighted(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return values if weights is None else values * weights


def relative(weights: np.ndarray | None, dtype: type = float) -> np.ndarray | None:
    """Scaled to a mean of 1, so that the plain mean of `weighted` values is their weighted mean."""
    return None if weights is None else (weights / weights.mean()).astype(dtype)


def design_effect(weights: np.ndarray | None) -> float:
    """The number of rows over their effective sample size (Kish, 1965). The weights are `relative`."""
    return 1.0 if weights is None else float(np.square(weights).mean())


def excess_design_effects(centred: np.ndarray, weights: np.ndarray | None) -> np.ndarray | float:
    """For each series, how many times the `design_effect` its own is: above 1 if heavy rows hold its far values.

    The chi-square of a weighted correlation is divided by the `design_effect`, and by this for both series. The
    first alone would be far too strict where the weights follow the label, as in a case-control sample.
    """
    if weights is None:
        return 1.0
    squares = np.square(centred) * weights
    expected = squares.mean(axis=-1) * design_effect(weights)
    return np.divide((squares * weights).mean(axis=-1), expected, out=np.ones_like(expected), where=expected > 0)
