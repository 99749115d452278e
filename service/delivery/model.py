"""The final model: stock scikit-learn parts, saved as an MLflow model that loads without swarmsift."""

import pickle
import re
import warnings
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from swarmsift.environment import MLFLOW_OFFLINE, environment, quiet
from swarmsift.errors import InputError, StudyError
from swarmsift.spaces import Candidate
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.models.model import response_method
from swarmsift.trainables.problem import Problem

# All that our own models need. Loading never takes this list from the model's files.
TRUSTED_TYPES = [
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]
REQUIREMENTS = ["scikit-learn", "pandas", "numpy", "scipy"]


def class_values(classes: list[str]) -> np.ndarray:
    """Labels as pandas would read them from the table: whole numbers if they all are."""
    whole = all(re.fullmatch(r"-?\d{1,15}", label) for label in classes)
    return np.array([int(label) for label in classes] if whole else classes)


def fit_plain(problem: Problem, candidate: Candidate) -> Pipeline:
    """prepare -> estimator. It takes a frame and finds its columns by name."""
    rows, chosen = rows_of(problem.scopes[0].outer)[0], candidate.pick(problem.space.features)
    table = problem.features[problem.preparation.inputs(chosen)].iloc[rows]
    preparer = problem.preparation.transformer(table, chosen)
    target = problem.model.own_labels(problem.target.labels[rows])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The search had the same cap.
        estimator = problem.model.fit(candidate.params, preparer.fit_transform(table), target, problem.seed_of(0))
    return Pipeline([("prepare", preparer), ("model", estimator)])


def fit_model(problem: Problem, candidate: Candidate, calibration: Calibration | None, classes: list[str]) -> Pipeline:
    """For classes, the estimator is followed by its calibration and threshold."""
    plain = fit_plain(problem, candidate)
    if calibration is None:
        return plain
    # Stacking is scikit-learn's way to feed one model's scores to another. Its `fit` must see each class once.
    values, rows = class_values(classes), np.unique(problem.target.labels, return_index=True)[1]
    sample, estimator = plain["prepare"].transform(problem.features.iloc[rows]), plain["model"]
    with warnings.catch_warnings(action="ignore"):
        classifier = StackingClassifier([("model", estimator)], cv="prefit", stack_method=response_method(estimator))
        classifier.fit(sample, values)
    # skops writes an object anew for each reference to it, so only `estimators_` keeps the fitted one.
    classifier.estimators = [("model", clone(estimator))]
    del classifier.named_estimators_
    classifier.final_estimator_ = _reordered(calibration.calibrator, values.argsort())
    if calibration.threshold is not None:
        classifier = FixedThresholdClassifier(
            FrozenEstimator(classifier),
            threshold=calibration.threshold,
            pos_label=values[1].item(),
            response_method="predict_proba",
        ).fit(sample, values)
    return Pipeline([("prepare", plain["prepare"]), ("model", classifier)])


def _reordered(calibrator: Pipeline, order: np.ndarray) -> Pipeline:
    """The same calibrator, with its classes in scikit-learn's order and not in ours."""
    calibrator = deepcopy(calibrator)
    logistic = calibrator[-1]
    if len(order) > 2:
        logistic.coef_, logistic.intercept_ = logistic.coef_[order], logistic.intercept_[order]
    elif order[0]:
        logistic.coef_, logistic.intercept_ = -logistic.coef_, -logistic.intercept_
    return calibrator


def save_model(model: Pipeline, path: Path, stock: bool) -> None:
    """A user's own estimator may hold any code, which only a pickle can keep."""
    with environment(**MLFLOW_OFFLINE):
        import mlflow.sklearn
        import skops.io

        options: dict[str, Any] = {"serialization_format": "skops" if stock else "cloudpickle"}
        if stock:
            options["skops_trusted_types"] = skops.io.get_untrusted_types(data=skops.io.dumps(model))
        requirements = [f"{name}=={version(name)}" for name in [*REQUIREMENTS, options["serialization_format"]]]
        try:
            with quiet("mlflow.sklearn"):  # It warns against pickles, which `load_model` takes only on trust.
                mlflow.sklearn.save_model(model, str(path), pip_requirements=requirements, **options)
        except mlflow.MlflowException as error:  # It words even a full disk as a fault of the model.
            raise StudyError(f"Cannot save the model: {error.__cause__ or error}. The study can be resumed.") from error


def load_model(path: Path, trust: bool = False) -> Pipeline:
    """Only with `trust` can loading run code that came with the folder."""
    import skops.io

    file, pickled = path / "model.skops", path / "model.pkl"
    try:
        unknown = ["a pickle"] if pickled.exists() else skops.io.get_untrusted_types(file=file)
        foreign = sorted(set(unknown) - set(TRUSTED_TYPES))
        if foreign and not trust:
            raise InputError(
                f"The model in {path} holds more than swarmsift's own models do ({', '.join(foreign)}), and loading "
                "it could run code. Add --trust if you made this study or trust whoever did."
            )
        return pickle.loads(pickled.read_bytes()) if pickled.exists() else skops.io.load(file, trusted=unknown)
    except (BadZipFile, FileNotFoundError, pickle.UnpicklingError, EOFError) as error:
        raise StudyError(f"The model in {path} is damaged. Delete result.json, and resume to fit it again.") from error
    except ImportError as error:
        raise StudyError(f"The model in {path} needs a module that is not installed: {error}.") from error
