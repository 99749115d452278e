"""Carries out tasks: fits a candidate on prepared folds, and measures it."""

import math
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np
from sklearn import config_context

from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.families import Member
from swarmsift.trainables.fold_store import FoldId, FoldStore
from swarmsift.trainables.metrics import Metric, measure_all
from swarmsift.trainables.models.model import Model, labels_by_score
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.score_store import ScoreStore
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.stand_in import Answer, weight_keyword
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import Assessment, Outcome, OutOfFold, Purpose, Task


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._folds = FoldStore(problem)
        self._scores = ScoreStore(self._folds)
        self._fold_metric = problem.metric.for_folds()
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
            score = assessment.metrics[metric.name]  # Where it is undefined, the estimate pools the folds.
            return Outcome(0.0 if math.isnan(score) else score, assessment=assessment)
        if task.purpose == Purpose.CALIBRATE:
            return Outcome(0.0, out_of_fold=self._out_of_fold(task))
        fits = [self._fit(task, fold_id) for fold_id in self._inner(task, task.candidate.partition)]
        return self._measure(fits, self._folds.target_in(task.scope))

    def _measure(self, fits: list["_Fit"], target: Target) -> Outcome:
        """The mean over the folds. If any has no score, such as the AUC of one class, that of all their rows."""
        problem, metric, pooled = self._problem, self._problem.metric, _Pooled(fits, target)
        calibration = None
        if problem.calibrates_each and isinstance(target, Classes) and metric.feels_calibration(target):
            calibration = Calibration.fit(_out_of_fold(fits), target, problem.decision_rule)

        def measure(part: _Fit | _Pooled, by: Metric) -> float:
            if calibration is None:
                return part.measure(by)
            return by.judge(part.truth, *calibration.apply(part.scores(absent=np.nan)))

        scores = [measure(fit, self._fold_metric) for fit in fits]
        defined = [score for score in scores if not math.isnan(score)]
        if len(defined) == len(scores) or (defined and metric.needs_estimator):  # No one estimator made all the rows.
            return Outcome(sum(defined) / len(defined), fold_scores=scores)
        score = math.nan if metric.needs_estimator else metric.or_by_chance(measure(pooled, metric), pooled.truth)
        if math.isnan(score):
            raise ValueError(f"{metric.title} is undefined on these folds: use larger ones, or another metric")
        return Outcome(score, fold_scores=scores)

    def _assess(self, task: Task) -> Assessment:
        target, metric = self._folds.target_in(task.scope), self._fold_metric
        fit = self._fit(task, FoldId(task.scope))
        if isinstance(target, Classes):
            calibration = Calibration.fit(self._out_of_fold(task), target, self._problem.decision_rule)
            answers, predicted = calibration.apply(fit.scores(absent=np.nan))
        else:
            answers = fit.scores()
            predicted = answers[:, 0]
        metrics = measure_all(fit.truth, answers, predicted)
        if metric.needs_estimator:
            metrics[metric.name] = fit.measure(metric)
        else:
            metrics[metric.name] = metric.judge(fit.truth, answers, predicted)
        return Assessment(metrics, answers, predicted)

    def _out_of_fold(self, task: Task) -> OutOfFold:
        """On other folds than those that the candidate won on or, after a race on samples, on all the rows."""
        partition = 0 if self._problem.space.sample_shares else task.candidate.partition + 1
        return _out_of_fold([self._fit(task, fold_id) for fold_id in self._inner(task, partition)])

    def _inner(self, task: Task, partition: int) -> list[FoldId]:
        return [FoldId(task.scope, partition % self._n_partitions, fold) for fold in range(self._n_folds)]

    def _fit(self, task: Task, fold_id: FoldId) -> "_Fit":
        problem, candidate = self._problem, task.candidate
        if task.linear:
            members = [Member(problem.target.reference_model, problem.linear_model, candidate.params)]
        else:
            members = problem.members(candidate)
        return _Fit(members, self._folds.mask(fold_id, candidate), fold_id, self._folds, self._scores)


