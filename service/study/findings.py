"""What the finished searches found, as the fields of a result."""

from typing import Any, NamedTuple

import numpy as np

from swarmsift.settings import Settings
from swarmsift.spaces import Scored
from swarmsift.study.estimate import OverFolds, no_narrower_than_counts, with_equal_classes
from swarmsift.study.result import Point
from swarmsift.study.search import UNLIMITED, Search
from swarmsift.study.stability import stability
from swarmsift.study.study import Searches
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.tasks import Assessment


class HeldOut(NamedTuple):
    """The outer folds' test rows, in the table's order, and what their fold's model said of each."""

    rows: np.ndarray
    folds: np.ndarray
    labels: np.ndarray
    answers: np.ndarray  # Probabilities, with one column for two classes; or a numeric target's values.
    predicted: np.ndarray


class Findings:
    def __init__(self, problem: Problem, searches: Searches, settings: Settings) -> None:
        self._problem, self._searches = problem, searches
        self._over_folds = OverFolds.of(settings) if settings.outer else None
        self._tests = [rows_of(scope.outer)[1] for scope in problem.scopes[1:]]
        self._baseline = self._by_fold(searches.baseline) if settings.outer else []
        self.held_out = self._held_out() if settings.outer else None

    def fields(self) -> dict[str, Any]:
        main = self._searches.main
        return {
            **self._choice(main.best),
            **self._estimate(),
            "front": self._front(),
            "proposals": main.settled,
            "stopped_by": self._searches.stopped_by,
            "failed_candidates": main.failures,
        }

    def _choice(self, answer: Scored) -> dict[str, Any]:
        space, candidate = self._problem.space, answer.candidate
        return {
            "features": candidate.pick(space.features),
            "params": candidate.params,
            "cost": space.price(candidate) if space.costs else None,
            "search_score": answer.score,
        }

    def _estimate(self) -> dict[str, Any]:
        searches, over_folds, space = self._searches, self._over_folds, self._problem.space
        if over_folds is None or self.held_out is None:
            return {}
        names = _assessments(searches.outer)[0].metrics
        metrics = {name: over_folds.interval(self._by_fold(searches.outer, name), name) for name in names}
        truth = self._problem.target.take(self.held_out.rows)
        for name, metric in METRICS.items():
            if counts := metric.counts(truth, self.held_out.predicted):
                metrics[name] = no_narrower_than_counts(metrics[name], *counts)
        estimate, linear = metrics[over_folds.metric], self._by_fold(searches.linear)
        difference = over_folds.difference(estimate.folds, self._baseline)
        masks = np.array([search.best.candidate.mask(space.n_features) for search in [searches.main, *searches.outer]])
        return {
            "estimate": estimate,
            "baseline": over_folds.interval(self._baseline),
            "difference": difference,
            "verdict": difference.verdict,
            "metrics": metrics,
            "linear": over_folds.interval(linear),
            "linear_difference": over_folds.difference(estimate.folds, linear),
            "outer_features": [search.best.candidate.pick(space.features) for search in searches.outer],
            "stability": stability(self._problem, masks[0], masks[1:]),
        }

    def _front(self) -> list[Point]:
        """A point for each limit that every search could meet, unless it only repeats the one before."""
        main, outer, points, before = self._searches.main, self._searches.outer, [], None
        for limit, answer in main.answers.items():
            if limit == UNLIMITED or not all(limit in one.answers and not one.ending(limit).error for one in outer):
                continue
            answers = [search.answers[limit] for search in [main, *outer]]
            if answers != before or limit == main.plan.pick:
                points.append(point := Point(limit=limit, **self._choice(answer)))
                if self._over_folds:
                    point.estimate = self._over_folds.interval(self._by_fold(outer, limit=limit))
                    point.difference = self._over_folds.difference(point.estimate.folds, self._baseline)
            before = answers
        return points

    def _by_fold(self, searches: list[Search], name: str | None = None, limit: float | None = None) -> list[float]:
        """A metric of each search's answer on its fold's test rows. By default, the study's own."""
        problem, assessments = self._problem, _assessments(searches, limit)
        metric = METRICS.get(name or "", problem.metric)
        terms = [
            metric.class_terms(problem.target.take(rows), assessment.answers, assessment.predicted)
            for rows, assessment in zip(self._tests, assessments, strict=True)
        ]
        if terms[0] is not None and np.isnan(np.array(terms)).any():
            return with_equal_classes(np.array(terms))
        return [assessment.metrics[metric.name] for assessment in assessments]

    def _held_out(self) -> HeldOut:
        tests, assessments = self._tests, _assessments(self._searches.outer)
        rows = np.concatenate(tests)
        answers = np.concatenate([assessment.answers for assessment in assessments])
        predicted = np.concatenate([assessment.predicted for assessment in assessments])
        folds, order = np.arange(1, len(tests) + 1).repeat(list(map(len, tests))), rows.argsort()
        labels = self._problem.target.labels[rows]
        return HeldOut(*(values[order] for values in (rows, folds, labels, answers, predicted)))


def _assessments(searches: list[Search], limit: float | None = None) -> list[Assessment]:
    return [assessment for search in searches if (assessment := search.ending(limit).assessment)]
