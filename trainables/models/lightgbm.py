"""LightGBM, with gaps and categories as they are. The search runs it on a kernel that grows the same trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from swarmsift.spaces import Choice, Parameter, Range
from swarmsift.trainables.kernels.boosting_settings import LIBRARY_SETTINGS, Settings
from swarmsift.trainables.models.model import CompiledModel, Params, sample_weights, without_class_weight
from swarmsift.trainables.preparation import ColumnKind, Preparation
from swarmsift.trainables.target import Classes, Target

if TYPE_CHECKING:
    from swarmsift.trainables.prepared_fold import PreparedFold

MAX_BIN = 255
VERY_LONG = 250_000  # Rows. Beyond, a thousand trees take minutes for each fit.
# LightGBM's own limits. It checks them only in `fit`, and prints each fault before it raises it.
MAX_LEAVES = 131_072
SHARES = {"subsample", "colsample_bytree"}
POSITIVE = {"n_estimators", "learning_rate", "min_data_per_group", *SHARES}
KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


class LightGBM(CompiledModel, classifier="lightgbm"):
    kind = "LGBMClassifier"
    # Scaled, since the kernel and the library would round a column that is huge or far from 0 in different ways.
    preparation = Preparation(encoding="native", gaps="native")
    staged_parameter = "n_estimators"
    # What holds unless a study sets or searches it.
    defaults: ClassVar[Params] = {
        "subsample": 0.7,
        "colsample_bytree": 0.7,
        "reg_lambda": 2.0,
        "min_data_per_group": 10,
    }

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {
            "n_estimators": Range(20, 400, log=True, integer=True, typical=80, flexible=(120,), staged=True),
            "learning_rate": Range(0.03, 0.3, log=True, typical=0.1),
            "num_leaves": Range(2, 31, log=True, integer=True, typical=5, flexible=(16,)),
            "min_child_samples": Range(2, 40, log=True, integer=True, typical=4, flexible=(2,)),
        }

    def for_long_table(self, n_rows: int) -> dict[str, Parameter]:
        most_trees = 1000 if n_rows <= VERY_LONG else 500
        return {
            "n_estimators": Range(20, most_trees, log=True, integer=True, typical=300, staged=True, growth=0.25),
            "learning_rate": Range(0.015, 0.3, log=True, typical=0.05),
            "num_leaves": Range(4, 255, log=True, integer=True, typical=n_rows**0.5 / 5, growth=0.5),
            "min_child_samples": Range(5, 200, log=True, integer=True, typical=30),
            "min_data_per_group": Choice((100,)),
            "reg_lambda": Choice((10.0,)),
            "extra_trees": Choice((False,)),
        }

    def fixed_for(self, target: Target) -> dict[str, Choice]:
        """Random cuts do better on the noisy labels of classes, and worse on a quantity."""
        return {"extra_trees": Choice((isinstance(target, Classes),))}

    def settable(self) -> list[str]:
        return [*Settings._fields, "class_weight"]

    def check(self, name: str, value: Any) -> None:
        if name == "class_weight":
            super().check(name, value)
            return
        kind = type(Settings._field_defaults[name])
        if not isinstance(value, int | kind) or isinstance(value, bool) != (kind is bool):
            raise TypeError(f"{value!r} is not {KINDS[kind]}.")
        if value < 0 or (value == 0 and name in POSITIVE):
            raise ValueError(f"{value!r} is too small.")
        if value > 1 and name in SHARES:
            raise ValueError(f"{value!r} is a share, and cannot be above 1.")
        if name == "num_leaves" and not 2 <= value <= MAX_LEAVES:
            raise ValueError(f"a tree has 2 to {MAX_LEAVES:,} leaves, not {value!r}.")

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        import lightgbm

        settings = LIBRARY_SETTINGS | self.defaults | params
        return getattr(lightgbm, self.kind)(**settings, max_bin=MAX_BIN, random_state=seed)

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> Any:
        estimator = self.estimator(self._settings(params, table.shape[1]), len(labels), seed)
        weights = sample_weights(params, labels, weights)
        return estimator.fit(table, labels, sample_weight=weights, categorical_feature=list(categorical))

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        from swarmsift.trainables.kernels.binning import bin_columns

        return bin_columns(fold.train, fold.test, fold.column_kind == ColumnKind.CODE, MAX_BIN)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        return self._boost(fold, index, columns, params, last_only=True)[0]

    def decide_staged(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        return self._boost(fold, index, columns, params, last_only=False)

    def _boost(
        self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params, last_only: bool
    ) -> np.ndarray:
        from swarmsift.trainables.kernels.boosting import boost

        labels, settings = fold.target.labels, Settings(**self._settings(params, len(columns)))
        weights = sample_weights(params, labels, fold.target.weights)
        return boost(index, columns, labels, self._n_classes(fold), weights, fold.seed, settings, last_only)

    def _settings(self, params: Params, n_columns: int) -> Params:
        """Of two columns a tree would draw one, and of three never the last two, so their interaction would be lost."""
        narrow = {"colsample_bytree": 1.0} if n_columns <= 3 else {}
        return self.defaults | narrow | without_class_weight(params)

    def _n_classes(self, fold: PreparedFold) -> int:
        return fold.n_classes


class LightGBMRegressor(LightGBM, regressor="lightgbm"):
    kind = "LGBMRegressor"

    def _n_classes(self, fold: PreparedFold) -> int:
        return 0
