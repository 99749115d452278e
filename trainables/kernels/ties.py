"""Class weights that leave an SVM one right intercept. This file does not load numba."""

import numpy as np

TILT = 1e-7


def untied(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The weights, tilted a little towards the later classes if two classes weigh the same.

    With such a tie and a small C, every intercept in a wide range is optimal, and rounding sends
    libsvm's to either end. Equal weights add up without rounding, and need no tilt.
    """
    totals = np.sort(np.bincount(labels, weights))
    tied = (np.diff(totals) < totals[1:] * TILT / 100).any()
    return weights * (1 + TILT * labels) if tied and weights.min() < weights.max() else weights
