"""Prepares each fold once, and keeps as many as fit in memory."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from swarmsift.spaces import Candidate
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.preparation import FoldMaker, PreparedFold
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.selection.selector import Selector

PREPARED_FOLDS_BYTES = 300 * 2**20
OUTER = -1


class FoldId(NamedTuple):
    """An inner fold, or by default the scope's outer split."""

    scope: int
    partition: int = 0
    fold: int = OUTER


class FoldStore:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._maker = FoldMaker(problem.features, problem.target, problem.preparation)
        self._prepared: LRUCache = LRUCache(PREPARED_FOLDS_BYTES, getsizeof=self._cache_share)
        self._selectors: dict[FoldId, Selector] = {}
        self._lock = threading.Lock()

    def rows(self, fold_id: FoldId) -> tuple[np.ndarray, np.ndarray]:
        scope = self._problem.scopes[fold_id.scope]
        return rows_of(scope.outer if fold_id.fold == OUTER else scope.inner[fold_id.partition, fold_id.fold])

    def get(self, fold_id: FoldId) -> tuple[PreparedFold, Any]:
        """The fold, and the study's model's index of it."""
        with self._lock:
            if (entry := self._prepared.get(fold_id)) is None:
                fold = self._maker.prepare(*self.rows(fold_id), self._problem.seed_of(*fold_id))
                entry = self._prepared[fold_id] = fold, self._problem.model.index(fold)
            return entry

    def mask(self, fold_id: FoldId, candidate: Candidate) -> np.ndarray:
        if candidate.rule is None:
            return candidate.mask(self._problem.space.n_features)
        if (selector := self._selectors.get(fold_id)) is None:
            selector = self._selectors.setdefault(fold_id, Selector(self._loader(fold_id), self._problem.space))
        return selector.mask(candidate.rule)

    def _loader(self, fold_id: FoldId) -> Callable[[], PreparedFold]:
        return lambda: self.get(fold_id)[0]

    def _cache_share(self, entry: tuple[PreparedFold, tuple[np.ndarray, ...]]) -> int:
        # One partition always fits: preparing its folds again for each candidate would cost far more than memory.
        fold, index = entry
        size = sum(array.nbytes for array in (fold.train, fold.test, *index))
        return min(size, PREPARED_FOLDS_BYTES // (self._problem.scopes[0].inner.shape[1] + 1))
