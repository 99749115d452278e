"""Prepares each fold once, and keeps as many as fit in memory."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from swarmsift.spaces import Candidate
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.models import Model
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.prepared_fold import PreparedFold, prepare_fold
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.selection.ranks import sample_rows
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
        self._table = problem.coded_table or CodedTable.of(problem.features)
        self._preparations = {model: problem.preparation_for(model) for model in problem.models.values()}
        self._preparations[problem.linear_model] = problem.preparation_for(problem.linear_model)
        self._kept: LRUCache = LRUCache(PREPARED_FOLDS_BYTES, getsizeof=self._cache_share)
        self._selectors: dict[FoldId, Selector] = {}
        self._lock = threading.RLock()
        self.target_in = cache(problem.target_in)
        self.scores_in = cache(self._count_scores)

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
            load_sample = partial(self._ranked_sample, fold_id) if problem.space.sample_sizes else None
            rows = TrainingRows(load_fold, problem.space, RANKINGS[problem.ranking], load_sample)
            self._selectors.setdefault(fold_id, Selector(rows))
        return self._selectors[fold_id].mask(candidate.rule)

    def _ranked_sample(self, fold_id: FoldId) -> PreparedFold:
        problem, target = self._problem, self.target_in(fold_id.scope)
        train, seed = target.counted(self.rows(fold_id)[0]), problem.seed_of(*fold_id)
        sample = train[sample_rows(target.take(train), problem.space.n_features, np.random.default_rng(seed))]
        if len(sample) == len(train):
            return self._prepared(fold_id, problem.selection_preparation)
        return self._prepare(fold_id, problem.selection_preparation, sample, sample[:0])

    def _count_scores(self, fold_id: FoldId) -> int:
        """How many a model gives on the fold's test rows."""
        return len(self.rows(fold_id)[1]) * self._problem.target.score_columns

    def _prepared(self, fold_id: FoldId, preparation: Preparation) -> PreparedFold:
        def prepare() -> PreparedFold:
            train, test = self.rows(fold_id)
            return self._prepare(fold_id, preparation, self.target_in(fold_id.scope).counted(train), test)

        return self._cached((fold_id, preparation), prepare)

    def _prepare(self, fold_id: FoldId, preparation: Preparation, train: np.ndarray, test: np.ndarray) -> PreparedFold:
        problem, target = self._problem, self.target_in(fold_id.scope)
        fold = prepare_fold(self._table, target, preparation, train, test, problem.seed_of(*fold_id))
        return fold if problem.groups is None else replace(fold, subjects=problem.groups[train])

    def _cached(self, key: Hashable, make: Callable[[], Any]) -> Any:
        with self._lock:
            if (entry := self._kept.get(key)) is None:
                entry = self._kept[key] = make()
            return entry

    def _cache_share(self, entry: PreparedFold | tuple[np.ndarray, ...]) -> int:
        arrays = (entry.train, entry.test) if isinstance(entry, PreparedFold) else entry
        return min(sum(array.nbytes for array in arrays), PREPARED_FOLDS_BYTES // self._entries_that_fit)

    @cached_property
    def _entries_that_fit(self) -> int:
        """However large they are: preparing a partition's folds again for each candidate would cost far more."""
        n_models, n_folds = len(self._problem.models), self._problem.scopes[0].inner.shape[1]
        if self._problem.space.sample_sizes:  # They are so large that there is no room for spare ones.
            return (n_models + 1) * n_folds + 2
        return (2 * n_models + 1) * (n_folds + 1)
