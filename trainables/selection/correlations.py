"""Absolute Pearson correlations on a fold's training rows. A category counts with its strongest column."""

import numpy as np

from swarmsift.trainables.prepared_fold import PreparedFold

BLOCK = 512


def unit_rows(table: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Centred and of length one, so that a product of two rows is their correlation. A constant row is all 0."""
    centred = table - table.mean(axis=1, keepdims=True, dtype=float)
    if weights is not None:
        centred = (centred - np.average(centred, axis=1, weights=weights, keepdims=True)) * np.sqrt(weights)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)


def with_target(fold: PreparedFold) -> np.ndarray:
    """For each feature. With classes, the strongest of one against the rest."""
    table, targets = (unit_rows(series, fold.target.weights) for series in (fold.train, fold.target.indicators()))
    return fold.by_feature(np.abs(table @ targets.T).max(axis=1))


def closest_partners(fold: PreparedFold) -> np.ndarray:
    """For each feature, the other feature that is most correlated with it."""
    table, owner = unit_rows(fold.train, fold.target.weights), fold.column_feature
    partner, closeness = np.empty_like(owner), np.empty(len(owner))
    for start in range(0, len(table), BLOCK):
        block = slice(start, start + BLOCK)
        correlations = np.where(owner[block, None] == owner, -1, np.abs(table[block] @ table.T))
        partner[block], closeness[block] = owner[correlations.argmax(axis=1)], correlations.max(axis=1)
    order = np.lexsort((-closeness, owner))
    _, first_of_each_feature = np.unique(owner[order], return_index=True)
    return partner[order[first_of_each_feature]]
