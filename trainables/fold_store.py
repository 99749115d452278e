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
from swarmsift.trainables.rules import Picker

PREPARED_FOLDS_BYTES = 300 * 2**20
OUTER = -1


class Place(NamedTuple):
    """An inner fold, or by default the scope's outer split."""

    scope: int
    partition: int = 0
    fold: int = OUTER


class FoldStore:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._maker = FoldMaker(problem.features, problem.labels, problem.preparation)
        self._prepared: LRUCache = LRUCache(PREPARED_FOLDS_BYTES, getsizeof=self._cache_share)
        self._pickers: dict[Place, Picker] = {}
        self._lock = threading.Lock()

    def rows(self, place: Place) -> tuple[np.ndarray, np.ndarray]:
        scope = self._problem.scopes[place.scope]
        return rows_of(scope.outer if place.fold == OUTER else scope.inner[place.partition, place.fold])

    def get(self, place: Place) -> tuple[PreparedFold, Any]:
        """The fold, and the study's model's index of it."""
        with self._lock:
            if (entry := self._prepared.get(place)) is None:
                fold = self._maker.prepare(*self.rows(place), self._problem.seed_of(*place))
                entry = self._prepared[place] = fold, self._problem.model.index(fold)
            return entry

    def mask(self, place: Place, candidate: Candidate) -> np.ndarray:
        if candidate.rule is None:
            return candidate.mask(self._problem.space.n_features)
        if (picker := self._pickers.get(place)) is None:
            picker = self._pickers.setdefault(place, Picker(self._loader(place), self._problem.space))
        return picker.pick(candidate.rule)

    def _loader(self, place: Place) -> Callable[[], PreparedFold]:
        return lambda: self.get(place)[0]

    def _cache_share(self, entry: tuple[PreparedFold, tuple[np.ndarray, ...]]) -> int:
        # One partition always fits: preparing its folds again for each candidate would cost far more than memory.
        fold, index = entry
        size = sum(array.nbytes for array in (fold.train, fold.test, *index))
        return min(size, PREPARED_FOLDS_BYTES // (self._problem.scopes[0].inner.shape[1] + 1))
