"""The estimate for unseen rows: how the outer searches' answers did on the rows that they left out."""

import warnings
from dataclasses import replace
from functools import cached_property
from math import isnan
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import StudyError
from swarmsift.study.intervals import OverFolds, no_narrower_than_counts, pseudo_values, with_equal_classes
from swarmsift.study.plan import Plan
from swarmsift.study.result import Interval
from swarmsift.study.search import Search
from swarmsift.study.site_blocks import site_blocks
from swarmsift.study.tested_rows import subjects_among
from swarmsift.trainables.folds import HELD_OUT_BLOCKS
from swarmsift.trainables.metrics import METRICS, Metric
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Target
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
    truth: Target  # With the weights that the figures give them.
    answers: np.ndarray  # Probabilities, with one column for two classes; or a numeric target's values.
    predicted: np.ndarray


class OuterValidation:
    """Figures from outer folds whose searches have ended, each for its answer within the delivered size or cost."""

    def __init__(self, problem: Problem, folds: list[OuterFold], plan: Plan) -> None:
        self._problem, self._by_site = problem, plan.by_site
        self._test_rows = [scope.test_rows for scope in problem.scopes[1:]]
        self._truths = [problem.target_in(fold).take(rows) for fold, rows in enumerate(self._test_rows, start=1)]
        self._block_of_fold = self._pool_small_sites() if plan.by_site else np.arange(len(folds))
        self._over_folds = OverFolds.of(problem.metric.name, self._block_of_fold.max() + 1, plan.in_time_order)
        self.searches = [fold.search for fold in folds]
        self.baseline = self.interval_of([fold.baseline.ending() for fold in folds], problem.metric)
        self.linear = self.interval_of([fold.linear.ending() for fold in folds], problem.metric)
        self.size_in_doubt = self._is_size_in_doubt()
        self.answers = [search.best if self.size_in_doubt else search.matched for search in self.searches]
        self._outcomes = [search.ending_of(answer) for search, answer in zip(self.searches, self.answers, strict=True)]

    def _pool_small_sites(self) -> np.ndarray:
        rows, groups = len(self._problem.target), self._problem.groups
        subjects = subjects_among([] if groups is None else [groups], rows)
        return site_blocks([subjects[tested] for tested in self._test_rows])

    def _is_size_in_doubt(self) -> bool:
        """The delivered size was chosen on all the rows, so without a signal it is the one that was lucky on them.

        The searches' own choices know nothing of that size. They count if they may be chance, and score lower.
        """
        own = [search.ending() for search in self.searches]
        matched = [search.ending_of(search.matched) for search in self.searches]
        target, metric = self._problem.target, self._problem.metric
        yardstick = METRICS[target.default_metric]
        chance = yardstick.chance([])
        assert chance is not None
        if self.interval_of(own, yardstick).low > chance:
            return False
        return self.interval_of(own, metric).mean < self.interval_of(matched, metric).mean

    def metrics(self) -> dict[str, Interval]:
        """Every metric that fits the target, unless it is undefined even on all the tested rows together."""
        own, truth = self._problem.metric, self.held_out.truth
        share = self._independent_share()
        intervals = {}
        for name in _assessments(self._outcomes)[0].metrics:
            metric = own if name == own.name else METRICS[name]
            if metric is not own and isnan(metric.judge(truth, self.held_out.answers, self.held_out.predicted)):
                continue
            intervals[name] = self.interval_of(self._outcomes, metric)
            if counts := metric.counts(truth, self.held_out.predicted):
                intervals[name] = no_narrower_than_counts(intervals[name], *counts, independent_share=share)
        return intervals

    @property
    def undefined_folds(self) -> int:
        """How many outer folds have no score of their own."""
        return sum(isnan(one.metrics[self._problem.metric.name]) for one in _assessments(self._outcomes))

    def estimate_under(self, limit: float) -> Interval:
        return self.interval_of([search.ending(limit) for search in self.searches], self._problem.metric)

    def estimate_of(self, family: str) -> Interval | None:
        """None unless every outer search has tested an answer of this family."""
        outcomes = [
            search.ending_of(search.family_answers[family])
            for search in self.searches
            if family in search.family_answers
        ]
        if len(_assessments(outcomes)) < len(self.searches):
            return None
        return self.interval_of(outcomes, self._problem.metric)

    def difference(self, ours: Interval, theirs: Interval, metric: str | None = None) -> Interval:
        """Paired by fold. By default, of the study's own metric."""
        return self._over_folds.difference(ours.folds, theirs.folds, metric)

    @cached_property
    def held_out(self) -> HeldOut:
        return self.held_out_of(self._outcomes)

    def held_out_of(self, outcomes: list[Outcome]) -> HeldOut:
        assessments = _assessments(outcomes)
        rows = np.concatenate(self._test_rows)
        folds = np.concatenate([np.full(len(tested), fold) for fold, tested in enumerate(self._test_rows, start=1)])
        answers = np.concatenate([assessment.answers for assessment in assessments])
        predicted = np.concatenate([assessment.predicted for assessment in assessments])
        order = rows.argsort()
        return HeldOut(rows[order], folds[order], self._tested.take(order), answers[order], predicted[order])

    @cached_property
    def _tested(self) -> Target:
        """The test rows, fold after fold."""
        tested = self._problem.target.take(np.concatenate(self._test_rows))
        if tested.weights is None:
            return tested
        return replace(tested, weights=np.concatenate([truth.row_weights for truth in self._truths]))

    @cached_property
    def _blocks(self) -> np.ndarray:
        """For each of `_tested`, its fold's block. A lone held-out part's groups are dealt into blocks at random."""
        if len(self._test_rows) > 1:
            return np.repeat(self._block_of_fold, [len(rows) for rows in self._test_rows])
        (rows,), groups = self._test_rows, self._problem.groups
        distinct, group = np.unique(rows if groups is None else groups[rows], return_inverse=True)
        return np.random.default_rng(self._problem.seed).permutation(len(distinct))[group] % HELD_OUT_BLOCKS

    def _independent_share(self) -> float:
        """Of the tested rows. Those of a group that has one label throughout, as a subject does, count as one."""
        groups, labels = self._problem.groups, self.held_out.truth.labels
        if groups is None:
            return 1.0
        by_group = pd.Series(labels).groupby(groups[self.held_out.rows])
        return float(by_group.size().where(by_group.nunique() > 1, 1).sum() / len(labels))

    def interval_of(self, outcomes: list[Outcome], metric: Metric) -> Interval:
        """Over the folds, of each search's answer on its fold's test rows."""
        assessments = _assessments(outcomes)
        by_fold = [assessment.metrics[metric.name] for assessment in assessments]
        is_undefined = np.isnan(by_fold)
        if len(self._test_rows) == 1:
            return self._over_folds.interval(self._pooled(assessments, metric), metric.name)
        if metric.needs_estimator and is_undefined.all():
            raise StudyError(f"{metric.title} is undefined in every outer fold. Use fewer, with --outer.")
        if self._by_site:
            has_several_scores = len(np.unique(self._block_of_fold[~is_undefined])) > 1
            if metric.needs_estimator or (has_several_scores and not metric.is_of_counts()):
                return self._over_folds.interval(self._over_sites(by_fold), metric.name)
        if metric.needs_estimator:
            terms = np.array(by_fold)[:, None]
        elif metric.is_of_counts() or is_undefined.any():
            return self._over_folds.interval(self._pooled(assessments, metric), metric.name)
        else:
            terms = np.array([self._terms(*fold, metric) for fold in zip(self._truths, assessments, strict=True)])
        if np.isnan(terms).any():
            by_fold = with_equal_classes(terms)
        return self._over_folds.interval(by_fold, metric.name)

    def _over_sites(self, scores: list[float]) -> list[float]:
        """A figure for each block of sites. Their mean is that of the scores, each by its site's size.

        Rows are never compared across sites, whose models and patients differ. A site without a score is left out.
        """
        weights = np.array([truth.row_weights.sum() for truth in self._truths]) * ~np.isnan(scores)
        parts = np.bincount(self._block_of_fold, weights * np.nan_to_num(scores))
        weights = np.bincount(self._block_of_fold, weights)
        with np.errstate(invalid="ignore"):  # If only one block has a score.
            without_each = (parts.sum() - parts) / (weights.sum() - weights)
        return pseudo_values(parts.sum() / weights.sum(), without_each.tolist())

    def _terms(self, truth: Target, assessment: Assessment, metric: Metric) -> np.ndarray:
        """NaN for a class that the fold cannot judge."""
        if metric.terms is None:
            return np.array([assessment.metrics[metric.name]])
        return metric.terms(truth, assessment.answers)

    def _pooled(self, assessments: list[Assessment], metric: Metric) -> list[float]:
        """A figure for each block. Their mean is the metric of all the tested rows, as a confusion matrix has it."""
        truth, blocks = self._tested, self._blocks
        answers = np.concatenate([assessment.answers for assessment in assessments])
        predicted = np.concatenate([assessment.predicted for assessment in assessments])

        def judge(rows: np.ndarray, by: Metric) -> float:
            return by.judge(truth.take(rows), answers[rows], predicted[rows])

        # A scorer would raise without a fold that holds a whole class.
        lenient = metric if metric.is_of_counts() else metric.for_folds()
        with warnings.catch_warnings(action="ignore"):
            whole = metric.or_by_chance(judge(blocks >= 0, metric), truth)
            without_each = [judge(blocks != block, lenient) for block in range(blocks.max() + 1)]
        if isnan(whole):
            raise StudyError(f"{metric.title} is undefined on the rows that were tested. Use another --metric.")
        return pseudo_values(whole, without_each)


def _assessments(outcomes: list[Outcome]) -> list[Assessment]:
    return [outcome.assessment for outcome in outcomes if outcome.assessment]
