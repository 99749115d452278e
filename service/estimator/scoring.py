"""scikit-learn's `scoring` and `refit`, in the search's own terms."""

from collections.abc import Collection
from copy import copy
from functools import wraps
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring

from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.target import Target

SCORE = "score"  # The name of a lone metric.
PLAIN_SCORES = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}


def is_several(scoring: Any) -> bool:
    return isinstance(scoring, list | tuple | set | dict)


def scorings_by_name(scoring: Any) -> dict[str, Any]:
    """For each metric, its name or callable. None stands for the estimator's own `score`."""
    if not is_several(scoring):
        return {SCORE: scoring}
    check_scoring(scoring=scoring)  # For its messages about what is wrong with the collection.
    if isinstance(scoring, dict):
        return dict(scoring)
    names = sorted(scoring) if isinstance(scoring, set) else scoring
    return {name: name for name in names}


def searched_name(names: Collection[str], refit: Any) -> str:
    """Which of several metrics the search maximises."""
    if refit is False or callable(refit):
        return next(iter(names))
    if not isinstance(refit, str) or refit not in names:
        raise ValueError(
            "For multi-metric scoring, the parameter refit must be set to a scorer key or a callable to refit, or to "
            f"False, and not to {refit!r}. The search maximises the one of {list(names)} that it names, or the first."
        )
    return refit


def equivalent_metric(estimator: Any, scoring: Any, target: Target) -> str | None:
    """The name of one of our metrics, which are quicker, if that means the same."""
    name = PLAIN_SCORES.get(getattr(type(estimator), "score", None)) if scoring is None else scoring
    metric = METRICS.get(name) if isinstance(name, str) else None
    return name if metric and metric.suits(target) and metric.equals_scorer(target) else None


def for_class_numbers(scorer: Any, classes: np.ndarray | None) -> Any:
    """Our own models number the classes from 0. A scorer from `make_scorer` still gets to see the user's labels.

    scikit-learn has no public way to read a scorer's function.
    """
    if classes is None or not hasattr(scorer, "_score_func") or classes.tolist() == list(range(len(classes))):
        return scorer
    function, positive = scorer._score_func, scorer._get_pos_label()
    judges_labels = scorer._response_method == "predict"
    has_positive = positive in classes.tolist()

    @wraps(function)
    def score(truth: np.ndarray, answers: np.ndarray, **arguments: Any) -> float:
        if has_positive:
            arguments["pos_label"] = positive
        if judges_labels:
            answers = classes[answers]
        return function(classes[truth], answers, **arguments)

    numbered = copy(scorer)
    numbered._score_func = score
    if has_positive:  # The scorer picks the column of probabilities by it.
        numbered._kwargs = scorer._kwargs | {"pos_label": classes.tolist().index(positive)}
    return numbered
