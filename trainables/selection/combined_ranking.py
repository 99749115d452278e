"""The default ranking: forward steps, with a say for random trees, which see what no line through a column can."""

import numpy as np

from swarmsift.trainables.selection import forward_ranking, tree_ranking
from swarmsift.trainables.selection.ranks import RankedRows

# Reciprocal rank fusion (Cormack, Clarke and Buettcher, 2009). A small offset lets the first places count most.
FORWARD_WEIGHT, OFFSET = 3, 5


def rank(rows: RankedRows, kept: np.ndarray | None = None) -> np.ndarray:
    """The features' indices, best first."""
    forward_places = forward_ranking.rank(rows, kept).argsort()
    tree_places = tree_ranking.rank(rows, kept).argsort()
    fused = FORWARD_WEIGHT / (OFFSET + forward_places) + 1 / (OFFSET + tree_places)
    # The steps alone fill the first place. Where the trees prefer its twin, the strongest column would else lose it.
    return np.lexsort((-fused, forward_places > 0))
