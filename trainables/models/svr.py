"""Support vector regression with an RBF kernel, on a standardised target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Params
from swarmsift.trainables.models.sample_weight import fit_weighted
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

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> Any:
        from sklearn.frozen import FrozenEstimator
        from sklearn.pipeline import make_pipeline

        estimator = self.estimator(params, len(labels), seed)
        if weights is not None:  # It would hand the weights to the SVR alone, and not to the target's scaler.
            with np.errstate(invalid="ignore"):  # A constant's variance may be rounded to below 0.
                scaler = estimator.transformer.fit(labels[:, None], sample_weight=weights)
            estimator.set_params(transformer=make_pipeline(FrozenEstimator(scaler)))  # Alone, its `fit` needs a y.
        return fit_weighted(estimator, table, labels, weights)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels import svm

        targets, weights = fold.target.labels, fold.target.weights
        mean = fold.target.mean(targets)
        scale = np.sqrt(fold.target.variance(targets)) if np.ptp(targets) else 1.0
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
            weights,
        )
        return (predicted * scale + mean)[:, None]
