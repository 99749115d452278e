"""Seeded draws of rows."""

import numpy as np

from swarmsift.trainables.target import Target

FEWEST_OF_A_CLASS = 30


def evenly_by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` rows at even steps through the weights' running sum. If the weights are equal, none occurs more often
    than it must."""
    running = weights.cumsum()
    return running.searchsorted((np.arange(count) + 0.5) / count * running[-1])


def about(most: int, rows: np.ndarray, target: Target, rng: np.random.Generator) -> np.ndarray:
    """About `most` of the rows. A rare class keeps more than its share."""
    if len(rows) <= most:
        return rows
    strata = target.take(rows).strata(bands=1)
    kept = []
    for stratum in np.unique(strata):
        members = rows[strata == stratum]
        count = max(len(members) * most // len(rows), FEWEST_OF_A_CLASS)
        kept.append(rng.permutation(members)[:count])
    return np.sort(np.concatenate(kept))
