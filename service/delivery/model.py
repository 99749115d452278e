"""The final model on disk: an MLflow model that loads without swarmsift."""

import pickle
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.pipeline import Pipeline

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
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]
REQUIREMENTS = ["scikit-learn", "pandas", "numpy", "scipy"]


def class_values(classes: list[str]) -> np.ndarray:
    """Labels as numbers, as pandas would read them, unless that would change their spelling, as it would for 007."""
    for kind, ending in ((int, ""), (float, r"\.0")):
        if all(re.fullmatch(rf"(0|-?[1-9][0-9]{{0,14}}){ending}", label) for label in classes):
            return np.array([kind(label) for label in classes])
    return np.array(classes)


def save_model(model: Pipeline, path: Path, stock: bool) -> None:
    """A user's own estimator may hold any code, which only a pickle can keep."""
    with environment(**MLFLOW_OFFLINE):
        import mlflow.sklearn
        import skops.io

        options: dict[str, Any] = {"serialization_format": "skops" if stock else "cloudpickle"}
        if stock:
            options["skops_trusted_types"] = skops.io.get_untrusted_types(data=skops.io.dumps(model))
        libraries = [*REQUIREMENTS, options["serialization_format"]]
        if any(name.startswith("lightgbm.") for name in options.get("skops_trusted_types", [])):
            libraries.append("lightgbm")
        requirements = [f"{name}=={version(name)}" for name in libraries]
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
