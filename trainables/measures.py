"""The arithmetic behind the metrics: equal to scikit-learn's where they are defined, without its cost for each call.

With more than two classes, a figure is a mean of terms, one for each class against the rest. A term is NaN where
the rows say nothing about its class.
"""

from collections.abc import Callable
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from swarmsift.trainables.target import Classes, Quantity


def auc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    hits, others = scores[positive], scores[~positive]
    if weights is not None:
        below, up_to = (weight_below(hits, others, weights[~positive], side) for side in ("left", "right"))
        return np.average(below + up_to, weights=weights[positive]) / (2 * weights[~positive].sum())
    others.sort()
    beaten_twice = (others.searchsorted(hits, "left") + others.searchsorted(hits, "right")).sum()
    return beaten_twice / (2 * len(hits) * len(others))


def average_precision(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    if weights is not None:
        hits = -scores[positive & (weights > 0)]
        right, called = (weight_below(hits, -scores, counted, "right") for counted in (weights * positive, weights))
        return np.average(right / called, weights=weights[positive & (weights > 0)])
    hits = np.sort(scores[positive])
    precisions = (len(hits) - hits.searchsorted(hits)) / (len(scores) - np.sort(scores).searchsorted(hits))
    return precisions.mean()


def weight_below(
    marks: np.ndarray, values: np.ndarray, weights: np.ndarray, side: Literal["left", "right"] = "left"
) -> np.ndarray:
    """For each mark, that of the values below it. On the right `side`, equal values count too."""
    order = values.argsort()
    return np.append(0, weights[order].cumsum())[values[order].searchsorted(marks, side)]


def ranking_terms(of_class: Callable[..., float], truth: Classes, scores: np.ndarray) -> np.ndarray:
    if truth.is_binary:
        return np.array([of_class(truth.labels == 1, scores[:, 0], truth.weights)])
    terms = np.full(truth.n_classes, nan)
    for label in np.flatnonzero(truth.sizes):
        terms[label] = of_class(truth.labels == label, scores[:, label], truth.weights)
    return terms


class Counts(NamedTuple):
    """For each class: the rows rightly given it, the rows that have it, and the rows given it. Each by its weight."""

    right: np.ndarray
    actual: np.ndarray
    called: np.ndarray
    rows: float

    @classmethod
    def of(cls, truth: Classes, predicted: np.ndarray) -> "Counts":
        weights = truth.row_weights
        right = np.bincount(truth.labels, weights * (truth.labels == predicted), truth.n_classes)
        actual, called = (np.bincount(labels, weights, truth.n_classes) for labels in (truth.labels, predicted))
        return cls(right, actual, called, actual.sum())

    @property
    def true_negatives(self) -> np.ndarray:
        return self.others(self.actual) - (self.called - self.right)

    @staticmethod
    def others(by_class: np.ndarray) -> np.ndarray:
        """For each class, the total of the rest. Exactly 0 if they have nothing."""
        return by_class.sum() - by_class


# For each class, a numerator and a denominator.
Ratio = Callable[[Counts], tuple[np.ndarray, np.ndarray]]


def recall(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.right, counts.actual


def specificity(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.true_negatives, counts.others(counts.actual)


def precision(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.right, counts.called


def npv(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.true_negatives, counts.others(counts.called)


def f1(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return 2 * counts.right, counts.actual + counts.called


def ratio_terms(ratio: Ratio, truth: Classes, predicted: np.ndarray, both_classes: bool = False) -> np.ndarray:
    """Of two classes, the positive one's alone, unless `both_classes`."""
    counts = Counts.of(truth, predicted)
    part, whole = ratio(counts)
    rates = (part / np.where(whole, whole, 1)).clip(0, 1)
    if truth.is_binary and not both_classes:
        return np.where(whole, rates, nan)[1:]
    return np.where(counts.actual, rates, nan)


def accuracy(truth: Classes, predicted: np.ndarray) -> float:
    return truth.mean(truth.labels == predicted)


def mcc(truth: Classes, predicted: np.ndarray) -> float:
    right, actual, called, rows = Counts.of(truth, predicted)
    spread = (called @ Counts.others(called)) * (actual @ Counts.others(actual))
    return (right.sum() * rows - actual @ called) / np.sqrt(spread) if spread else nan


def brier(truth: Classes, probabilities: np.ndarray) -> float:
    outcomes = truth.labels[:, None] == (1 if truth.is_binary else np.arange(truth.n_classes))
    return truth.mean(np.square(probabilities - outcomes).sum(axis=1))


def r2(truth: Quantity, values: np.ndarray) -> float:
    return 1 - truth.mean(np.square(values[:, 0] - truth.labels)) / truth.variance(truth.labels)


def rmse(truth: Quantity, values: np.ndarray) -> float:
    return np.sqrt(truth.mean(np.square(values[:, 0] - truth.labels)))


def mae(truth: Quantity, values: np.ndarray) -> float:
    return truth.mean(np.abs(values[:, 0] - truth.labels))
