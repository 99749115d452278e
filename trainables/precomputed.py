"""Has a scikit-learn scorer judge answers that are already computed, through a dummy estimator that returns them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

Answer = Callable[[], np.ndarray]


class _Classifier(ClassifierMixin, BaseEstimator):
    pass


def call_scorer(
    scorer: Any, labels: np.ndarray, classes: np.ndarray | None, methods: dict[str, Answer], **weights: np.ndarray
) -> float:
    """`weights` are as `weight_arguments` gives them."""
    dummy = BaseEstimator() if classes is None else _Classifier()
    dummy.classes_ = classes
    for name, answer in methods.items():
        setattr(dummy, name, _as_method(name, answer))
    return float(scorer(dummy, np.empty((len(labels), 0)), labels, **weights))


def weight_arguments(weights: np.ndarray | None) -> dict[str, np.ndarray]:
    """Nothing without weights, since not every scorer takes them."""
    return {} if weights is None else {"sample_weight": weights}


def _as_method(name: str, answer: Answer) -> Callable[[Any], np.ndarray]:
    """Our answers have one column for two classes or a quantity, where scikit-learn's have two or are flat."""

    def method(_: Any) -> np.ndarray:
        values = answer()
        if values.shape[1:] != (1,):
            return values
        return np.hstack([1 - values, values]) if name == "predict_proba" else values[:, 0]

    method.__name__ = name  # Scorers go by it.
    return method
