"""The final pipeline on disk, in MLflow's scikit-learn flavor."""

import pickle
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn import config_context
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from swarmsift.delivery.requirements import pickled_libraries, requirements
from swarmsift.environment import MLFLOW_OFFLINE, environment, quiet
from swarmsift.errors import InputError, StudyError

# All that our own models need. Loading never takes this list from the model's files.
TRUSTED_TYPES = [
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.model_selection._split.KFold",
    "sklearn.pipeline.Pipeline",
    "sklearn.pipeline.Pipeline.transform",
    "sklearn.preprocessing._encoders.OneHotEncoder",
    "sklearn.preprocessing._encoders.OneHotEncoder.inverse_transform",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]
RESPELL = "respell"  # A saved pipeline's first step, for rows that were not read as the study's table was.
# A decorator for what fits or runs a pipeline. Its steps work on each other's arrays, whatever the caller has set.
on_arrays = config_context(transform_output="default")


def class_values(classes: list[str]) -> np.ndarray:
    """Labels as numbers, as pandas would read them, unless that would change their spelling, as it would for 007."""
    for kind, ending in ((int, ""), (float, r"\.0")):
        if all(re.fullmatch(rf"(0|-?[1-9][0-9]{{0,14}}){ending}", label) for label in classes):
            return np.array([kind(label) for label in classes])
    return np.array(classes)


def save_model(model: Pipeline, path: Path, stock: bool, libraries: Iterable[str] = (), **options: Any) -> None:
    """A user's own estimator may hold any code, which only a pickle can keep.

    `libraries` are required besides the pipeline's own, and the `options` are MLflow's.
    """
    with environment(**MLFLOW_OFFLINE):
        import mlflow.sklearn
        import skops.io

        options["serialization_format"] = "skops" if stock else "cloudpickle"
        if stock:
            options["skops_trusted_types"] = skops.io.get_untrusted_types(data=skops.io.dumps(model))
        pins = requirements({*libraries, *pickled_libraries(model), options["serialization_format"]})
        try:
            with (
                quiet("mlflow.sklearn"),  # It warns against pickles, which `load_model` takes only on trust.
                quiet("mlflow.utils.environment"),  # It warns where pip is not installed, as under uv.
                warnings.catch_warnings(action="ignore", category=DeprecationWarning),  # pandas, of MLflow's own code.
            ):
                mlflow.sklearn.save_model(model, str(path), pip_requirements=pins, **options)
        except mlflow.MlflowException as error:  # It words even a full disk as a fault of the model.
            raise StudyError(f"Cannot save the model: {error.__cause__ or error}. The study can be resumed.") from error


def as_fitted(saved: Pipeline) -> Pipeline:
    """The pipeline that `fit_model` gave."""
    return saved[1:] if RESPELL in saved.named_steps else saved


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
        # It would come once for each part. `workflow/opening.py` deals with another version.
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            saved = pickle.loads(pickled.read_bytes()) if pickled.exists() else skops.io.load(file, trusted=unknown)
        return as_fitted(saved)
    except (BadZipFile, FileNotFoundError, pickle.UnpicklingError, EOFError) as error:
        raise StudyError(f"The model in {path} is damaged.") from error
    except ImportError as error:
        raise StudyError(f"The model in {path} needs a module that is not installed: {error}.") from error
