"""Lets a scikit-learn scorer judge answers that are already computed, so that it needs no fitted estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer

Answer = Callable[[], np.ndarray]


def only_needs_answers(scorer: Any) -> bool:
    """Any other callable may look inside the estimator, or at the table."""
    return isinstance(scorer, type(make_scorer(np.dot)))


def judges_labels(scorer: Any) -> bool:
    return only_needs_answers(scorer) and scorer._response_method == "predict"


def needs_probabilities(scorer: Any) -> bool:
    return only_needs_answers(scorer) and scorer._response_method == "predict_proba"


def judge(scorer: Any, truth: np.ndarray, classes: np.ndarray, **methods: Answer) -> float:
    """`methods` are named as an estimator's. With two classes, their scores have one column."""
    stand_in = _Classifier() if len(classes) else BaseEstimator()
    stand_in.classes_ = classes
    for name, answer in methods.items():
        setattr(stand_in, name, _as_method(name, answer))
    return float(scorer(stand_in, np.empty((len(truth), 0)), truth))


class _Classifier(ClassifierMixin, BaseEstimator):
    pass


def _as_method(name: str, answer: Answer) -> Callable[[Any], np.ndarray]:
    def method(_: Any) -> np.ndarray:
        values = answer()
        if values.shape[1:] != (1,):
            return values
        return np.hstack([1 - values, values]) if name == "predict_proba" else values[:, 0]

    method.__name__ = name  # Scorers go by it.
    return method
