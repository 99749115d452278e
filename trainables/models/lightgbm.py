"""LightGBM, with gaps and categories as they are. The search runs it on a kernel that grows the same trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from swarmsift.spaces import Choice, Parameter, Range
from swarmsift.trainables.kernels.boosting_settings import LIBRARY_SETTINGS, Settings
from swarmsift.trainables.models.model import CompiledModel, Params, sample_weights
from swarmsift.trainables.preparation import ColumnKind, Preparation
from swarmsift.trainables.target import Classes, Target

if TYPE_CHECKING:
    from swarmsift.trainables.prepared_fold import PreparedFold

MAX_BIN = 255


class LightGBM(CompiledModel, classifier="lightgbm"):
    kind = "LGBMClassifier"
    preparation = Preparation(scaler="none", encoding="native", gaps="native")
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
            "n_estimators": Range(20, 400, log=True, integer=True, typical=80, staged=True),
            "learning_rate": Range(0.03, 0.3, log=True, typical=0.1),
            "num_leaves": Range(2, 31, log=True, integer=True, typical=5),
            "min_child_samples": Range(2, 40, log=True, integer=True, typical=4),
        }

    def fixed_for(self, target: Target) -> dict[str, Choice]:
        """Random cuts do better on the noisy labels of two classes, and worse on other targets."""
        return {"extra_trees": Choice((isinstance(target, Classes) and target.is_binary,))}

    def settable(self) -> list[str]:
        return [*Settings._fields, "class_weight"]

    def check(self, name: str, value: Any) -> None:
        """LightGBM has no constraints in scikit-learn's form, so one tree is fitted."""
        import lightgbm

        if name == "class_weight":
            return super().check(name, value)
        if name == "n_estimators" and not (isinstance(value, int) and value > 0):
            raise ValueError(f"{value!r} is not a positive whole number.")
        try:
            self.fit({name: value, "n_estimators": 1}, np.arange(8.0)[:, None], np.arange(8) % 2, seed=0)
        except lightgbm.basic.LightGBMError as error:
            raise ValueError(str(error).partition(" at /")[0].strip()) from None

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        import lightgbm

        settings = LIBRARY_SETTINGS | self.defaults | params
        return getattr(lightgbm, self.kind)(**settings, max_bin=MAX_BIN, random_state=seed)

    def fit(
        self, params: Params, table: np.ndarray, labels: np.ndarray, seed: int, categorical: Sequence[int] = ()
    ) -> Any:
        estimator = self.estimator(_without_weights(params), len(labels), seed)
        weights = sample_weights(params, labels)
        return estimator.fit(table, labels, sample_weight=weights, categorical_feature=list(categorical))

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        from swarmsift.trainables.kernels.binning import bin_columns

        return bin_columns(fold.train, fold.test, fold.column_kind == ColumnKind.CODE, MAX_BIN)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        return self.decide_staged(fold, index, columns, params)[-1]

    def decide_staged(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels.boosting import boost

        labels, settings = fold.target.labels, Settings(**self.defaults | _without_weights(params))
        weights = sample_weights(params, labels)
        return boost(index, columns, labels, self._n_classes(fold), weights, fold.seed, settings)

    def _n_classes(self, fold: PreparedFold) -> int:
        return fold.n_classes


class LightGBMRegressor(LightGBM, regressor="lightgbm"):
    kind = "LGBMRegressor"

    def _n_classes(self, fold: PreparedFold) -> int:
        return 0


def _without_weights(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != "class_weight"}
