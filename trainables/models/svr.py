"""Support vector regression with an RBF kernel, on a standardised target."""

from typing import Any

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Params
from swarmsift.trainables.models.svm import KERNEL_CACHE_BYTES, SVM, gamma_of, max_iterations
from swarmsift.trainables.prepared_fold import PreparedFold


class SVR(SVM, regressor="svm svr"):
    needs_balance = False

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        ranges = {"C": Range(0.1, 100, log=True, typical=2), "epsilon": Range(0.03, 0.5, log=True, typical=0.15)}
        return super().parameters(n_features, max_size) | ranges

    def settable(self) -> list[str]:
        return list(self.parameters(1, 1))

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import svm
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler

        regressor = svm.SVR(**params, max_iter=max_iterations(n_rows))
        return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels import svm

        targets = fold.target.labels
        mean, scale = targets.mean(), targets.std() if np.ptp(targets) else 1.0
        predicted = svm.fit_and_predict(
            fold.train,
            (targets - mean) / scale,
            fold.test,
            columns,
            float(params.get("C", 1)),
            gamma_of(params, fold, columns),
            float(params.get("epsilon", 0.1)),
            max_iterations(len(targets)),
            KERNEL_CACHE_BYTES,
        )
        return (predicted * scale + mean)[:, None]
