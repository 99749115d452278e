"""Metrics with intervals in closed form, from each row's influence on them. They take one pass over the rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import isnan, nan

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
    value, influence = _figure(metric, tested)
    if isnan(value):
        return None
    if metric.is_loss:
        return tested.log_interval(value, influence)
    if name == "r2":
        unexplained = tested.log_interval(1 - value, influence)
        return Interval(mean=value, low=1 - unexplained.high, high=1 - unexplained.low)
    if metric.lowest < 0:
        return tested.interval(value, influence, metric.lowest, metric.highest)
    counted = _counted_rows(metric, tested)
    if not (metric.is_share_right or (metric.rate and tested.is_binary)):
        influence = influence * tested.allowance_for(counted)  # Wilson's interval does that only for a plain share.
    return tested.share_interval(value, influence, counted)


def difference(name: str, ours: TestedRows, theirs: TestedRows) -> Interval:
    """Of two models on the same rows, paired."""
    metric = METRICS[name]
    (first, on_first), (second, on_second) = _figure(metric, ours), _figure(metric, theirs)
    return ours.interval(first - second, on_first - on_second)


def _figure(metric: Metric, tested: TestedRows) -> tuple[float, np.ndarray]:
    """Its value, which is NaN if it is undefined, and each row's influence."""
    if metric.name == "roc_auc":
        return _auc(tested)
    value = metric.judge(tested.truth, tested.answers, tested.predicted)
    return value, np.zeros(len(tested)) if isnan(value) else influence_on(metric, tested)


def influence_on(metric: Metric, tested: TestedRows) -> np.ndarray:
    return _on_counts(metric, tested) if metric.is_of_counts() else _INFLUENCES[metric.name](tested)


def _counted_rows(metric: Metric, tested: TestedRows) -> np.ndarray:
    """Those on which a share chiefly rests."""
    truth = tested.truth
    assert isinstance(truth, Classes)
    if metric.is_share_right:
        return np.ones(len(truth), bool)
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


def _each_class(tested: TestedRows) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Against the rest: the rows in order of its scores, since searching is then far faster; its rows; the scores."""
    truth = tested.truth
    assert isinstance(truth, Classes)
    columns = {1: 0} if truth.is_binary else {label: label for label in np.flatnonzero(truth.sizes)}
    for label, column in columns.items():
        order = tested.answers[:, column].argsort()
        yield order, truth.labels[order] == label, tested.answers[order, column]


def _auc(tested: TestedRows) -> tuple[float, np.ndarray]:
    """By the share of the other class that each row is rightly ranked against, as in DeLong's method.

    Only rows of one fold are compared. Two models have different offsets, and mixing their scores lowers the AUC.
    """
    folds = np.zeros(len(tested), int) if tested.folds is None else tested.folds
    values, influence = [], np.zeros(len(tested))
    for order, positive, scores in _each_class(tested):
        weights, fold_of_row = tested.shares[order], folds[order]
        pairs, right = np.zeros((2, len(order)))
        for fold in np.flatnonzero(np.bincount(fold_of_row, weights)):
            rows = fold_of_row == fold
            pairs[rows], right[rows] = _pairs(positive[rows], scores[rows], weights[rows])
        if pairs.any():
            values.append(right.sum() / pairs.sum())
            influence[order] += 2 * (right - values[-1] * pairs) / pairs.sum()
    return (float(np.mean(values)), influence / len(values)) if values else (nan, influence)


def _pairs(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the weight of its pairs with the other class, and of those that are ranked rightly."""
    hits, others = (weights * side / weights.sum() for side in (positive, ~positive))

    def below(shares: np.ndarray) -> np.ndarray:
        return (weight_below(scores, scores, shares, "left") + weight_below(scores, scores, shares, "right")) / 2

    right = np.where(positive, below(others), hits.sum() - below(hits))
    return weights * np.where(positive, others.sum(), hits.sum()), weights * right


def _on_average_precision(tested: TestedRows) -> np.ndarray:
    influence, classes = np.zeros(len(tested)), 0
    for order, positive, scores in _each_class(tested):
        influence[order] += _on_precisions(positive, scores, tested.shares[order])
        classes += 1
    return influence / classes


def _on_precisions(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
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
    "roc_auc": lambda tested: _auc(tested)[1],
    "average_precision": _on_average_precision,
    "brier": _on_brier,
    "r2": _on_r2,
    "rmse": _on_rmse,
    "mae": lambda tested: tested.mean(np.abs(_errors(tested)))[1],
}
