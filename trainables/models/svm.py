"""The support vector machine with an RBF kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.kernels.ties import untied
from swarmsift.trainables.models.model import BELL_SHAPED, CompiledModel, Params, sample_weights, without_class_weight
from swarmsift.trainables.models.sample_weight import fit_weighted

if TYPE_CHECKING:
    from swarmsift.trainables.prepared_fold import PreparedFold

KERNEL_CACHE_BYTES = 200 * 2**20


def max_iterations(n_rows: int) -> int:
    return max(200_000, 100 * n_rows)


def gamma_of(params: Params, fold: PreparedFold, columns: np.ndarray) -> float:
    """A number, for scikit-learn's "scale" and "auto" too."""
    gamma = params.get("gamma", "scale")
    if gamma == "scale":
        variance = fold.restored(fold.train, columns).var()
        return float(1 / (len(columns) * variance)) if variance else 1.0
    return 1 / len(columns) if gamma == "auto" else float(gamma)


def weights_of(params: Params, labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray | None:
    """The kernel and the delivered model get the same tilt, so a threshold chosen on one holds for the other."""
    weights = sample_weights(params, labels, weights)
    return None if weights is None else untied(weights, np.unique(labels, return_inverse=True)[1])


class SVM(CompiledModel, classifier="svm"):
    preparation = BELL_SHAPED
    # Flexible is a narrow kernel, for clusters, or a wide one with a high C, for smooth curves and products.
    per_feature_ranges: ClassVar = {
        "gamma": Range(0.02, 8, log=True, typical=0.35, flexible=(1, 0.2), per_feature=True)
    }
    needs_balance = True

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        # On standardised columns the usual gamma is 1 / width. Far above it the kernel sees no neighbours.
        low, high = (float(f"{gamma:.0e}") for gamma in (0.03 / n_features, min(30 / max_size, 1)))
        return {
            "C": Range(0.1, 1000, log=True, typical=1, flexible=(3, 25)),
            "gamma": Range(low, high, log=True, typical=1, typical_per_feature=True),
        }

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.svm import SVC

        return SVC(**params, break_ties=True, max_iter=max_iterations(n_rows))

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return 1e-10 * n_rows**2 * (n_columns + 20)

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> Any:
        estimator = self.estimator(without_class_weight(params), len(labels), seed)
        return fit_weighted(estimator, table, labels, weights_of(params, labels, weights))

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels import svm

        return svm.fit_and_decide(
            fold.train,
            fold.target.labels,
            fold.n_classes,
            fold.test,
            columns,
            float(params.get("C", 1)),
            gamma_of(params, fold, columns),
            max_iterations(len(fold.target.labels)),
            KERNEL_CACHE_BYTES,
            weights_of(params, fold.target.labels, fold.target.weights),
        )
