"""The estimate for unseen rows: how the outer searches' answers did on the rows that they left out."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from swarmsift.study.intervals import OverFolds, no_narrower_than_counts, with_equal_classes
from swarmsift.study.result import Interval
from swarmsift.study.search import Search
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.metrics import METRICS, Metric
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.tasks import Assessment, Outcome


class OuterFold(NamedTuple):
    """Three searches on one outer fold's training rows."""

    search: Search  # The study's own, repeated.
    baseline: Search
    linear: Search


class HeldOut(NamedTuple):
    """The outer folds' test rows, in the table's order, and what their fold's model said of each."""

    rows: np.ndarray
    folds: np.ndarray
    labels: np.ndarray
    answers: np.ndarray  # Probabilities, with one column for two classes; or a numeric target's values.
    predicted: np.ndarray


class OuterValidation:
    """Figures from outer folds whose searches have ended."""

    def __init__(self, problem: Problem, folds: list[OuterFold], in_time_order: bool) -> None:
        self._problem = problem
        self._test_rows = [rows_of(scope.outer)[1] for scope in problem.scopes[1:]]
        self._over_folds = OverFolds.of(problem.metric.name, len(folds), in_time_order)
        self.searches = [fold.search for fold in folds]
        self.baseline = self._interval([fold.baseline.ending() for fold in folds], problem.metric)
        self.linear = self._interval([fold.linear.ending() for fold in folds], problem.metric)
        self._outcomes = [search.ending() for search in self.searches]

    def metrics(self) -> dict[str, Interval]:
        """Every metric that fits the target."""
        truth = self._problem.target.take(self.held_out.rows)
        intervals = {}
        for name in _assessments(self._outcomes)[0].metrics:
            metric = METRICS.get(name, self._problem.metric)
            intervals[name] = self._interval(self._outcomes, metric)
            if counts := metric.counts(truth, self.held_out.predicted):
                intervals[name] = no_narrower_than_counts(intervals[name], *counts)
        return intervals

    def estimate_under(self, limit: float) -> Interval:
        return self._interval([search.ending(limit) for search in self.searches], self._problem.metric)

    def estimate_of(self, family: str) -> Interval | None:
        """None unless every outer search has tested an answer of this family."""
        outcomes = [
            search.ending_of(search.family_answers[family])
            for search in self.searches
            if family in search.family_answers
        ]
        if len(_assessments(outcomes)) < len(self.searches):
            return None
        return self._interval(outcomes, self._problem.metric)

    def difference(self, ours: Interval, theirs: Interval) -> Interval:
        """Paired by fold."""
        return self._over_folds.difference(ours.folds, theirs.folds)

    @cached_property
    def held_out(self) -> HeldOut:
        assessments = _assessments(self._outcomes)
        rows = np.concatenate(self._test_rows)
        folds = np.concatenate([np.full(len(tested), fold) for fold, tested in enumerate(self._test_rows, start=1)])
        labels = self._problem.target.labels[rows]
        answers = np.concatenate([assessment.answers for assessment in assessments])
        predicted = np.concatenate([assessment.predicted for assessment in assessments])
        order = rows.argsort()
        return HeldOut(rows[order], folds[order], labels[order], answers[order], predicted[order])

    def _interval(self, outcomes: list[Outcome], metric: Metric) -> Interval:
        """Over the folds, of each search's answer on its fold's test rows."""
        assessments = _assessments(outcomes)
        by_fold = [assessment.metrics[metric.name] for assessment in assessments]
        terms = [
            metric.class_terms(self._problem.target.take(rows), assessment.answers, assessment.predicted)
            for rows, assessment in zip(self._test_rows, assessments, strict=True)
        ]
        if terms[0] is not None and np.isnan(np.array(terms)).any():  # A fold could not judge some class.
            by_fold = with_equal_classes(np.array(terms))
        return self._over_folds.interval(by_fold, metric.name)


def _assessments(outcomes: list[Outcome]) -> list[Assessment]:
    return [outcome.assessment for outcome in outcomes if outcome.assessment]
