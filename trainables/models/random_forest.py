"""Random forests."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params


class RandomForest(Model, classifier="random-forest"):
    kind = "RandomForestClassifier"

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {
            "max_features": Range(0.05, 1, log=True, typical=0.3),
            "min_samples_leaf": Range(1, 20, log=True, integer=True, typical=2),
        }

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import ensemble

        return getattr(ensemble, self.kind)(**params, random_state=seed)


class RandomForestRegressor(RandomForest, regressor="random-forest"):
    kind = "RandomForestRegressor"
