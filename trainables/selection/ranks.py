"""A fold's training rows as a ranking sees them: a sample if they are many, and each column as its ranks."""

import numpy as np

from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.selection.relevance import BLOCK, products, relevance, standardised
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.weighted import relative, weighted

# A long table is sampled down to this many cells, within these numbers of rows.
MAX_CELLS, MIN_ROWS, MAX_ROWS = 4_000_000, 1_000, 20_000
MAX_CLASSES, RARE_CLASS = 30, 5


class RankedRows:
    """The columns and the targets, one to a row, as ranks between 0 and the number of rows; and what tests say."""

    def __init__(self, fold: PreparedFold) -> None:
        self.fold, self.rng = fold, np.random.default_rng(fold.seed)
        self.sample = rows = sample_rows(fold.target, len(fold.train), self.rng)
        target = fold.target.take(rows)
        self.weights = weights = relative(target.weights, np.float32)
        blocks = range(0, len(fold.train), BLOCK)
        self.ranks = np.concatenate([_as_ranks(fold.train[start : start + BLOCK, rows], weights) for start in blocks])
        self.target_ranks = _as_ranks(_targets(target), weights)
        self.table, self.targets = standardised(self.ranks, weights), standardised(self.target_ranks, weights)
        self.relevance = relevance(self.table, self.targets, fold.column_feature, weights)

    def squared_correlations(self, columns: np.ndarray) -> np.ndarray:
        """Of each of these columns with each."""
        table = self.table[columns]
        return (products(weighted(table, self.weights), table) / table.shape[1]) ** 2


def sample_rows(target: Target, width: int, rng: np.random.Generator) -> np.ndarray | slice:
    """Rows are taken from the classes in turn, so that a rare one keeps all of its own."""
    n_rows = len(target)
    count = np.clip(MAX_CELLS // width, MIN_ROWS, MAX_ROWS)
    if n_rows <= count:
        return slice(None)
    turn = rng.permutation(n_rows)
    if isinstance(target, Classes):
        for members in target.indicators():
            turn[members] = rng.permutation(members.sum())
    return np.sort(turn.argsort(kind="stable")[:count])


def _targets(target: Target) -> np.ndarray:
    """The numeric target, or each class against the rest. Too rare a class would fit any column by chance."""
    labels = target.labels
    if target.score_columns == 1:
        return labels[None]
    sizes = np.bincount(labels)
    largest = np.argsort(-np.bincount(labels, target.weights), kind="stable")[:MAX_CLASSES]
    is_common = sizes[largest] >= min(RARE_CLASS, sizes[largest].max())
    return labels == largest[is_common, None]


def _as_ranks(table: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Ranks make outliers and units harmless. Ties share their mean rank, and a row spans as many as it weighs."""
    order = table.argsort(axis=1)
    ordered, is_first = np.take_along_axis(table, order, axis=1), np.ones(table.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_first)
    lengths = np.diff(starts, append=table.size)
    if weights is None:
        middles = starts % table.shape[1] + lengths / 2
    else:
        spans = weights.astype(float)[order]
        ends = spans.cumsum(axis=1).ravel()
        middles = (ends[starts] - spans.ravel()[starts] + ends[starts + lengths - 1]) / 2
    ranks = np.empty(table.shape, np.float32)
    np.put_along_axis(ranks, order, middles.astype(np.float32).repeat(lengths).reshape(table.shape), axis=1)
    return ranks
