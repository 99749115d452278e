"""AdaBoost.R2 on shallow trees."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params


class AdaBoostRegressor(Model, regressor="adaboost"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {
            "n_estimators": Range(10, 100, log=True, integer=True, typical=30),
            "learning_rate": Range(0.05, 1.5, log=True, typical=0.5),
        }

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import ensemble

        return ensemble.AdaBoostRegressor(**params, random_state=seed)
