"""Histogram gradient boosting."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params


class GradientBoosting(Model, classifier="hist-gradient-boosting"):
    kind = "HistGradientBoostingClassifier"

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {
            "learning_rate": Range(0.02, 0.3, log=True, typical=0.08),
            "max_leaf_nodes": Range(2, 31, log=True, integer=True, typical=8),
            "min_samples_leaf": Range(3, 40, log=True, integer=True, typical=15),
        }

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import ensemble

        # Early stopping would split the rows again, without regard to groups or time.
        return getattr(ensemble, self.kind)(**{"early_stopping": False} | params, random_state=seed)


class GradientBoostingRegressor(GradientBoosting, regressor="hist-gradient-boosting"):
    kind = "HistGradientBoostingRegressor"
