"""Linear models with an L2 penalty."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params


class Logistic(Model, classifier="logistic"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"C": Range(0.001, 100, log=True, typical=0.5)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(**{"max_iter": 300} | params, random_state=seed)


class Ridge(Model, regressor="ridge"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"alpha": Range(0.03, 3000, log=True, typical=3)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import linear_model

        return linear_model.Ridge(**params, random_state=seed)
