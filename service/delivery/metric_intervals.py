"""Every metric of a model on new rows, with its interval: by the bootstrap or, on a long table, in closed form."""

import warnings
from collections.abc import Iterator
from math import isnan

import numpy as np
from scipy.special import stdtrit
from sklearn.metrics import get_scorer

from swarmsift.settings.objects import is_label
from swarmsift.study.influence import has_closed_form, measure
from swarmsift.study.intervals import CONFIDENCE, MOST_RESAMPLED_ROWS, RESAMPLES, no_narrower_than_counts
from swarmsift.study.result import Interval
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.metrics import METRICS, Metric, describe
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Target, effective_size

BLOCKS = 20


def measure_with_intervals(tested: TestedRows, own_metric: str) -> dict[str, Interval]:
    """All that are defined for these rows."""
    metrics = {name: metric for name, metric in METRICS.items() if metric.suits(tested.truth)}
    if own_metric not in METRICS and not is_label(own_metric):
        scorer = ScorerMetric.of(own_metric, get_scorer(own_metric))
        # A mean over classes is of those that the table has.
        is_over_classes = scorer.needs == "labels" and tested.truth.score_columns > 1
        metrics[own_metric] = scorer if is_over_classes else scorer.for_folds()
    with warnings.catch_warnings(action="ignore"):
        if len(tested) <= MOST_RESAMPLED_ROWS:
            return _bootstrapped(tested, metrics)
        found = {
            name: measure(name, tested) if has_closed_form(name) else _over_blocks(metric, tested)
            for name, metric in metrics.items()
        }
    return {name: interval for name, interval in found.items() if interval}


def _judge(metric: Metric, tested: TestedRows) -> float:
    return metric.judge(tested.truth, tested.answers, tested.predicted)


def _bootstrapped(tested: TestedRows, metrics: dict[str, Metric]) -> dict[str, Interval]:
    """Percentile intervals, which span those of all the groupings. A group's rows are drawn together."""

    def figures(rows: TestedRows) -> dict[str, float]:
        judged = {name: _judge(metric, rows) for name, metric in metrics.items()}
        return {name: value for name, value in judged.items() if not isnan(value)}

    resamples = [[figures(rows) for rows in _draw(tested, groups)] for groups in tested.groupings]
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    intervals = {}
    for name, value in figures(tested).items():
        drawn = [[draw[name] for draw in draws if name in draw] or [value] for draws in resamples]
        ends = np.array([np.quantile(values, tails) for values in drawn])
        interval = Interval(mean=value, low=min(ends.min(), value), high=max(ends.max(), value))
        counts = _counts(describe(name), tested.truth, tested.predicted)
        intervals[name] = no_narrower_than_counts(interval, *counts) if counts else interval
    return intervals


def _counts(metric: Metric, truth: Target, predicted: np.ndarray) -> tuple[int, int] | None:
    """For a metric that is a share of some rows: those that were right, and all. With weights, as if of equal rows."""
    if not metric.is_share_right:
        return metric.counts(truth, predicted)
    rows = round(effective_size(truth.row_weights))
    return round(rows * truth.mean(truth.labels == predicted)), rows


def _draw(tested: TestedRows, groups: np.ndarray) -> Iterator[TestedRows]:
    """Each resample learns its own censoring weights. If the labels vary, so do those of every resample."""
    rng = np.random.default_rng(0)
    n_groups, is_varied, left = groups.max() + 1, tested.truth.has_varied_labels, RESAMPLES
    while left:
        times = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
        resample = tested.take(np.arange(len(tested)).repeat(times[groups]))
        if resample.truth.has_varied_labels or not is_varied:
            left -= 1
            yield resample


def _over_blocks(metric: Metric, tested: TestedRows) -> Interval | None:
    """The groups are dealt into a few blocks. The figure of all the rows is about as steady as the blocks' mean."""
    value, margins = _judge(metric, tested), [0.0]
    if isnan(value):
        return None
    for groups in tested.groupings:
        block = (np.random.default_rng(0).permutation(groups.max() + 1) % BLOCKS)[groups]
        judged = [_judge(metric, tested.take(np.flatnonzero(block == number))) for number in range(block.max() + 1)]
        known = [figure for figure in judged if not isnan(figure)]
        if len(known) > 1:
            margins.append(stdtrit(len(known) - 1, (1 + CONFIDENCE) / 2) * np.std(known, ddof=1) / np.sqrt(len(known)))
    margin = max(margins)
    return Interval(mean=value, low=max(value - margin, metric.lowest), high=min(value + margin, metric.highest))
