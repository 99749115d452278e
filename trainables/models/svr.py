"""Support vector regression with an RBF kernel, on a standardised target."""

from typing import Any

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params
from swarmsift.trainables.models.svm import SVM, max_iterations


class SVR(SVM, regressor="svm svr"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        ranges = {"C": Range(0.1, 100, log=True, typical=2), "epsilon": Range(0.03, 0.5, log=True, typical=0.15)}
        return super().parameters(n_features, max_size) | ranges

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import svm
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler

        regressor = svm.SVR(**params, max_iter=max_iterations(n_rows))
        return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)

    decide = Model.decide
