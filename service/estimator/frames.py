"""Whatever table a scikit-learn user passes, as the frame that the search works on."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, validate_data

from swarmsift.tables.features import feature_frame
from swarmsift.tables.names import natural_order
from swarmsift.tables.new_rows import read_feature
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.options import find_options
from swarmsift.tables.read.sources import read_grid
from swarmsift.tables.read.table import type_columns
from swarmsift.tables.settings import TableSettings


class PlainFrame(TransformerMixin, BaseEstimator):
    """Floats for numbers and text for categories, with NaN for gaps, in order of name.

    Numbers pass through. Every other column is typed as a study's is, but none is audited or left out.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._framed(X, reset=True)
        self.names_ = [f"x{place}" if name == place else str(name) for place, name in enumerate(frame.columns)]
        if len(set(self.names_)) < len(self.names_):
            raise ValueError("Two columns of X have the same name.")
        frame = frame.set_axis(self.names_, axis=1).infer_objects()
        self.columns_, self.decimal_ = {}, "."
        if names := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "fiub"]:
            grid = self._grid(frame[names])
            table, self.decimal_ = type_columns(grid, find_options(grid, TableSettings()), grid.names), grid.decimal
            for name, (typed_name, values) in zip(names, table.values.items(), strict=True):
                column = self.columns_[name] = table.columns[typed_name]
                if isinstance(values, pd.Categorical):
                    column.kind, column.categories = "category", values.categories.tolist()
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = self._framed(X, reset=False).set_axis(self.names_, axis=1)
        numbers = frame.drop(columns=list(self.columns_))
        values = numbers.to_numpy(float, na_value=np.nan)
        if np.isinf(values).any():
            raise ValueError(f"Column {numbers.columns[np.isinf(values).any(axis=0)][0]!r} of X holds infinity.")
        features = pd.DataFrame(values, columns=numbers.columns)
        if self.columns_:
            grid = self._grid(frame[list(self.columns_)])
            typed = {name: read_feature(grid, column, []) for name, column in self.columns_.items()}
            features = pd.concat([features, feature_frame(typed, len(frame))], axis=1)
        return features[sorted(self.names_, key=natural_order)]

    def _grid(self, frame: pd.DataFrame) -> Grid:
        return read_grid(frame.reset_index(drop=True), TableSettings(), usual_decimal=self.decimal_)

    def _framed(self, X: Any, reset: bool) -> pd.DataFrame:
        if issparse(X):
            raise TypeError("Sparse input is not supported. Pass X.toarray().")
        table = X if isinstance(X, pd.DataFrame) and not X.empty else pd.DataFrame(as_array(X))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return table


def as_array(X: Any) -> np.ndarray:
    array = check_array(X, dtype=None, ensure_all_finite=False)
    # In a list, one word would make every number text.
    return np.array(X, object) if isinstance(X, list) and array.dtype.kind in "SU" else array
