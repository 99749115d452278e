"""The arithmetic behind the metrics: equal to scikit-learn's where they are defined, without its cost for each call.

With more than two classes, a figure is a mean of terms, one for each class against the rest. A term is NaN where
the rows say nothing about its class.
"""

from collections.abc import Callable
from math import nan
from typing import NamedTuple

import numpy as np

from swarmsift.trainables.target import Classes, Quantity


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    hits, others = scores[positive], scores[~positive]
    others.sort()
    beaten_twice = (others.searchsorted(hits, "left") + others.searchsorted(hits, "right")).sum()
    return beaten_twice / (2 * len(hits) * len(others))


def average_precision(positive: np.ndarray, scores: np.ndarray) -> float:
    hits = np.sort(scores[positive])
    precisions = (len(hits) - hits.searchsorted(hits)) / (len(scores) - np.sort(scores).searchsorted(hits))
    return precisions.mean()


def ranking_terms(
    of_class: Callable[[np.ndarray, np.ndarray], float], truth: Classes, scores: np.ndarray
) -> np.ndarray:
    if truth.is_binary:
        return np.array([of_class(truth.labels == 1, scores[:, 0])])
    sizes = enumerate(truth.sizes)
    return np.array([of_class(truth.labels == label, scores[:, label]) if size else nan for label, size in sizes])


class Counts(NamedTuple):
    """For each class: the rows rightly given it, the rows that have it, and the rows given it."""

    right: np.ndarray
    actual: np.ndarray
    called: np.ndarray
    rows: int

    @classmethod
    def of(cls, truth: Classes, predicted: np.ndarray) -> "Counts":
        def count(labels: np.ndarray) -> np.ndarray:
            return np.bincount(labels, minlength=truth.n_classes).astype(float)

        return cls(count(truth.labels[truth.labels == predicted]), count(truth.labels), count(predicted), len(truth))

    @property
    def true_negatives(self) -> np.ndarray:
        return self.rows - self.actual - self.called + self.right


# For each class, a numerator and a denominator.
Ratio = Callable[[Counts], tuple[np.ndarray, np.ndarray]]


def recall(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.right, counts.actual


def specificity(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.true_negatives, counts.rows - counts.actual


def precision(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.right, counts.called


def npv(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return counts.true_negatives, counts.rows - counts.called


def f1(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return 2 * counts.right, counts.actual + counts.called


def ratio_terms(ratio: Ratio, truth: Classes, predicted: np.ndarray, both_classes: bool = False) -> np.ndarray:
    """Of two classes, the positive one's alone, unless `both_classes`."""
    counts = Counts.of(truth, predicted)
    part, whole = ratio(counts)
    rates = part / np.maximum(whole, 1)
    if truth.is_binary and not both_classes:
        return np.where(whole, rates, nan)[1:]
    return np.where(counts.actual, rates, nan)


def accuracy(truth: Classes, predicted: np.ndarray) -> float:
    return np.mean(truth.labels == predicted)


def mcc(truth: Classes, predicted: np.ndarray) -> float:
    right, actual, called, rows = Counts.of(truth, predicted)
    spread = (rows**2 - called @ called) * (rows**2 - actual @ actual)
    return (right.sum() * rows - actual @ called) / np.sqrt(spread) if spread else nan


def brier(truth: Classes, probabilities: np.ndarray) -> float:
    outcomes = truth.labels[:, None] == (1 if truth.is_binary else np.arange(truth.n_classes))
    return np.square(probabilities - outcomes).sum(axis=1).mean()


def r2(truth: Quantity, values: np.ndarray) -> float:
    return 1 - np.square(values[:, 0] - truth.labels).mean() / truth.labels.var()


def rmse(truth: Quantity, values: np.ndarray) -> float:
    return np.sqrt(np.square(values[:, 0] - truth.labels).mean())


def mae(truth: Quantity, values: np.ndarray) -> float:
    return np.abs(values[:, 0] - truth.labels).mean()
