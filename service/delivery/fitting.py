"""Fits the chosen candidate on the whole table, as a pipeline of stock parts that takes a frame."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from swarmsift.spaces import Candidate
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.families import Member
from swarmsift.trainables.models.model import response_method
from swarmsift.trainables.problem import Problem

STACKED_ROWS = 5


def fit_member(problem: Problem, member: Member, chosen: list[str]) -> Pipeline:
    """prepare -> estimator. It finds its columns by name."""
    rows, target = problem.target.fitting_rows(problem.scopes[0].training_rows)
    preparation = problem.preparation_for(member.model)
    table = problem.features[preparation.inputs(chosen)].iloc[rows]
    preparer, prepared = preparation.fitted(table, target, chosen)
    categorical = preparation.code_columns(preparer)
    labels = member.model.own_labels(target.table_labels)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The search had the same cap.
        estimator = member.model.fit(member.params, prepared, labels, problem.seed_of(0), categorical, target.weights)
    return Pipeline([("prepare", preparer), ("model", estimator)])


def fit_model(problem: Problem, candidate: Candidate, calibration: Calibration | None, labels: np.ndarray) -> Pipeline:
    """For classes, calibration and a threshold follow, and `labels` are what the model calls each class."""
    members, chosen = problem.members(candidate), candidate.feature_names(problem.space.features)
    pipelines = {member.name: fit_member(problem, member, chosen) for member in members}
    weights, table = np.array([member.weight for member in members]), problem.features
    if len(members) > 1:  # Each prepares the columns in its own way.
        first_steps, estimators = [], pipelines
        table = table[problem.preparation.inputs(chosen)]
    else:
        (pipeline,) = pipelines.values()
        if calibration is None:
            return pipeline
        first_steps, estimators = pipeline.steps[:1], {"model": pipeline["model"]}

    def sample(rows: np.ndarray) -> Any:
        return first_steps[0][1].transform(table.iloc[rows]) if first_steps else table.iloc[rows]

    if calibration is None:
        model = _averaged(estimators, weights, sample(np.arange(STACKED_ROWS) % len(table)))
    else:
        one_of_each_class = np.unique(problem.target.labels, return_index=True)[1]
        model = _calibrated(estimators, weights, calibration, sample(one_of_each_class), labels)
    return Pipeline([*first_steps, ("model", model)])


def _averaged(estimators: dict[str, Any], weights: np.ndarray, sample: Any) -> StackingRegressor:
    regressor = StackingRegressor(list(estimators.items()), LinearRegression(), cv="prefit")
    _fit_stack(regressor, sample, np.zeros(len(sample)))
    regressor.final_estimator_.coef_, regressor.final_estimator_.intercept_ = weights, 0.0
    return regressor


def _calibrated(
    estimators: dict[str, Any], weights: np.ndarray, calibration: Calibration, sample: Any, labels: np.ndarray
) -> Any:
    """One logistic regression both weighs the estimators' scores and calibrates their sum."""
    method = response_method(next(iter(estimators.values())))
    classifier = StackingClassifier(list(estimators.items()), LogisticRegression(), cv="prefit", stack_method=method)
    _fit_stack(classifier, sample, labels)
    coef, intercept, order = np.kron(weights, calibration.coef), calibration.intercept, labels.argsort()
    # scikit-learn has the classes in the order of their labels, and not in ours.
    if len(order) > 2:
        coef, intercept = coef[order], intercept[order]
    elif order[0]:
        coef, intercept = -coef, -intercept
    classifier.final_estimator_.coef_, classifier.final_estimator_.intercept_ = coef, intercept
    if calibration.threshold is None:
        return classifier
    thresholded = FixedThresholdClassifier(
        FrozenEstimator(classifier),
        threshold=calibration.threshold,
        pos_label=labels.tolist()[1],
        response_method="predict_proba",
    )
    return thresholded.fit(sample, labels)


def _fit_stack(stack: Any, sample: Any, labels: np.ndarray) -> None:
    """Stacking is scikit-learn's way to feed models' scores to another. This fit only sets it up."""
    with warnings.catch_warnings(action="ignore"):
        stack.fit(sample, labels)
    # skops writes an object anew for each reference to it, so only `estimators_` keeps the fitted ones.
    stack.estimators = [(name, clone(estimator)) for name, estimator in stack.estimators]
    del stack.named_estimators_
