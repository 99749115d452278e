"""Classification metrics, equal to scikit-learn's and without its per-call overhead.

Labels are numbered from 0, and with two classes 1 is the positive one. With more, a figure is the
mean over the classes that the test rows hold, each against the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Metric:
    title: str
    # Takes the labels, and either the scores (one column for two classes) or the predicted labels.
    measure: Callable[[np.ndarray, np.ndarray, int], float]
    ranks: bool = False
    # Whether the delivered threshold should treat the classes evenly, or just be right most often.
    balanced: bool = True
    lowest: float = 0.0

    def __call__(self, labels: np.ndarray, scores: np.ndarray, predicted: np.ndarray | None = None) -> float:
        n_classes = max(scores.shape[1], 2)
        if self.ranks:
            return float(self.measure(labels, scores, n_classes))
        if predicted is None:
            predicted = scores.argmax(axis=1) if n_classes > 2 else scores[:, 0] > 0
        return float(self.measure(labels, predicted, n_classes))


def _auc(positive: np.ndarray, scores: np.ndarray) -> float:
    hits, others = scores[positive], scores[~positive]
    others.sort()
    beaten_twice = (others.searchsorted(hits, "left") + others.searchsorted(hits, "right")).sum()
    return beaten_twice / (2 * len(hits) * len(others))


def _average_precision(positive: np.ndarray, scores: np.ndarray) -> float:
    hits = np.sort(scores[positive])
    precisions = (len(hits) - hits.searchsorted(hits)) / (len(scores) - np.sort(scores).searchsorted(hits))
    return precisions.mean()


def _ranking(of_class: Callable[[np.ndarray, np.ndarray], float]) -> Callable[..., float]:
    def measure(labels: np.ndarray, scores: np.ndarray, n_classes: int) -> float:
        if n_classes == 2:
            return of_class(labels == 1, scores[:, 0])
        return float(np.mean([of_class(labels == label, scores[:, label]) for label in np.unique(labels)]))

    return measure


def _counts(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> list[np.ndarray]:
    """For each class: the rows rightly given it, the rows that have it, and the rows given it."""
    return [
        np.bincount(values, minlength=n_classes).astype(float)
        for values in (labels[labels == predicted], labels, predicted)
    ]


def _rate(ratio: Callable[..., tuple[np.ndarray, np.ndarray]], both_classes: bool = False) -> Callable[..., float]:
    def measure(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> float:
        right, actual, called = _counts(labels, predicted, n_classes)
        part, whole = ratio(right, actual, called, len(labels))
        rates = part / np.maximum(whole, 1)
        return rates[1] if n_classes == 2 and not both_classes else rates[actual > 0].mean()

    return measure


def _recall(right: np.ndarray, actual: np.ndarray, *_: object) -> tuple[np.ndarray, np.ndarray]:
    return right, actual


def _mcc(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> float:
    right, actual, called = _counts(labels, predicted, n_classes)
    rows = len(labels)
    spread = (rows**2 - called @ called) * (rows**2 - actual @ actual)
    return (right.sum() * rows - actual @ called) / np.sqrt(spread) if spread else 0.0


METRICS: dict[str, Metric] = {
    "roc_auc": Metric("AUC", _ranking(_auc), ranks=True),
    "average_precision": Metric("average precision", _ranking(_average_precision), ranks=True),
    "accuracy": Metric("accuracy", lambda labels, predicted, _: np.mean(labels == predicted), balanced=False),
    "balanced_accuracy": Metric("balanced accuracy", _rate(_recall, both_classes=True)),
    "sensitivity": Metric("sensitivity", _rate(_recall)),
    "specificity": Metric(
        "specificity",
        _rate(lambda right, actual, called, rows: (rows - actual - called + right, rows - actual)),
        balanced=False,
    ),
    "precision": Metric("precision", _rate(lambda right, actual, called, rows: (right, called)), balanced=False),
    "f1": Metric("F1", _rate(lambda right, actual, called, rows: (2 * right, actual + called))),
    "mcc": Metric("MCC", _mcc, lowest=-1.0),
}
