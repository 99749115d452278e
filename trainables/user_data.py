"""What a scikit-learn user passes to `fit`, kept as it was given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _check_method_params

from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.target import Classes, Quantity, Target


@dataclass(frozen=True, eq=False)
class UserData:
    X: Any  # An array, a sparse matrix, or a frame of any library.
    y: Any  # An array, or a Series or frame of pandas.
    names: list[str]  # Of the columns of X, in their order.
    features: pd.DataFrame  # Those that are searched, as plain numbers and text, in order of name.
    target: Target
    fit_params: dict[str, Any] = field(default_factory=dict)
    # scikit-learn's global settings. They hold for one thread, so a worker has to take them up.
    config: dict[str, Any] = field(default_factory=get_config)

    @cached_property
    def positions(self) -> np.ndarray:
        """In X, of each feature."""
        return pd.Index(self.names).get_indexer(self.features.columns)

    def chosen(self, mask: np.ndarray) -> np.ndarray:
        """The positions in X of the features in a mask, from left to right."""
        return np.sort(self.positions[mask])

    def support(self, mask: np.ndarray) -> np.ndarray:
        """A mask over the features, as one over the columns of X."""
        support = np.zeros(len(self.names), bool)
        support[self.positions[mask]] = True
        return support

    def for_rows(self, params: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
        """Arguments that have a value for each row are cut down to these rows, just as scikit-learn's searches do."""
        return _check_method_params(self.X, params, rows)


def is_frame(X: Any) -> bool:
    """Of pandas, Polars or Arrow."""
    return hasattr(X, "columns") and hasattr(X, "shape")


def take_columns(X: Any, positions: np.ndarray) -> Any:
    return _safe_indexing(X, positions, axis=1)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    return _safe_indexing(X, rows)


def is_survival(y: np.ndarray) -> bool:
    """As scikit-survival has it: records of whether the event came, and when follow-up ended."""
    return len(y.dtype.names or ()) == 2 and y.dtype[0].kind == "b"


def target_of(y: np.ndarray, has_classes: bool) -> Target:
    """Several outputs, or survival times, become one quantity, which only ranks the columns and balances the folds."""
    if y.ndim > 1:
        return _first_component(y, has_classes)
    if is_survival(y):
        return _martingale_residuals(y)
    return Classes.numbered(np.unique(y, return_inverse=True)[1]) if has_classes else Quantity(y.astype(float))


def _martingale_residuals(y: np.ndarray) -> Quantity:
    """Each row's event, less the cumulative hazard of all the rows up to its time."""
    events, durations = (y[name] for name in y.dtype.names or ())
    table = FollowUp.until(durations.max(), durations, events).life_table()
    hazard = np.cumsum(table.events / table.at_risk)
    return Quantity(events - hazard[table.times.searchsorted(durations)])


def _first_component(y: np.ndarray, has_classes: bool) -> Quantity:
    outputs = np.column_stack([target_of(output, has_classes).labels for output in y.T])
    spread = outputs.std(axis=0)
    standardised = (outputs - outputs.mean(axis=0)) / np.where(spread > 0, spread, 1)
    direction = np.linalg.svd(standardised, full_matrices=False)[2][0]
    sign = np.sign(direction[np.abs(direction).argmax()])  # The decomposition may return either.
    return Quantity(standardised @ direction * sign)
