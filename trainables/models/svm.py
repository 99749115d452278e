"""The support vector machine with an RBF kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter, Range, Value
from swarmsift.trainables.models.model import Model

if TYPE_CHECKING:
    from sklearn.svm import SVC

    from swarmsift.trainables.preparation import PreparedFold

KERNEL_CACHE_BYTES = 256 * 2**20


def max_iterations(n_rows: int) -> int:
    return max(200_000, 100 * n_rows)


class SVM(Model):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        # On standardised columns the usual gamma is 1 / width. Far above it the kernel sees no neighbours.
        low, high = (float(f"{gamma:.0e}") for gamma in (0.03 / n_features, min(30 / max_size, 1)))
        return {"C": Range(0.1, 1000, log=True), "gamma": Range(low, high, log=True)}

    def estimator(self, params: dict[str, Value], n_rows: int, seed: int) -> SVC:
        from sklearn.svm import SVC

        return SVC(**params, break_ties=True, max_iter=max_iterations(n_rows))

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: dict[str, Value]) -> np.ndarray:
        from swarmsift.trainables.kernels import svm

        return svm.fit_and_decide(
            fold.train,
            fold.train_labels,
            len(fold.classes),
            fold.test,
            columns,
            float(params["C"]),
            float(params["gamma"]),
            max_iterations(len(fold.train_labels)),
            KERNEL_CACHE_BYTES,
        )
