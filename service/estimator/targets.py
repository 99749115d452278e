"""scikit-learn's `y`, and whether it holds classes or a quantity."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from swarmsift.tables.audit.target import read_target
from swarmsift.tables.read.options import find_options
from swarmsift.tables.read.sources import read_grid
from swarmsift.tables.settings import TableSettings
from swarmsift.trainables.target import Classes, Quantity, Target
from swarmsift.trainables.user_data import is_survival, target_of

# Parts of the names of scikit-learn's scorers for a quantity.
REGRESSION_SCORERS = ("r2", "_error", "explained_variance", "_deviance")


def as_y(y: Any) -> np.ndarray:
    """Flat, unless it has several outputs."""
    if y is None:
        raise ValueError(
            "SiftSearchCV requires y to be passed, but the target y is None. "
            "Without a target, the scores of different columns cannot be compared."
        )
    array = y.toarray() if issparse(y) else np.asarray(y)
    if array.ndim != 2 or array.shape[1] < 2:
        array = column_or_1d(array, warn=True)
    if not is_survival(array):  # Such a model checks its own.
        assert_all_finite(array, input_name="y")
    return array


def estimator_has_classes(estimator: Any, y: np.ndarray) -> bool:
    if is_classifier(estimator) or is_regressor(estimator):
        return is_classifier(estimator)
    if is_survival(y):
        return False
    return y.dtype.kind not in "fiu" or type_of_target(y) == "binary"


def task_of_scoring(scoring: Any) -> str | None:
    """What the names of its scorers give away."""
    given = scoring.values() if isinstance(scoring, dict) else np.atleast_1d(np.array(scoring, object))
    names = [name for name in given if isinstance(name, str)]
    if not names:
        return None
    return Quantity.task if any(part in names[0] for part in REGRESSION_SCORERS) else Classes.task


def task_of(y: Any) -> str:
    """As a study tells it. A frame's column of categories holds classes."""
    settings = TableSettings(target="y")
    column = y.reset_index(drop=True) if isinstance(y, pd.Series) else np.ravel(y)
    grid = read_grid(pd.DataFrame({"y": column}), settings)
    target = read_target(grid, find_options(grid, settings), settings)
    if any("--task" in note.text for note in target.notes):
        warnings.warn(f"y could hold classes or a quantity, and was taken for {target.kind}. See task.", stacklevel=2)
    return target.kind


def classes_of(y: np.ndarray) -> np.ndarray | None:
    """None for several outputs."""
    check_classification_targets(y)
    if y.ndim > 1:
        return None
    classes = np.unique(y)
    if len(classes) < 2:
        raise ValueError("y has one class, and a classifier needs two or more.")
    return classes


def weighted_target(y: np.ndarray, has_classes: bool, sample_weight: Any) -> Target:
    target = target_of(y, has_classes)
    if sample_weight is None:
        return target
    weights = np.full(len(y), sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(weights, ensure_2d=False, dtype=float, ensure_non_negative=True, input_name="sample_weight")
    if weights.shape != (len(y),) or not weights.any():
        raise ValueError("sample_weight must have one weight for each row, and not all of them zero.")
    target = replace(target, weights=weights)
    if isinstance(target, Classes) and not target.is_learnable:
        raise ValueError("sample_weight is zero for all but one class, and a classifier needs two or more.")
    return target
