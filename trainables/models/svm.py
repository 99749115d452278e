"""The support vector machine with an RBF kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import CompiledModel, Model, Params

if TYPE_CHECKING:
    from swarmsift.trainables.preparation import PreparedFold

KERNEL_CACHE_BYTES = 256 * 2**20


def max_iterations(n_rows: int) -> int:
    return max(200_000, 100 * n_rows)


def gamma_of(params: Params, fold: PreparedFold, columns: np.ndarray) -> float:
    """A number, for scikit-learn's "scale" and "auto" too."""
    gamma = params.get("gamma", "scale")
    if gamma == "scale":
        variance = fold.train[columns].var(dtype=float)
        return float(1 / (len(columns) * variance)) if variance else 1.0
    return 1 / len(columns) if gamma == "auto" else float(gamma)


class SVM(CompiledModel, classifier="svm"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        # On standardised columns the usual gamma is 1 / width. Far above it the kernel sees no neighbours.
        low, high = (float(f"{gamma:.0e}") for gamma in (0.03 / n_features, min(30 / max_size, 1)))
        return {
            "C": Range(0.1, 1000, log=True, typical=1),
            "gamma": Range(low, high, log=True, typical=1, per_feature=True),
        }

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.svm import SVC

        return SVC(**params, break_ties=True, max_iter=max_iterations(n_rows))

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return 1e-10 * n_rows**2 * (n_columns + 20)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels import svm

        if params.get("class_weight"):
            return Model.decide(self, fold, index, columns, params)
        return svm.fit_and_decide(
            fold.train,
            fold.train_labels,
            len(fold.classes),
            fold.test,
            columns,
            float(params.get("C", 1)),
            gamma_of(params, fold, columns),
            max_iterations(len(fold.train_labels)),
            KERNEL_CACHE_BYTES,
        )
