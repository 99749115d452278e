"""Compares searchers. Studies with one seed share their folds, so scores pair up fold by fold."""

from collections.abc import Iterable
from statistics import fmean

from swarmsift.study.intervals import OverFolds
from swarmsift.study.result import Interval, Result, Standing


def compare_searchers(results: dict[str, list[Result]], over_folds: OverFolds) -> tuple[Interval, list[Standing]]:
    """The all-columns baseline, and how each searcher stands. Each has a result for the same seeds, in one order."""
    first_results = next(iter(results.values()))
    baseline = _pooled(result.baseline for result in first_results)
    first = _pooled(result.estimate for result in first_results)
    standings = []
    for searcher, own in results.items():
        scores = _pooled(result.estimate for result in own)
        standing = Standing(
            searcher=searcher,
            estimate=over_folds.interval(scores),
            against_baseline=over_folds.difference(scores, baseline),
            against_first=None if own is first_results else over_folds.difference(scores, first),
            n_features=fmean(len(result.features) for result in own),
            search_score=fmean(result.search_score for result in own),
        )
        standings.append(standing)
    return over_folds.interval(baseline), standings


def _pooled(intervals: Iterable[Interval | None]) -> list[float]:
    return [score for interval in intervals if interval for score in interval.folds]
