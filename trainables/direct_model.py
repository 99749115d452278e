"""A user's estimator, fitted as scikit-learn's searches fit it: on the user's columns, with the user's arguments."""

from contextlib import suppress
from copy import deepcopy
from enum import Enum, auto
from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.pipeline import Pipeline

from swarmsift.trainables.direct_fit import DirectFit, FittedEstimator
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.models.liblinear import random_stream_lock
from swarmsift.trainables.models.model import Model, Params
from swarmsift.trainables.models.sample_weight import SAMPLE_WEIGHT, weight_keywords
from swarmsift.trainables.per_column import Layout, narrow, narrowed_settings
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.prepared_columns import PreparedColumns
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.target import Classes
from swarmsift.trainables.user_data import UserData, is_frame, take_columns, take_rows

# Arguments of `fit` that hold other rows of the same table, for early stopping.
VALIDATION_TABLES = {"eval_set", "eval_X", "X_val"}
# Arguments of `fit` that keep state while it runs, as LightGBM's early stopping does.
CALLBACKS = {"callbacks", "monitor"}


class Form(Enum):
    """How an estimator gets the chosen columns. They are always in the user's order."""

    AS_GIVEN = auto()  # In the user's kind of table.
    PREPARED_FRAME = auto()
    PREPARED_ARRAY = auto()
    # For an estimator that cannot tell the last two apart. Its search shares each fold's arrays.
    PREPARED_FOLDS = auto()


class DirectModel(CustomModel):
    takes_weights = True  # They are among the arguments of `fit`, which the estimator itself checks.
    fit_type = DirectFit

    def __init__(
        self,
        estimator: Any,
        objects: dict[str, Any],
        classes: np.ndarray | None,
        *,
        data: UserData,
        form: Form,
        preparation: Preparation,
        searched: list[str],
        may_compile: bool = False,
        raises_failures: bool = False,
        copies_callbacks: bool = False,
    ) -> None:
        """With `may_compile`, a kernel may take its place in the search. Fits on threads need `copies_callbacks`."""
        super().__init__(estimator, objects, classes)
        self.copies_callbacks = copies_callbacks
        self.data, self.form, self.raises_failures = data, form, raises_failures
        self._preparation, self._searched, self._may_compile = preparation, searched, may_compile

    def __repr__(self) -> str:
        return repr(self._estimator)

    def settable(self) -> list[str]:
        """CatBoost lists only the parameters that have been set, and LightGBM takes more than it lists."""
        names = super().settable()
        for name in set(self._searched).difference(names):
            with suppress(ValueError):
                clone(self._estimator).set_params(**{name: None})
                names.append(name)
        return names

    def fastest(self, searched: dict[str, Any]) -> Model:
        return super().fastest(searched) if self._may_compile and self.shares_folds else self

    @property
    def is_prepared(self) -> bool:
        return self.form is not Form.AS_GIVEN

    @property
    def shares_folds(self) -> bool:
        """Whether the search fits it with `fit_prepared`."""
        return self.form is Form.PREPARED_FOLDS

    def y_of(self, rows: np.ndarray) -> Any:
        """It keeps its index only where the columns keep theirs."""
        return np.asarray(self.data.y)[rows] if self.is_prepared else take_rows(self.data.y, rows)

    def fit_rows(self, params: Params, mask: np.ndarray, rows: np.ndarray, seed: int) -> FittedEstimator:
        data, chosen = self.data, self.data.chosen(mask)
        if not self.is_prepared:
            columns = take_columns(data.X, chosen)
            training = take_rows(columns, rows)
            estimator = self._fit(params, training, rows, seed, Layout(data.names, chosen, table=data.X))
            return FittedEstimator(estimator, rows, training, lambda others: take_rows(columns, others))
        rows, target = data.target.fitting_rows(rows)
        names = [data.names[position] for position in chosen]
        as_frame = self.form is not Form.PREPARED_ARRAY and is_frame(data.X)
        preparer = PreparedColumns(self._preparation, names, isinstance(target, Classes), as_frame)
        training = preparer.fit_to(data.features.iloc[rows], target)
        layout = Layout(data.names, chosen[preparer.owners_], is_prepared=True)
        estimator = self._fit(params, training, rows, seed, layout)
        return FittedEstimator(
            estimator, rows, training, lambda others: preparer.transform(data.features.iloc[others]), preparer
        )

    def fit_prepared(self, params: Params, mask: np.ndarray, rows: np.ndarray, fold: PreparedFold) -> FittedEstimator:
        """As `fit_rows`, on a fold that is prepared already. The only other rows that it has are its test rows."""
        columns = fold.columns_of(mask)
        sources = self.data.positions[fold.column_feature[columns]]
        order = sources.argsort(kind="stable")
        training, test = (fold.restored(table, columns[order]) for table in (fold.train, fold.test))
        rows = self.data.target.counted(rows)
        layout = Layout(self.data.names, sources[order], is_prepared=True)
        estimator = self._fit(params, training, rows, fold.seed, layout)
        return FittedEstimator(estimator, rows, training, lambda test_rows: test)

    def _fit(self, params: Params, table: Any, rows: np.ndarray, seed: int, layout: Layout) -> Any:
        estimator = self.estimator(params, len(rows), seed)
        last_layout = narrow(estimator, layout)
        given = self.data.fit_params
        arguments = self.data.for_rows(given, rows) | narrowed_settings(given, last_layout)
        for name, value in given.items():
            unprefixed = name.rpartition("__")[2]
            if unprefixed in VALIDATION_TABLES and value is not None:
                arguments[name] = _narrowed_tables(name, value, layout)
            if unprefixed in CALLBACKS and self.copies_callbacks:
                arguments[name] = deepcopy(value)
        is_routed = self.data.config["enable_metadata_routing"]
        if isinstance(estimator, Pipeline) and SAMPLE_WEIGHT in arguments and not is_routed:
            weights = arguments.pop(SAMPLE_WEIGHT)
            arguments = dict.fromkeys(weight_keywords(estimator) or [SAMPLE_WEIGHT], weights) | arguments
        with config_context(**self.data.config), random_stream_lock(estimator):
            estimator.fit(table, self.y_of(rows), **arguments)
        return estimator

    def check_settings(self, kept: np.ndarray) -> None:
        """Raise a `PerColumnError` if its settings could not follow a subset. `kept` are features that all hold."""
        data = self.data
        table = None if self.is_prepared else data.X
        layout = Layout(data.names, data.chosen(kept), is_prepared=self.is_prepared, table=table)
        last_layout = narrow(clone(self._estimator), layout)
        narrowed_settings(data.fit_params, last_layout)


def _narrowed_tables(name: str, value: Any, layout: Layout) -> Any:
    """A table, or a list of pairs of a table and its target."""
    if layout.is_prepared:
        raise ValueError(f"{name} holds columns as they were given, so the estimator must too. Pass prepare=False.")
    if isinstance(value, list | tuple):
        return type(value)(_narrowed_tables(name, item, layout) for item in value)
    is_table = getattr(value, "shape", ())[1:] == (len(layout.names),)
    return take_columns(value, layout.sources) if is_table else value
