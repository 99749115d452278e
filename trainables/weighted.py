"""Statistics of rows that may have weights. The rows run along the last axis, and None stands for equal weights."""

import numpy as np


def mean_and_spread(values: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    """The spread is the standard deviation."""
    mean = np.average(values, weights=weights)
    return mean, np.sqrt(np.average((values - mean) ** 2, weights=weights))
