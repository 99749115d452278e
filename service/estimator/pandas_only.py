"""LightGBM gets every frame as one of pandas. It reads others through Arrow, and a category then aborts the process."""

from typing import Any, Self

from sklearn import clone, get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.pipeline import Pipeline

from swarmsift.estimator.forms import comes_from, parts_of
from swarmsift.estimator.grids import Grid
from swarmsift.trainables.direct_model import VALIDATION_TABLES

STEP = "to_pandas"


class ToPandas(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Converts another library's frame, and lets all else through."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: Any) -> Any:
        return to_pandas(X)


def to_pandas(value: Any) -> Any:
    """Of a frame, or of those in a list of pairs."""
    if isinstance(value, list | tuple):
        return type(value)(map(to_pandas, value))
    return value.to_pandas() if hasattr(value, "to_pandas") else value


def has_lightgbm(grids: list[Grid]) -> bool:
    return any(comes_from(part, ("lightgbm.",)) for grid in grids for part in parts_of(grid.variants()))


def has_steps(grids: list[Grid]) -> bool:
    """A pipeline's steps may need the user's kind of frame, so only what they hand on can be converted."""
    return any(isinstance(part, Pipeline) and len(part) > 1 for grid in grids for part in parts_of(grid.variants()))


def with_pandas_step(grid: Grid, table: Any) -> Grid:
    """In each pipeline, before its model."""
    if not hasattr(table, "to_pandas") and get_config()["transform_output"] != "polars":
        return grid
    estimator = clone(grid.estimator)
    for part in list(parts_of([estimator])):
        if isinstance(part, Pipeline) and hasattr(part, "predict") and not isinstance(part[-1], Pipeline):
            part.steps = [*part.steps[:-1], (STEP, ToPandas()), part.steps[-1]]
    return grid._replace(estimator=estimator)


def with_pandas_validation(params: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `fit`."""
    tables = {name: to_pandas(value) for name, value in params.items() if name.rpartition("__")[2] in VALIDATION_TABLES}
    return params | tables
