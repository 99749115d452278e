"""k nearest neighbours."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import BELL_SHAPED, Model, Params


class KNN(Model, classifier="knn"):
    kind = "KNeighborsClassifier"
    preparation = BELL_SHAPED

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"n_neighbors": Range(1, 50, log=True, integer=True, typical=15)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import neighbors

        # On folds of a few hundred rows, building a tree costs more than it saves.
        defaults: Params = {"algorithm": "brute" if n_rows < 2000 else "auto"}
        estimator = getattr(neighbors, self.kind)(**defaults | params)
        return estimator.set_params(n_neighbors=min(estimator.n_neighbors, n_rows))

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return 1e-11 * n_rows**2 * (n_columns + 20)


class KNNRegressor(KNN, regressor="knn"):
    kind = "KNeighborsRegressor"
