"""Whatever table a scikit-learn user passes, as the frame that the search works on."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, validate_data

from swarmsift.tables.names import natural_order

TIMES = {"date", "datetime", "datetime64", "period", "timedelta", "timedelta64"}


class PlainFrame(TransformerMixin, BaseEstimator):
    """Floats for numbers and text for categories, with NaN for gaps, in order of name."""

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._framed(X, reset=True)
        self.names_ = [f"x{place}" if name == place else str(name) for place, name in enumerate(frame.columns)]
        if len(set(self.names_)) < len(self.names_):
            raise ValueError("Two columns of X have the same name.")
        self.categorical_ = [_is_categorical(column) for _, column in frame.items()]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = self._framed(X, reset=False).set_axis(self.names_, axis=1).reset_index(drop=True)
        kinds = dict(zip(self.names_, self.categorical_, strict=True))
        numbers = frame[[name for name in kinds if not kinds[name]]]
        others = numbers.loc[:, [dtype.kind in "OMm" for dtype in numbers.dtypes]].items()
        numbers = numbers.assign(**{name: _days(column) for name, column in others if infer_dtype(column) in TIMES})
        values = numbers.to_numpy(float, na_value=np.nan)
        if np.isinf(values).any():
            raise ValueError(f"Column {numbers.columns[np.isinf(values).any(axis=0)][0]!r} of X holds infinity.")
        texts = {name: frame[name].astype(object).map(_text).astype(object) for name in kinds if kinds[name]}
        parts = [pd.DataFrame(values, columns=numbers.columns), pd.DataFrame(texts, frame.index)]
        return pd.concat(parts, axis=1)[sorted(kinds, key=natural_order)]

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


def _is_categorical(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return column.dtype.kind in "OSU" and any(isinstance(value, str | bytes | dict) for value in column.to_numpy())


def _days(column: pd.Series) -> pd.Series:
    if infer_dtype(column) == "period":
        column = column.astype(object).map(lambda period: period.start_time, na_action="ignore")
    is_length = infer_dtype(column).startswith("timedelta")
    since = pd.to_timedelta(column) if is_length else pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    return since / pd.Timedelta(days=1)


def _text(value: Any) -> Any:
    if pd.isna(value) is True:
        return np.nan
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)  # A gap turns 1 into 1.0.
