"""A worker's evaluators, for studies that share it."""

import threading

from cachetools import LRUCache

from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.fold_store import PREPARED_FOLDS_BYTES
from swarmsift.trainables.problem import Problem

MOST_KEPT = 4  # Each also keeps recent scores.
BYTES_A_CELL = 8


class Evaluators:
    """Keeps those of several studies only if all their prepared folds fit where one long table's would.

    Safe to share between threads.
    """

    def __init__(self, problems: dict[str, Problem], threads: int = 1) -> None:
        """Each of the `threads` may be working on another study."""
        self._problems = problems
        largest = max(map(_prepared_bytes, problems.values()))
        self._kept: LRUCache = LRUCache(max(threads, min(PREPARED_FOLDS_BYTES // largest, MOST_KEPT)))
        self._lock = threading.Lock()

    def of(self, study: str) -> Evaluator:
        with self._lock:
            if study not in self._kept:
                self._kept[study] = Evaluator(self._problems[study])
            return self._kept[study]


def _prepared_bytes(problem: Problem) -> int:
    partitions, folds, rows = problem.scopes[0].inner.shape
    copies = len(problem.scopes) * (partitions * folds + 1) * len(problem.models)
    return copies * rows * problem.space.n_features * BYTES_A_CELL
