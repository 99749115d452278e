"""The default ranking: forward steps, with a say for random trees, which see what no line through a column can."""

import numpy as np

from swarmsift.trainables.selection import differences, forward_ranking, tree_ranking
from swarmsift.trainables.selection.ranks import RankedRows

# Reciprocal rank fusion (Cormack, Clarke and Buettcher, 2009). A small offset lets the first places count most.
FORWARD_WEIGHT, OFFSET = 3, 5
COMPARED = 30  # The places of each ranking in which twins are looked for.


def rank(rows: RankedRows, kept: np.ndarray | None = None) -> np.ndarray:
    """The features' indices, best first."""
    forward_places = forward_ranking.rank(rows, kept).argsort()
    tree_places = _with_the_same_twins(tree_ranking.rank(rows, kept).argsort(), forward_places, rows)
    fused = FORWARD_WEIGHT / (OFFSET + forward_places) + 1 / (OFFSET + tree_places)
    order = np.argsort(-fused, kind="stable")
    always_first = [] if kept is None else order[kept[order]]
    return np.array(list(dict.fromkeys([*always_first, *differences.leading_features(rows, order), *order])))


def _with_the_same_twins(tree_places: np.ndarray, forward_places: np.ndarray, rows: RankedRows) -> np.ndarray:
    """Where the trees prefer the other of two twins, the two change places. Else both would lead, or neither."""
    owner = rows.fold.column_feature
    is_leading = np.minimum(tree_places, forward_places) < COMPARED
    has_one_column = np.bincount(owner) == 1
    columns = np.flatnonzero((is_leading & has_one_column)[owner])
    columns = columns[forward_places[owner[columns]].argsort()]
    are_twins = rows.squared_correlations(columns) > tree_ranking.TWINS
    pairs = np.argwhere(np.triu(are_twins, 1))  # In each, the forward ranking prefers the first.
    places = tree_places.copy()
    for first, second in owner[columns][pairs].tolist():
        if places[second] < places[first]:
            places[first], places[second] = places[second], places[first]
    return places
