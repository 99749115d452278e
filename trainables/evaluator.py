"""Scores candidates on folds that are prepared once."""

import threading
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache

from swarmsift.spaces import Candidate
from swarmsift.trainables.calibration import calibrate, choose_threshold
from swarmsift.trainables.folds import HELD_OUT, Folds
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import Model
from swarmsift.trainables.preparation import PreparedFold, prepare
from swarmsift.trainables.tasks import Outcome, Purpose, Task

PREPARED_FOLDS_BYTES = 400 * 2**20


@dataclass(frozen=True)
class Problem:
    """Everything that a worker needs. It is sent once, whatever the number of candidates."""

    features: pd.DataFrame
    labels: np.ndarray
    scopes: list[Folds]
    model: Model
    metric: str


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._metric = METRICS[problem.metric]
        self._n_classes = int(problem.labels.max()) + 1
        self._n_features = problem.features.shape[1]
        self._n_folds = problem.scopes[0].count
        self._prepared: LRUCache = LRUCache(PREPARED_FOLDS_BYTES, getsizeof=self._cache_share)
        self._preparing = threading.Lock()

    def evaluate(self, task: Task) -> Outcome:
        """A candidate that raises gives a failed outcome, so that the search goes on."""
        act = {Purpose.SCORE: self._score, Purpose.ASSESS: self._assess, Purpose.CALIBRATE: self._calibrate}
        started = time.perf_counter()
        try:
            score, detail = act[task.purpose](task.scope, task.candidate)
        except MemoryError:
            raise  # The machine's fault, not the candidate's: it must not enter the journal as a result.
        except Exception as error:
            return Outcome(error=f"{type(error).__name__}: {error}", seconds=time.perf_counter() - started)
        return Outcome(score, detail, seconds=time.perf_counter() - started)

    def _score(self, scope: int, candidate: Candidate) -> tuple[float, list[float]]:
        scores = [self._metric(*self._decide(scope, fold, candidate)) for fold in range(self._n_folds)]
        return sum(scores) / len(scores), scores

    def _assess(self, scope: int, candidate: Candidate) -> tuple[float, dict[str, float]]:
        train_scores, train_labels = self._out_of_fold(scope, candidate)
        threshold = choose_threshold(train_labels, self._n_classes, self._metric)
        labels, scores = self._decide(scope, HELD_OUT, candidate)
        probabilities, predicted = calibrate(train_scores, train_labels, scores, threshold)
        measured = {name: metric(labels, probabilities, predicted) for name, metric in METRICS.items()}
        return measured[self._problem.metric], measured

    def _calibrate(self, scope: int, candidate: Candidate) -> tuple[float, list[list[float]]]:
        return 0.0, self._out_of_fold(scope, candidate)[0].tolist()

    def _out_of_fold(self, scope: int, candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        """Scores and labels of the scope's rows, in the table's order."""
        labels, scores = zip(*(self._decide(scope, fold, candidate) for fold in range(self._n_folds)), strict=True)
        rows = np.concatenate([test for _, test in self._problem.scopes[scope].inner_splits()])
        order = rows.argsort()
        return np.concatenate(scores)[order], np.concatenate(labels)[order]

    def _decide(self, scope: int, fold: int, candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        """The test rows' labels and scores."""
        prepared, index = self._prepare(scope, fold)
        columns = candidate.mask(self._n_features)[prepared.column_feature].nonzero()[0]
        scores = self._problem.model.decide(prepared, index, columns, candidate.params)
        if not np.isfinite(scores).all():
            raise FloatingPointError("the model's scores are not finite")
        if len(prepared.classes) < self._n_classes:
            scores = self._widen(scores, prepared.classes)
        return prepared.test_labels, scores

    def _widen(self, scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """A class that the training rows lack ranks below all that they hold."""
        known = np.hstack([-scores, scores]) if len(classes) == 2 else scores
        widened = np.full((len(scores), self._n_classes), min(known.min(), 0.0) - 1)
        widened[:, classes] = known
        return widened

    def _prepare(self, scope: int, fold: int) -> tuple[PreparedFold, Any]:
        with self._preparing:
            if (entry := self._prepared.get((scope, fold))) is None:
                problem = self._problem
                prepared = prepare(problem.features, problem.labels, *problem.scopes[scope].split(fold))
                entry = self._prepared[scope, fold] = prepared, problem.model.index(prepared)
            return entry

    def _cache_share(self, entry: tuple[PreparedFold, tuple[np.ndarray, ...]]) -> int:
        # One scope always fits: preparing its folds again for each candidate would cost far more than memory.
        prepared, index = entry
        size = sum(array.nbytes for array in (prepared.train, prepared.test, *index))
        return min(size, PREPARED_FOLDS_BYTES // (self._n_folds + 1))
