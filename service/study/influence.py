"""Metrics with intervals in closed form, from each row's influence on them. They take one pass over the rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isnan

import numpy as np

from swarmsift.study.result import Interval
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.measures import weight_below
from swarmsift.trainables.metrics import METRICS, Metric
from swarmsift.trainables.target import Classes

NUDGE = 1e-6  # The share by which a cell of the confusion matrix grows, to find a derivative.


def has_closed_form(name: str) -> bool:
    if name not in METRICS:
        return False
    metric = METRICS[name].loss or METRICS[name]
    return metric.is_of_counts() or metric.name in _INFLUENCES


def measure(name: str, tested: TestedRows) -> Interval | None:
    """None where the metric is undefined."""
    metric = METRICS[name]
    if metric.loss:
        loss = measure(metric.loss.name, tested)
        return loss and Interval(mean=-loss.mean, low=-loss.high, high=-loss.low)
    value = metric.judge(tested.truth, tested.answers, tested.predicted)
    if isnan(value):
        return None
    influence = influence_on(metric, tested)
    if metric.is_loss:
        return tested.log_interval(value, influence)
    if name == "r2":
        unexplained = tested.log_interval(1 - value, influence)
        return Interval(mean=value, low=1 - unexplained.high, high=1 - unexplained.low)
    if metric.lowest < 0:
        return tested.interval(value, influence, metric.lowest, metric.highest)
    return tested.share_interval(value, influence, _counted_rows(metric, tested))


def difference(name: str, ours: TestedRows, theirs: TestedRows) -> Interval:
    """Of two models on the same rows, paired."""
    metric = METRICS[name]
    first, second = (metric.judge(one.truth, one.answers, one.predicted) for one in (ours, theirs))
    return ours.interval(first - second, influence_on(metric, ours) - influence_on(metric, theirs))


def influence_on(metric: Metric, tested: TestedRows) -> np.ndarray:
    return _on_counts(metric, tested) if metric.is_of_counts() else _INFLUENCES[metric.name](tested)


def _counted_rows(metric: Metric, tested: TestedRows) -> np.ndarray | None:
    """Those on which a share chiefly rests. None for all."""
    truth = tested.truth
    assert isinstance(truth, Classes)
    if metric.is_share_right:
        return None
    if truth.is_binary and metric.name in ("sensitivity", "specificity"):
        return truth.labels == (metric.name == "sensitivity")
    if truth.is_binary and metric.name in ("precision", "npv"):
        return tested.predicted == (metric.name == "precision")
    return truth.labels == np.where(truth.sizes, truth.sizes, len(truth) + 1).argmin()


def _on_counts(metric: Metric, tested: TestedRows) -> np.ndarray:
    """The rows of one cell of the confusion matrix act alike, so the metric is only ever given the cells."""
    truth = tested.truth
    assert isinstance(truth, Classes)
    cell_of_row = truth.labels * truth.n_classes + tested.predicted
    totals = np.bincount(cell_of_row, tested.shares)
    filled = np.flatnonzero(totals)
    actual, called = np.divmod(filled, truth.n_classes)
    cells = Classes(actual, truth.classes, weights=totals[filled])
    value, derivatives = metric(cells, called), np.zeros(len(totals))
    for cell in filled:
        nudged = replace(cells, weights=totals[filled] * (1 + NUDGE * (filled == cell)))
        derivatives[cell] = (metric(nudged, called) - value) / (NUDGE * totals[cell])
    return tested.shares * derivatives[cell_of_row]


def _over_classes(of_class: Callable[..., np.ndarray], tested: TestedRows) -> np.ndarray:
    truth = tested.truth
    assert isinstance(truth, Classes)
    columns = {1: 0} if truth.is_binary else {label: label for label in np.flatnonzero(truth.sizes)}
    total = np.zeros(len(truth))
    for label, column in columns.items():
        order = tested.answers[:, column].argsort()  # Searching is many times faster in order.
        total[order] += of_class(truth.labels[order] == label, tested.answers[order, column], tested.shares[order])
    return total / len(columns)


def _on_auc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By the share of the other class that each row is rightly ranked against, as in DeLong's method."""
    hits, others = (weights * side / (weights @ side) for side in (positive, ~positive))

    def below(shares: np.ndarray) -> np.ndarray:
        return (weight_below(scores, scores, shares, "left") + weight_below(scores, scores, shares, "right")) / 2

    beaten, beaten_by = below(others), 1 - below(hits)
    auc = hits @ beaten
    return hits * (beaten - auc) + others * (beaten_by - auc)


def _on_average_precision(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row acts as one of the hits that are averaged, and on the precision of each hit that scores no higher."""
    hits, downwards = weights * positive / (weights @ positive), -scores
    right, called = (weight_below(downwards, downwards, counted, "right") for counted in (weights * positive, weights))
    called = np.where(called > 0, called, 1)
    precision = right / called
    gained, lost = (weight_below(scores, scores, hits * part / called, "right") for part in (1, precision))
    return hits * (precision - hits @ precision) + weights * (positive * gained - lost)


def _on_brier(tested: TestedRows) -> np.ndarray:
    outcomes = tested.truth.indicators()[-tested.answers.shape[1] :].T
    return tested.mean(np.square(tested.answers - outcomes).sum(axis=1))[1]


def _errors(tested: TestedRows) -> np.ndarray:
    return tested.answers[:, 0] - tested.truth.labels


def _on_rmse(tested: TestedRows) -> np.ndarray:
    mean_square, influence = tested.mean(np.square(_errors(tested)))
    return influence / (2 * np.sqrt(mean_square) or 1)


def _on_r2(tested: TestedRows) -> np.ndarray:
    labels = tested.truth.labels
    unexplained, on_unexplained = tested.mean(np.square(_errors(tested)))
    variance, on_variance = tested.mean(np.square(labels - tested.truth.mean(labels)))
    return (unexplained / variance * on_variance - on_unexplained) / variance


_INFLUENCES: dict[str, Callable[[TestedRows], np.ndarray]] = {
    "roc_auc": partial(_over_classes, _on_auc),
    "average_precision": partial(_over_classes, _on_average_precision),
    "brier": _on_brier,
    "r2": _on_r2,
    "rmse": _on_rmse,
    "mae": lambda tested: tested.mean(np.abs(_errors(tested)))[1],
}
