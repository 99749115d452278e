"""Metrics, equal to scikit-learn's and without its per-call overhead.

Labels are numbered from 0, and with two classes 1 is the positive one. With more, a figure is the
mean over the classes that the test rows hold, each against the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isnan, nan
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Metric:
    title: str
    # Takes the labels, what the metric needs, and the number of classes.
    measure: Callable[[np.ndarray, np.ndarray, int], float]
    # Scores and probabilities have one column for two classes, and else one each. Values have one.
    needs: Literal["labels", "scores", "probabilities", "values"] = "labels"
    lowest: float = 0.0
    highest: float = 1.0
    # For a mean over classes, its terms. A class has NaN where the rows say nothing about it.
    terms: Callable[[np.ndarray, np.ndarray, int], np.ndarray] | None = None

    def __call__(self, labels: np.ndarray, answers: np.ndarray, n_classes: int) -> float:
        return float(self.measure(labels, answers, n_classes))

    def negated(self) -> "Metric":
        measure = self.measure
        return Metric(f"negative {self.title}", lambda *given: -measure(*given), self.needs, -self.highest, 0.0)


def _auc(positive: np.ndarray, scores: np.ndarray) -> float:
    hits, others = scores[positive], scores[~positive]
    others.sort()
    beaten_twice = (others.searchsorted(hits, "left") + others.searchsorted(hits, "right")).sum()
    return beaten_twice / (2 * len(hits) * len(others))


def _average_precision(positive: np.ndarray, scores: np.ndarray) -> float:
    hits = np.sort(scores[positive])
    precisions = (len(hits) - hits.searchsorted(hits)) / (len(scores) - np.sort(scores).searchsorted(hits))
    return precisions.mean()


def _over_classes(title: str, terms: Callable[..., np.ndarray], needs: Literal["labels", "scores"]) -> Metric:
    def measure(labels: np.ndarray, answers: np.ndarray, n_classes: int) -> float:
        known = [term for term in terms(labels, answers, n_classes).tolist() if not isnan(term)]
        return sum(known) / max(len(known), 1)

    return Metric(title, measure, needs, terms=terms)


def _ranking(title: str, of_class: Callable[[np.ndarray, np.ndarray], float]) -> Metric:
    def terms(labels: np.ndarray, scores: np.ndarray, n_classes: int) -> np.ndarray:
        if n_classes == 2:
            return np.array([of_class(labels == 1, scores[:, 0])])
        sizes = enumerate(np.bincount(labels, minlength=n_classes))
        return np.array([of_class(labels == label, scores[:, label]) if size else nan for label, size in sizes])

    return _over_classes(title, terms, "scores")


def _counts(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> list[np.ndarray]:
    """For each class: the rows rightly given it, the rows that have it, and the rows given it."""
    return [
        np.bincount(values, minlength=n_classes).astype(float)
        for values in (labels[labels == predicted], labels, predicted)
    ]


def _rate(title: str, ratio: Callable[..., tuple[np.ndarray, np.ndarray]], both_classes: bool = False) -> Metric:
    def terms(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
        right, actual, called = _counts(labels, predicted, n_classes)
        part, whole = ratio(right, actual, called, len(labels))
        rates = part / np.maximum(whole, 1)
        return np.where(whole, rates, nan)[1:] if n_classes == 2 and not both_classes else np.where(actual, rates, nan)

    return _over_classes(title, terms, "labels")


def _recall(right: np.ndarray, actual: np.ndarray, *_: object) -> tuple[np.ndarray, np.ndarray]:
    return right, actual


def _mcc(labels: np.ndarray, predicted: np.ndarray, n_classes: int) -> float:
    right, actual, called = _counts(labels, predicted, n_classes)
    rows = len(labels)
    spread = (rows**2 - called @ called) * (rows**2 - actual @ actual)
    return (right.sum() * rows - actual @ called) / np.sqrt(spread) if spread else 0.0


def _brier(labels: np.ndarray, probabilities: np.ndarray, n_classes: int) -> float:
    truth = labels[:, None] == (np.arange(n_classes) if n_classes > 2 else 1)
    return np.square(probabilities - truth).sum(axis=1).mean()


def _r2(target: np.ndarray, values: np.ndarray, _: int) -> float:
    error = np.square(values[:, 0] - target).mean()
    return 1 - error / target.var() if np.ptp(target) else float(error == 0)


def _true_negatives(right: np.ndarray, actual: np.ndarray, called: np.ndarray, rows: int) -> np.ndarray:
    return rows - actual - called + right


# The rates of two classes: the rows that were right, and the rows that they are a share of.
RATES: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
    "sensitivity": _recall,
    "specificity": lambda right, actual, called, rows: (_true_negatives(right, actual, called, rows), rows - actual),
    "precision": lambda right, actual, called, rows: (right, called),
    "npv": lambda right, actual, called, rows: (_true_negatives(right, actual, called, rows), rows - called),
}
# Lower is better, so these are reported and their negatives searched.
LOSSES: dict[str, Metric] = {
    "brier": Metric("Brier score", _brier, "probabilities", highest=2.0),
    "rmse": Metric("RMSE", lambda y, values, _: np.sqrt(np.square(values[:, 0] - y).mean()), "values", highest=inf),
    "mae": Metric("MAE", lambda y, values, _: np.abs(values[:, 0] - y).mean(), "values", highest=inf),
}
METRICS: dict[str, Metric] = {
    "roc_auc": _ranking("AUC", _auc),
    "average_precision": _ranking("average precision", _average_precision),
    "accuracy": Metric("accuracy", lambda labels, predicted, _: np.mean(labels == predicted)),
    "balanced_accuracy": _rate("balanced accuracy", _recall, both_classes=True),
    "sensitivity": _rate("sensitivity", RATES["sensitivity"]),
    "specificity": _rate("specificity", RATES["specificity"]),
    "precision": _rate("PPV", RATES["precision"]),
    "npv": _rate("NPV", RATES["npv"]),
    "f1": _rate("F1", lambda right, actual, called, rows: (2 * right, actual + called)),
    "mcc": Metric("MCC", _mcc, lowest=-1.0),
    "r2": Metric("R\N{SUPERSCRIPT TWO}", _r2, "values", lowest=-inf),
    "neg_root_mean_squared_error": LOSSES["rmse"].negated(),
    "neg_mean_absolute_error": LOSSES["mae"].negated(),
}
# scikit-learn's scorers that are means over classes too.
MACRO = {"f1_macro": "f1", "recall_macro": "sensitivity", "precision_macro": "precision"}
ALIASES = {
    "auc": "roc_auc",
    "brier": "neg_brier_score",
    "recall": "sensitivity",
    "ppv": "precision",
    "matthews_corrcoef": "mcc",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}


def describe(name: str) -> Metric:
    """The title and range of any metric. scikit-learn's named scorers end at 1, or at 0 if negated."""
    unbounded = name.startswith("python:") or name in ("positive_likelihood_ratio", "mutual_info_score")
    highest = inf if unbounded else float(not name.startswith("neg_"))
    unknown = Metric(name.removeprefix("python:"), lambda *_: nan, lowest=-inf, highest=highest)
    return METRICS.get(name) or LOSSES.get(name) or unknown


def measure_all(labels: np.ndarray, answers: np.ndarray, predicted: np.ndarray, n_classes: int) -> dict[str, float]:
    """Every metric that fits. `answers` are probabilities, or a numeric target's predicted values."""
    return {
        name: metric(labels, predicted if metric.needs == "labels" else answers, n_classes)
        for name, metric in (METRICS | LOSSES).items()
        if (metric.needs == "values") == (n_classes == 0)
    }


def rate_counts(name: str, labels: np.ndarray, predicted: np.ndarray) -> tuple[int, int]:
    """Of two classes: a rate's numerator and denominator."""
    part, whole = RATES[name](*_counts(labels, predicted, 2), len(labels))
    return int(part[1]), int(whole[1])
