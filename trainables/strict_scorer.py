"""A scorer for one fold. Where the score is undefined, scikit-learn warns and gives 0, or raises. This gives NaN."""

from copy import copy
from inspect import signature
from math import isfinite, nan
from typing import Any

import numpy as np

from swarmsift.trainables.precomputed import call_scorer


class StrictScorer:
    """Safe to share between threads, which catching scikit-learn's warnings would not be."""

    def __init__(self, scorer: Any, needs_estimator: bool) -> None:
        self._scorer, self._needs_estimator = scorer, needs_estimator
        self._otherwise = None if needs_estimator else _with_other_zero_division(scorer)
        self._can_judge: dict[tuple, bool] = {}

    def __call__(self, estimator: Any, X: Any, y: Any, **weights: Any) -> float:
        """A scorer that needs the estimator may get other arguments beside `sample_weight`."""
        classes, row_weights = getattr(estimator, "classes_", None), weights.get("sample_weight")
        counted = np.asarray(y) if row_weights is None else np.asarray(y)[np.asarray(row_weights) > 0]
        if not len(counted):
            return nan
        present = np.unique(counted)
        is_complete = len(present) > 1 if classes is None else np.array_equal(present, np.sort(classes))
        if self._otherwise:
            return self._unless_divided_by_zero(estimator.predict(X), y, classes, **weights) if is_complete else nan
        if is_complete:
            return self._scorer(estimator, X, y, **weights)
        if not (self._needs_estimator or self._tells_answers_apart(counted, classes)):
            return nan
        try:
            return self._scorer(estimator, X, y, **weights)
        except ValueError:
            return nan

    def _unless_divided_by_zero(
        self, predicted: np.ndarray, y: np.ndarray, classes: np.ndarray | None, **weights: np.ndarray
    ) -> float:
        answers = {"predict": lambda: predicted}
        score = call_scorer(self._scorer, y, classes, answers, **weights)
        if not weights and np.isin(y, predicted).all():  # Every class was predicted, so nothing is divided by 0.
            return score
        other_score = call_scorer(self._otherwise, y, classes, answers, **weights)
        return score if other_score == score else nan

    def _tells_answers_apart(self, y: np.ndarray, classes: np.ndarray | None) -> bool:
        """Rows on which good and bad answers score alike say nothing about a model."""
        key = tuple(y.tolist())
        if key not in self._can_judge:
            try:
                good, bad = (call_scorer(self._scorer, y, classes, _answers(y, classes, error)) for error in (0, 1))
            except ValueError:
                good = bad = nan
            self._can_judge[key] = isfinite(good) and good != bad
        return self._can_judge[key]


def _answers(y: np.ndarray, classes: np.ndarray | None, error: int) -> dict[str, Any]:
    """Those of a model that is off by so many classes. A quantity's are never exact, since R² has a rule for that."""
    if classes is None:
        return {"predict": lambda: y + 1 + error}
    called = ((y[:, None] == classes).argmax(axis=1) + error) % len(classes)
    probabilities = 0.9 * np.eye(len(classes))[called] + 0.1 / len(classes)
    scores = probabilities[:, 1:] - 0.5 if len(classes) == 2 else probabilities
    return {
        "predict": lambda: classes[called],
        "predict_proba": lambda: probabilities,
        "decision_function": lambda: scores,
    }


def _with_other_zero_division(scorer: Any) -> Any:
    """The scorer with 1 for 0/0, if it is one such as precision and the user has not said what 0/0 is.

    scikit-learn has no public way to read a scorer's function.
    """
    if "zero_division" not in signature(scorer._score_func).parameters or "zero_division" in scorer._kwargs:
        return None
    other = copy(scorer)
    other._kwargs = scorer._kwargs | {"zero_division": 1}
    return other
