"""Prepares each fold once, and keeps as many as fit in memory."""

import threading
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from swarmsift.spaces import Candidate
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.models import Model
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.prepared_fold import PreparedFold, prepare_fold
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.selection.rules import RANKINGS, TrainingRows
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
        self._table = CodedTable.of(problem.features)
        self._preparations = {model: problem.preparation_for(model) for model in problem.models.values()}
        self._preparations[problem.linear_model] = problem.preparation_for(problem.linear_model)
        self._kept: LRUCache = LRUCache(PREPARED_FOLDS_BYTES, getsizeof=self._cache_share)
        self._selectors: dict[FoldId, Selector] = {}
        self._lock = threading.RLock()
        self.target_in = cache(problem.target_in)

    def rows(self, fold_id: FoldId) -> tuple[np.ndarray, np.ndarray]:
        scope = self._problem.scopes[fold_id.scope]
        return rows_of(scope.outer if fold_id.fold == OUTER else scope.inner[fold_id.partition, fold_id.fold])

    def get(self, fold_id: FoldId, model: Model) -> tuple[PreparedFold, Any]:
        """The fold as this model takes it, and the model's index of it."""
        fold = self._prepared(fold_id, self._preparations[model])
        return fold, self._cached((fold_id, model), lambda: model.index(fold))

    def mask(self, fold_id: FoldId, candidate: Candidate) -> np.ndarray:
        problem = self._problem
        if candidate.rule is None:
            return candidate.mask(problem.space.n_features)
        if fold_id not in self._selectors:
            load_fold = partial(self._prepared, fold_id, problem.selection_preparation)
            rows = TrainingRows(load_fold, problem.space, RANKINGS[problem.ranking])
            self._selectors.setdefault(fold_id, Selector(rows))
        return self._selectors[fold_id].mask(candidate.rule)

    def _prepared(self, fold_id: FoldId, preparation: Preparation) -> PreparedFold:
        def prepare() -> PreparedFold:
            train, test = self.rows(fold_id)
            target, seed = self.target_in(fold_id.scope), self._problem.seed_of(*fold_id)
            return prepare_fold(self._table, target, preparation, target.counted(train), test, seed)

        return self._cached((fold_id, preparation), prepare)

    def _cached(self, key: Hashable, make: Callable[[], Any]) -> Any:
        with self._lock:
            if (entry := self._kept.get(key)) is None:
                entry = self._kept[key] = make()
            return entry

    def _cache_share(self, entry: PreparedFold | tuple[np.ndarray, ...]) -> int:
        # One partition always fits: preparing its folds again for each candidate would cost far more than memory.
        arrays = (entry.train, entry.test) if isinstance(entry, PreparedFold) else entry
        entries_a_fold = 2 * len(self._problem.models) + 1
        n_folds = self._problem.scopes[0].inner.shape[1] + 1
        return min(sum(array.nbytes for array in arrays), PREPARED_FOLDS_BYTES // (n_folds * entries_a_fold))
