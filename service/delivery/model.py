"""The final model: stock scikit-learn parts, saved as an MLflow model that loads without swarmsift."""

import re
import warnings
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from swarmsift.environment import MLFLOW_OFFLINE, environment
from swarmsift.errors import InputError, StudyError
from swarmsift.tables.dataset import Dataset
from swarmsift.trainables.calibration import make_calibrator
from swarmsift.trainables.preparation import make_preparer

# All that our own models need. Loading never takes this list from the model's files.
TRUSTED_TYPES = ["numpy.dtype", "sklearn.tree._tree.Tree", "sklearn.utils._bunch.Bunch"]
REQUIREMENTS = ["scikit-learn", "skops", "pandas", "numpy", "scipy"]


def class_values(classes: list[str]) -> np.ndarray:
    """Labels as pandas would read them from the table: whole numbers if they all are."""
    whole = all(re.fullmatch(r"-?\d{1,15}", label) for label in classes)
    return np.array([int(label) for label in classes] if whole else classes)


def fit_model(
    dataset: Dataset,
    features: list[str],
    estimator: BaseEstimator,
    out_of_fold: np.ndarray,
    threshold: float | None,
) -> Pipeline:
    """prepare -> estimator -> calibration -> threshold. It takes a frame and finds its columns by name."""
    table = dataset.features[features]
    preparer = make_preparer(table)
    prepared = preparer.fit_transform(table)
    values = class_values(list(dataset.schema.classes))
    labels = values[dataset.labels]

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The search had the same cap.
        # On our class numbers, so that its scores line up with the out-of-fold ones.
        estimator.fit(prepared, dataset.labels)
        # Stacking is scikit-learn's way to feed one model's scores to another.
        classifier = StackingClassifier(
            [("model", estimator)], make_calibrator(), cv="prefit", stack_method="decision_function"
        ).fit(prepared, labels)
    # That fitted the calibrator to in-sample scores, which would make it overconfident.
    classifier.final_estimator_.fit(out_of_fold, classifier.classes_.searchsorted(labels))
    if threshold is not None:
        classifier = FixedThresholdClassifier(
            FrozenEstimator(classifier),
            threshold=threshold,
            pos_label=values[1].item(),
            response_method="predict_proba",
        ).fit(prepared, labels)
    return Pipeline([("prepare", preparer), ("classify", classifier)])


def save_model(model: Pipeline, path: Path) -> None:
    with environment(**MLFLOW_OFFLINE):
        import mlflow.sklearn

        try:
            mlflow.sklearn.save_model(
                model,
                str(path),
                serialization_format="skops",
                skops_trusted_types=TRUSTED_TYPES,
                pip_requirements=[f"{name}=={version(name)}" for name in REQUIREMENTS],
            )
        except mlflow.MlflowException as error:  # It words even a full disk as a fault of the model.
            raise StudyError(f"Cannot save the model: {error.__cause__ or error}. The study can be resumed.") from error


def load_model(path: Path) -> Pipeline:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return skops.io.load(path / "model.skops", trusted=TRUSTED_TYPES)
    except (BadZipFile, FileNotFoundError) as error:
        raise StudyError(f"The model in {path} is damaged. Delete result.json, and resume to fit it again.") from error
    except UntrustedTypesFoundException as error:
        raise InputError(f"{path} is not a model that swarmsift made, and was not loaded: {error}") from None
