"""Ranks features on a fold's training rows."""

import numpy as np

from swarmsift.trainables.correlations import with_target
from swarmsift.trainables.preparation import PreparedFold


def rank(fold: PreparedFold) -> np.ndarray:
    """The features' indices, best first."""
    return np.argsort(-with_target(fold), kind="stable")
