"""A scikit-learn scorer as a metric. Where it can, it judges answers that are already computed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer

from swarmsift.trainables.metrics import METRICS, Metric, Needs, describe
from swarmsift.trainables.target import Classes, Target

Answer = Callable[[], np.ndarray]
# scikit-learn's means over classes, and ours that have the same terms.
MACRO = {"f1_macro": "f1", "recall_macro": "sensitivity", "precision_macro": "precision"}


@dataclass(frozen=True, kw_only=True)
class ScorerMetric(Metric):
    scorer: Any

    @classmethod
    def of(cls, name: str, scorer: Any) -> ScorerMetric:
        described = describe(name)
        needs_estimator = not isinstance(scorer, type(make_scorer(np.dot)))
        needs: Needs = "scores" if needs_estimator else _needs_of(scorer)

        def measure(truth: Target, predicted: np.ndarray) -> float:
            return _call(scorer, truth.labels, _classes_of(truth), {"predict": lambda: predicted})

        return cls(
            name,
            described.title,
            measure,
            needs,
            described.lowest,
            described.highest,
            threshold_rule="metric" if needs == "labels" else "even",
            equal_classes=name == "recall_macro",
            scorer=scorer,
            needs_estimator=needs_estimator,
        )

    def suits(self, target: Target) -> bool:
        return True

    def judge(self, truth: Target, answers: np.ndarray, predicted: np.ndarray) -> float:
        return self.judge_methods(truth, predict=lambda: predicted, predict_proba=lambda: answers)

    def judge_methods(self, truth: Target, rename: Callable[[Any], Any] = np.asarray, **methods: Answer) -> float:
        """`methods` are named as an estimator's. `rename` turns class numbers into the labels that the scorer sees."""
        classes = _classes_of(truth)
        return _call(self.scorer, rename(truth.labels), None if classes is None else rename(classes), methods)

    def class_terms(self, truth: Target, answers: np.ndarray, predicted: np.ndarray) -> np.ndarray | None:
        if self.name in MACRO and truth.score_columns > 1:
            return METRICS[MACRO[self.name]].class_terms(truth, answers, predicted)
        return None


class _Classifier(ClassifierMixin, BaseEstimator):
    pass


class _Asked(Exception):
    """Ends a scorer's call as soon as it has shown which method it wants."""


def _needs_of(scorer: Any) -> Needs:
    """Found by offering it a classifier without probabilities, since scikit-learn keeps this private."""

    def asking(needs: str) -> Answer:
        def answer() -> np.ndarray:
            raise _Asked(needs)

        return answer

    methods = {"predict": asking("labels"), "decision_function": asking("scores")}
    try:
        _call(scorer, np.arange(2), np.arange(3), methods)
    except _Asked as asked:
        return asked.args[0]
    except AttributeError:
        pass
    return "probabilities"


def _classes_of(truth: Target) -> np.ndarray | None:
    return truth.classes if isinstance(truth, Classes) else None


def _call(scorer: Any, labels: np.ndarray, classes: np.ndarray | None, methods: dict[str, Answer]) -> float:
    stand_in = BaseEstimator() if classes is None else _Classifier()
    stand_in.classes_ = classes
    for name, answer in methods.items():
        setattr(stand_in, name, _as_method(name, answer))
    return float(scorer(stand_in, np.empty((len(labels), 0)), labels))


def _as_method(name: str, answer: Answer) -> Callable[[Any], np.ndarray]:
    """Our answers have one column for two classes or a quantity, where scikit-learn's have two or are flat."""

    def method(_: Any) -> np.ndarray:
        values = answer()
        if values.shape[1:] != (1,):
            return values
        return np.hstack([1 - values, values]) if name == "predict_proba" else values[:, 0]

    method.__name__ = name  # Scorers go by it.
    return method
