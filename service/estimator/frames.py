"""Whatever table a scikit-learn user passes: as the frame that the search works on, and cut down to some columns."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_array, validate_data

from swarmsift.tables.features import feature_frame
from swarmsift.tables.names import natural_order
from swarmsift.tables.new_rows import read_feature
from swarmsift.tables.read.frames import as_table
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.options import find_options
from swarmsift.tables.read.sources import read_grid
from swarmsift.tables.read.table import type_columns
from swarmsift.tables.settings import TableSettings
from swarmsift.trainables.user_data import is_frame, take_columns

NUMBER_KINDS = "fiub"  # NumPy's letters for floats, integers and booleans.


class ChosenColumns(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The columns at some positions, as they were given."""

    def __init__(self, positions: np.ndarray) -> None:
        self.positions = positions

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        return self

    def transform(self, X: Any) -> Any:
        return take_columns(checked_table(self, X), self.positions)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return _check_feature_names_in(self, input_features)[self.positions]


class PlainFrame(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Floats for numbers and text for categories, with NaN for gaps, in order of name.

    Numbers pass through. Every other column is typed as a study's is, but none is audited or left out.
    With `positions`, only the columns at those are read.
    """

    def __init__(self, positions: np.ndarray | None = None) -> None:
        self.positions = positions

    def fit(self, X: Any, y: Any = None) -> Self:
        table = checked_table(self, X, reset=True)
        self.names_ = column_names(table)
        frame = named_frame(table, self.names_, self.positions).infer_objects()
        self.columns_, self.decimal_ = {}, "."
        not_numbers = [name for name, dtype in frame.dtypes.items() if dtype.kind not in NUMBER_KINDS]
        if not not_numbers:
            return self
        grid = self._grid(frame[not_numbers])
        typed = type_columns(grid, find_options(grid, TableSettings()), grid.names)
        self.decimal_ = grid.decimal
        for name, (typed_name, values) in zip(not_numbers, typed.values.items(), strict=True):
            column = self.columns_[name] = typed.columns[typed_name]
            if isinstance(values, pd.Categorical):
                column.kind, column.categories = "category", values.categories.tolist()
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = named_frame(checked_table(self, X), self.names_, self.positions)
        others = [name for name in self.columns_ if name in frame]
        numbers = frame.drop(columns=others)
        values = numbers.to_numpy(float, na_value=np.nan)
        infinite = numbers.columns[np.isinf(values).any(axis=0)]
        if len(infinite):
            raise ValueError(f"Column {infinite[0]!r} of X holds infinity.")
        features = pd.DataFrame(values, columns=numbers.columns)
        if others:
            grid = self._grid(frame[others])
            typed = {name: read_feature(grid, self.columns_[name], []) for name in others}
            features = pd.concat([features, feature_frame(typed, len(frame))], axis=1)
        return _by_name(features)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = self.names_ if self.positions is None else [self.names_[position] for position in self.positions]
        return np.array(sorted(names, key=natural_order), object)

    def only(self, positions: np.ndarray) -> Self:
        """Fitted as this one is, for fewer columns."""
        return copy(self).set_params(positions=positions)

    def _grid(self, frame: pd.DataFrame) -> Grid:
        return read_grid(frame.reset_index(drop=True), TableSettings(), usual_decimal=self.decimal_)


def frame_for_ranking(table: Any, positions: np.ndarray) -> pd.DataFrame:
    """As `PlainFrame` gives, for a table that it refuses. It serves to rank columns, which no model gets this way."""
    frame = named_frame(table, column_names(table), positions).infer_objects()
    columns = {}
    for name, values in frame.items():
        if values.dtype.kind in NUMBER_KINDS:
            numbers = values.to_numpy(float, na_value=np.nan)
            columns[name] = np.where(np.isinf(numbers), np.nan, numbers)
        else:
            columns[name] = values.astype("str").to_numpy(object, na_value=np.nan)
    return _by_name(feature_frame(columns, len(frame)))


def checked_table(estimator: Any, X: Any, reset: bool = False) -> Any:
    """As a table whose rows and columns can be picked. It must match the one that the estimator was fitted on."""
    if issparse(X):
        table = check_array(X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)
    elif is_frame(X) and 0 not in X.shape:
        table = X
    else:
        table = check_array(X, dtype=None, ensure_all_finite=False)
        if isinstance(X, list) and table.dtype.kind in "SU":  # One word would make every number text.
            table = np.array(X, object)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return table


def column_names(table: Any) -> list[str]:
    """A column that has only its number is called x0, x1 and so on."""
    given = getattr(table, "column_names", table.columns) if is_frame(table) else range(table.shape[1])
    names = [f"x{place}" if name == place else str(name) for place, name in enumerate(given)]
    if len(set(names)) < len(names):
        raise ValueError("Two columns of X have the same name.")
    return names


def named_frame(table: Any, names: list[str], positions: np.ndarray | None) -> pd.DataFrame:
    """The columns at some positions, or all, as a frame of pandas."""
    if positions is not None:
        table, names = take_columns(table, positions), [names[position] for position in positions]
    return pd.DataFrame(table.toarray() if issparse(table) else as_table(table)).set_axis(names, axis=1)


def _by_name(features: pd.DataFrame) -> pd.DataFrame:
    return features[sorted(features.columns, key=natural_order)]
