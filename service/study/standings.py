"""Compares searchers and models. Studies with one seed share their folds, so scores pair up fold by fold."""

from collections.abc import Iterable
from statistics import fmean

from swarmsift.study.intervals import OverFolds
from swarmsift.study.result import Contender, Interval, Result, Standing


def compare_contenders(results: dict[Contender, list[Result]], over_folds: OverFolds) -> list[Standing]:
    """Each has a result for the same seeds, in one order."""
    first_results = next(iter(results.values()))
    first = _pooled(result.estimate for result in first_results)
    standings = []
    baselines: dict[str | None, list[float]] = {}  # A searcher can have its own ranges, so each model's first counts.
    for contender, own in results.items():
        scores = _pooled(result.estimate for result in own)
        baseline = baselines.setdefault(contender.model, _pooled(result.baseline for result in own))
        standing = Standing(
            **contender._asdict(),
            estimate=over_folds.interval(scores),
            baseline=over_folds.interval(baseline),
            against_baseline=over_folds.difference(scores, baseline),
            against_first=None if own is first_results else over_folds.difference(scores, first),
            n_features=fmean(len(result.features) for result in own),
            search_score=fmean(result.search_score for result in own),
        )
        standings.append(standing)
    return standings


def ranked(standings: list[Standing]) -> list[Standing]:
    """The best estimate first. Among equals, the one with fewer columns."""
    return sorted(standings, key=lambda standing: (-standing.estimate.mean, standing.n_features))


def against_best(standings: list[Standing], over_folds: OverFolds) -> dict[str, Interval]:
    best, *others = ranked(standings)
    return {one.name: over_folds.difference(one.estimate.folds, best.estimate.folds) for one in others}


def _pooled(intervals: Iterable[Interval | None]) -> list[float]:
    return [score for interval in intervals if interval for score in interval.folds]
