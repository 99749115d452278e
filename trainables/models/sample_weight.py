"""Hands row weights to a scikit-learn estimator, which may be a pipeline or wrap others."""

from typing import Any

import numpy as np

from swarmsift.trainables.models.liblinear import random_stream_lock

SAMPLE_WEIGHT = "sample_weight"


def fit_weighted(estimator: Any, table: np.ndarray, labels: np.ndarray, weights: np.ndarray | None) -> Any:
    """Metadata routing is off for the fit. It is set for one thread, so the workers and the driver would differ."""
    from sklearn import config_context

    if weights is None:
        with random_stream_lock(estimator):
            return estimator.fit(table, labels)
    keywords = weight_keywords(estimator)
    if not keywords:
        raise ValueError(f"{type(estimator).__name__} takes no row weights")
    with config_context(enable_metadata_routing=False), random_stream_lock(estimator):
        return estimator.fit(table, labels, **dict.fromkeys(keywords, weights))


def weight_keywords(estimator: Any) -> list[str]:
    """The arguments of its `fit` that take the weights. There are none unless all that predicts would get them."""
    from sklearn import ensemble
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.feature_selection import RFE
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        if not weight_keywords(estimator.steps[-1][1]):
            return []
        return [f"{name}__{keyword}" for name, step in estimator.steps for keyword in weight_keywords(step)]
    if isinstance(estimator, TransformedTargetRegressor):
        return weight_keywords(LinearRegression() if estimator.regressor is None else estimator.regressor)
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV) or type(estimator) is RFE:
        return weight_keywords(estimator.estimator)
    votes = isinstance(estimator, ensemble.VotingClassifier | ensemble.VotingRegressor)
    stacks = isinstance(estimator, ensemble.StackingClassifier | ensemble.StackingRegressor)
    if votes or stacks:
        parts = [member for _, member in estimator.estimators] + [getattr(estimator, "final_estimator", None)]
    else:
        parts = [estimator, getattr(estimator, "estimator", None)]
    fitted = [part for part in parts if hasattr(part, "fit")]  # Not None, "drop" or "passthrough".
    return [SAMPLE_WEIGHT] if fitted and all(has_fit_parameter(part, SAMPLE_WEIGHT) for part in fitted) else []
