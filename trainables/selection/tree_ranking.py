"""Ranks features by what they explain in random trees.

Tests give each column a chance of being relevant. Random trees, which draw columns by that chance, measure
what each explains beside the others. Features are then taken in turn, less what they share with those before.
"""

import numpy as np

from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.selection.relevance import FIXED_POINT

# A short table's trees are small, so it gets more: enough to hold this many rows together.
TREES, FOREST_ROWS, MIN_TREES_A_CLASS = 100, 40_000, 20
MIN_CUTS, MAX_LEAVES, URN = 3, 500, 8192
# The features that are taken in turn, and the columns whose overlap with them counts.
TURNS, COMPARED = 64, 256
ALMOST_ALL = 0.9999  # Even exact copies keep their order.
# Columns with a higher squared correlation are twins. Pooling looser ones would favour blocks of noise.
TWINS = 0.8


def rank(rows: RankedRows, kept: np.ndarray | None = None) -> np.ndarray:
    """The features' indices, best first. Those marked as `kept` lead, so that their twins fall behind."""
    table, chances = rows.table, rows.relevance.chance
    worth = _explained(rows) + 1e-3 * chances  # The chances order those never drawn.
    is_varied = table.any(axis=1)
    return _greedy_order(rows, worth * is_varied, kept)


def _explained(rows: RankedRows) -> np.ndarray:
    from swarmsift.trainables.kernels.trees import tree_gains

    table, targets, chances = rows.table, rows.targets, rows.relevance.chance
    n_rows = table.shape[1]
    # The trees draw from this list, which repeats each column in proportion to its chance.
    urn = chances.cumsum().searchsorted((np.arange(URN) + 0.5) / URN * chances.sum())
    trees = max(max(TREES, FOREST_ROWS // n_rows) // len(targets), MIN_TREES_A_CLASS)
    cuts = max(int(np.sqrt(chances.sum() / chances.max())), MIN_CUTS)
    smallest_node = n_rows // MAX_LEAVES
    whole = np.rint(targets * FIXED_POINT).astype(np.int32)
    weights = None if rows.weights is None else np.rint(rows.weights * FIXED_POINT).clip(1).astype(np.int32)
    gains = [tree_gains(table, target, weights, urn, trees, cuts, smallest_node, rows.rng) for target in whole]
    return np.sum(gains, axis=0) / FIXED_POINT ** (2 if weights is None else 3)


def _greedy_order(rows: RankedRows, worth: np.ndarray, kept: np.ndarray | None) -> np.ndarray:
    """A column offers its own worth and its twins', since the trees divide the credit between them.

    Once it is taken, every other column loses the share of its worth that their squared correlation gives.
    """
    owner = rows.fold.column_feature
    first = [] if kept is None else np.flatnonzero(kept).tolist()
    compared = np.lexsort((-worth, ~np.isin(owner, first)))[:COMPARED]
    owners = owner[compared]
    shared = rows.squared_correlations(compared).clip(max=ALMOST_ALL)
    twins = shared * (shared > TWINS) * (owners[:, None] != owners)
    spent, offered = np.zeros(len(compared)), worth.copy()
    order: list[int] = []
    while True:
        left = worth[compared] * (1 - spent)
        offered[compared] = left + (1 - spent) * np.einsum("ij,j->i", twins, left)
        offers = np.bincount(owner, offered)
        offers[first], offers[order] = np.inf, -1
        if len(order) == min(TURNS, len(offers)):
            rest = np.argsort(-offers, kind="stable")[: len(offers) - len(order)]
            return np.concatenate([order, rest])
        order.append(int(offers.argmax()))
        spent = np.maximum(spent, shared[owners == order[-1]].max(axis=0, initial=0))