class _Fit:
    """One candidate on one fold. Its answers are in terms of all the table's classes."""

    def __init__(
        self, members: list[Member], mask: np.ndarray, fold_id: FoldId, folds: FoldStore, scores: ScoreStore
    ) -> None:
        self._members, self._mask, self._fold_id = members, mask, fold_id
        self._folds, self._store = folds, scores
        fold, _ = folds.get(fold_id, members[0].model)
        self._trained_on, self.truth = fold.target, fold.test_target

    @property
    def rows(self) -> np.ndarray:
        return self._folds.rows(self._fold_id)[1]

    @cached_property
    def _own_scores(self) -> np.ndarray:
        parts = [one.weight * self._store.scores(self._fold_id, self._mask, one) for one in self._members]
        scores = sum(parts[1:], parts[0])
        if not np.isfinite(scores).all():
            raise FloatingPointError("the model's scores are not finite")
        return scores

    def scores(self, absent: float = 0.0) -> np.ndarray:
        """A class that the training rows lack gets `absent` in every row."""
        return self._trained_on.in_table_terms(self._own_scores, self.truth, absent)

    def predicted(self) -> np.ndarray:
        """A quantity's values, or class numbers by the model's own boundary."""
        if not isinstance(self._trained_on, Classes):
            return self.scores()[:, 0]
        if len(self._members) > 1:
            return self._trained_on.classes[labels_by_score(self._own_scores)]
        _, model, params, _ = self._members[0]
        fold, index = self._folds.get(self._fold_id, model)
        return self._trained_on.classes[model.predict(fold, index, fold.columns_of(self._mask), params)]

    def measure(self, metric: Metric) -> float:
        """Without calibration."""
        if not isinstance(metric, ScorerMetric):
            return metric(self.truth, self.predicted() if metric.needs == "labels" else self.scores())
        model = self.model
        if metric.needs_estimator or metric.needs == "probabilities" or not model.is_compiled:
            weights = weight_keyword(self.truth.weights)
            return float(metric.scorer(*self._fitted, model.own_labels(self.truth.labels), **weights))
        return metric.judge_methods(
            self.truth, model.own_labels, predict=self.own_predictions, decision_function=self.scores
        )

    @property
    def model(self) -> Model:
        return self._members[0].model

    @cached_property
    def _fitted(self) -> tuple[Any, np.ndarray]:
        """The lone model's own estimator, and the test rows as it takes them."""
        fold, _ = self._folds.get(self._fold_id, self.model)
        return self.model.fit_fold(fold, fold.columns_of(self._mask), self._members[0].params)

    def own_predictions(self) -> np.ndarray:
        """The predictions, as a scorer sees them."""
        return self.model.own_labels(self.predicted())

    def own_probabilities(self) -> np.ndarray:
        estimator, test = self._fitted
        probabilities = np.zeros((len(test), cast(Classes, self.truth).n_classes))
        probabilities[:, cast(Classes, self._trained_on).classes] = estimator.predict_proba(test)
        return probabilities


class _Pooled:
    """The test rows of several folds, as if they were one."""

    def __init__(self, fits: list[_Fit], target: Target) -> None:
        self._fits, self._target = fits, target

    @cached_property
    def truth(self) -> Target:
        return self._target.take(self._joined(lambda fit: fit.rows))

    def scores(self, absent: float = 0.0) -> np.ndarray:
        return self._joined(lambda fit: fit.scores(absent))

    def measure(self, metric: Metric) -> float:
        """Without calibration."""
        if not isinstance(metric, ScorerMetric):
            return metric(self.truth, self._joined(_Fit.predicted) if metric.needs == "labels" else self.scores())
        methods: dict[str, Answer] = {"predict": lambda: self._joined(_Fit.own_predictions)}
        if metric.needs == "probabilities":
            methods["predict_proba"] = lambda: self._joined(_Fit.own_probabilities)
        else:
            methods["decision_function"] = self.scores
        return metric.judge_methods(self.truth, self._fits[0].model.own_labels, **methods)

    def _joined(self, answer: Callable[[_Fit], np.ndarray]) -> np.ndarray:
        return np.concatenate([answer(fit) for fit in self._fits])


def _out_of_fold(fits: list[_Fit]) -> OutOfFold:
    rows = np.concatenate([fit.rows for fit in fits])
    return OutOfFold(rows, np.concatenate([fit.scores(absent=np.nan) for fit in fits]))
