"""Carries out tasks: fits a candidate on prepared folds, and measures it."""

import time

import numpy as np
from sklearn import config_context

from swarmsift.spaces import Candidate
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.fold_store import FoldId, FoldStore
from swarmsift.trainables.metrics import Metric, measure_all
from swarmsift.trainables.models import Model
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Assessment, Outcome, OutOfFold, Purpose, Task


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._folds = FoldStore(problem)
        self._n_partitions, self._n_folds, _ = problem.scopes[0].inner.shape

    def evaluate(self, task: Task) -> Outcome:
        """A candidate that raises gives a failed outcome, so that the search goes on."""
        started, bits = time.perf_counter(), b""
        try:
            if task.candidate.rule:
                bits = np.packbits(self._folds.mask(FoldId(task.scope), task.candidate)).tobytes()
            with config_context(assume_finite=True):
                outcome = self._carry_out(task)
            if not np.isfinite(outcome.score):
                raise FloatingPointError("the score is not finite")
        except MemoryError:
            raise  # The machine's fault, not the candidate's: it must not enter the journal as a result.
        except Exception as error:
            outcome = Outcome(error=f"{type(error).__name__}: {error}")
        return outcome._replace(seconds=time.perf_counter() - started, bits=bits)

    def _carry_out(self, task: Task) -> Outcome:
        metric = self._problem.metric
        if task.purpose == Purpose.ASSESS:
            assessment = self._assess(task)
            return Outcome(assessment.metrics[metric.name], assessment=assessment)
        if task.purpose == Purpose.CALIBRATE:
            return Outcome(0.0, out_of_fold=self._out_of_fold(task))
        scores = [self._fit(task, fold_id).measure(metric) for fold_id in self._inner(task, task.candidate.partition)]
        return Outcome(sum(scores) / len(scores), fold_scores=scores)

    def _assess(self, task: Task) -> Assessment:
        target, metric = self._problem.target, self._problem.metric
        fit = self._fit(task, FoldId(task.scope))
        if isinstance(target, Classes):
            calibration = Calibration.fit(self._out_of_fold(task), target, self._problem.decision_rule)
            answers, predicted = calibration.apply(fit.scores(absent=np.nan))
        else:
            answers = fit.scores()
            predicted = answers[:, 0]
        metrics = measure_all(fit.truth, answers, predicted)
        if isinstance(metric, ScorerMetric) and metric.needs_estimator:
            metrics[metric.name] = fit.measure(metric)
        else:
            metrics[metric.name] = metric.judge(fit.truth, answers, predicted)
        return Assessment(metrics, answers, predicted)

    def _out_of_fold(self, task: Task) -> OutOfFold:
        """On other folds than those that the candidate won on."""
        fold_ids = self._inner(task, task.candidate.partition + 1)
        rows = [self._folds.rows(fold_id)[1] for fold_id in fold_ids]
        scores = [self._fit(task, fold_id).scores(absent=np.nan) for fold_id in fold_ids]
        return OutOfFold(np.concatenate(rows), np.concatenate(scores))

    def _inner(self, task: Task, partition: int) -> list[FoldId]:
        return [FoldId(task.scope, partition % self._n_partitions, fold) for fold in range(self._n_folds)]

    def _fit(self, task: Task, fold_id: FoldId) -> "_Fit":
        model = self._problem.linear_model if task.linear else self._problem.model
        return _Fit(model, self._folds, fold_id, task.candidate)


class _Fit:
    """One candidate on one fold. Its answers are in terms of all the table's classes."""

    def __init__(self, model: Model, folds: FoldStore, fold_id: FoldId, candidate: Candidate) -> None:
        self._model, self._params = model, candidate.params
        self._fold, self._index = folds.get(fold_id)
        self._columns = folds.mask(fold_id, candidate)[self._fold.column_feature].nonzero()[0]
        self.truth = self._fold.test_target

    def scores(self, absent: float = 0.0) -> np.ndarray:
        """A class that the training rows lack gets `absent` in every row."""
        scores = self._model.decide(self._fold, self._index, self._columns, self._params)
        if not np.isfinite(scores).all():
            raise FloatingPointError("the model's scores are not finite")
        return self._fold.target.in_table_terms(scores, self.truth, absent)

    def predicted(self) -> np.ndarray:
        """Class numbers, or a quantity's values."""
        if not isinstance(target := self._fold.target, Classes):
            return self.scores()[:, 0]
        return target.classes[self._model.predict(self._fold, self._index, self._columns, self._params)]

    def measure(self, metric: Metric) -> float:
        if not isinstance(metric, ScorerMetric):
            return metric(self.truth, self.predicted() if metric.needs == "labels" else self.scores())
        model = self._model
        if metric.needs_estimator or metric.needs == "probabilities" or not model.is_compiled:
            estimator, test = model.fit_fold(self._fold, self._columns, self._params)
            return float(metric.scorer(estimator, test, model.own_labels(self.truth.labels)))
        return metric.judge_methods(
            self.truth,
            model.own_labels,
            predict=lambda: model.own_labels(self.predicted()),
            decision_function=self.scores,
        )
