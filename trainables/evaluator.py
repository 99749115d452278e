"""Carries out tasks: fits a candidate on prepared folds, and measures it."""

import math
import time
from collections.abc import Callable
from functools import cache

import numpy as np
from sklearn import config_context

from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.families import Member
from swarmsift.trainables.fits import Fit, Pooled
from swarmsift.trainables.fold_store import FoldId, FoldStore
from swarmsift.trainables.metrics import Metric, measure_all
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.score_store import ScoreStore
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import Assessment, Figure, Outcome, OutOfFold, Purpose, Task


class Evaluator:
    """Safe to share between threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._folds = FoldStore(problem)
        self._scores = ScoreStore(self._folds)
        self._seed_of = cache(problem.seed_of)
        self._fold_metric = problem.metric.for_folds()
        self._other_metrics = {name: (metric, metric.for_folds()) for name, metric in problem.other_metrics.items()}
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
            if any(model.raises_failures for model in self._problem.models.values()):
                raise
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
        return self._score(fits, self._folds.target_in(task.scope))

    def _score(self, fits: list[Fit], target: Target) -> Outcome:
        metric = self._problem.metric

        @cache
        def calibration() -> Calibration:
            assert isinstance(target, Classes)
            return Calibration.fit(_out_of_fold(fits), target, self._problem.decision_rule)

        score = self._measure(fits, target, calibration, metric, self._fold_metric)
        if math.isnan(score.overall):
            raise ValueError(f"{metric.title} is undefined on these folds: use larger ones, or another metric")
        figures = {name: self._measure(fits, target, calibration, *both) for name, both in self._other_metrics.items()}
        for name in dict.fromkeys(name for fit in fits for name in fit.figures):
            figures[name] = _mean([fit.figures.get(name, math.nan) for fit in fits])
        return Outcome(score.overall, fold_scores=score.by_fold, figures=figures or None)

    def _measure(
        self,
        fits: list[Fit],
        target: Target,
        calibration: Callable[[], Calibration],
        metric: Metric,
        fold_metric: Metric,
    ) -> Figure:
        """The mean over the folds. If any has no score, such as the AUC of one class, that of all their rows."""
        calibrates = self._problem.calibrates_each and isinstance(target, Classes) and metric.feels_calibration(target)

        def measure(part: Fit | Pooled, by: Metric) -> float:
            if not calibrates:
                return part.measure(by)
            return by.judge(part.truth, *calibration().apply(part.scores(absent=np.nan)))

        scores = [measure(fit, fold_metric) for fit in fits]
        if metric.needs_estimator or not any(map(math.isnan, scores)):  # No one estimator made all the rows.
            return _mean(scores)
        pooled = Pooled(fits, target)
        return Figure(metric.or_by_chance(measure(pooled, metric), pooled.truth), scores)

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
        partition = 0 if self._problem.space.sample_sizes else task.candidate.partition + 1
        return _out_of_fold([self._fit(task, fold_id) for fold_id in self._inner(task, partition)])

    def _inner(self, task: Task, partition: int) -> list[FoldId]:
        return [FoldId(task.scope, partition % self._n_partitions, fold) for fold in range(self._n_folds)]

    def _fit(self, task: Task, fold_id: FoldId) -> Fit:
        problem, candidate = self._problem, task.candidate
        if task.linear:
            members = [Member(problem.target.linear_family, problem.linear_model, candidate.params)]
        else:
            members = problem.members(candidate)
        fit_type, mask = members[0].model.fit_type or Fit, self._folds.mask(fold_id, candidate)
        return fit_type(members, mask, fold_id, self._seed_of(*fold_id), self._folds, self._scores)


def _mean(by_fold: list[float]) -> Figure:
    """Of the folds that have a figure."""
    defined = [value for value in by_fold if not math.isnan(value)]
    return Figure(sum(defined) / len(defined) if defined else math.nan, by_fold)


def _out_of_fold(fits: list[Fit]) -> OutOfFold:
    rows = np.concatenate([fit.rows for fit in fits])
    return OutOfFold(rows, np.concatenate([fit.scores(absent=np.nan) for fit in fits]))
