"""AdaBoost over an RBF SVM."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Params
from swarmsift.trainables.models.svm import KERNEL_CACHE_BYTES, SVM, gamma_of, max_iterations, weights_of
from swarmsift.trainables.prepared_fold import PreparedFold

BOOSTING = ("n_estimators", "learning_rate")


def _boosting(params: Params) -> tuple[int, float]:
    """The rounds and the learning rate, which is kept just off 1.

    At exactly 1, a round that names one class for all leaves the classes equally heavy. Rounding then picks
    the next SVM's intercept, and the delivered model would not be the one that was scored.
    """
    rate = float(params.get("learning_rate", 1))
    if rate == 1:
        rate = 0.999999
    return int(params.get("n_estimators", 50)), rate


def _with_c_for(params: Params, weights: np.ndarray | None) -> Params:
    """AdaBoost scales the weights to a sum of 1, so C has to carry their total and not only their number."""
    return params if weights is None else params | {"C": float(params.get("C", 1) * weights.mean())}


class BoostedSVM(SVM, classifier="boosted-svm"):
    needs_balance = False  # Boosting shifts the weights itself.

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        ranges = {"C": Range(0.1, 100, log=True, typical=1), "n_estimators": Range(1, 20, integer=True, typical=10)}
        return super().parameters(n_features, max_size) | ranges

    def settable(self) -> list[str]:
        return [*super().settable(), "learning_rate"]

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier

        # Sample weights scale C, and AdaBoost's sum to 1. This makes the first round the plain SVM.
        inner = {name: value for name, value in params.items() if name not in BOOSTING}
        svm = super().estimator(inner | {"C": params.get("C", 1) * n_rows}, n_rows, seed)
        rounds, rate = _boosting(params)
        return AdaBoostClassifier(svm, n_estimators=rounds, learning_rate=rate, random_state=seed)

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return 5 * super().fit_seconds(n_rows, n_columns)

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> Any:
        return super().fit(_with_c_for(params, weights), table, labels, seed, weights=weights)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels import svm

        n_rows, params = len(fold.target.labels), _with_c_for(params, fold.target.weights)
        return svm.boost_and_decide(
            fold.train,
            fold.target.labels,
            fold.n_classes,
            fold.test,
            columns,
            float(params.get("C", 1)) * n_rows,
            gamma_of(params, fold, columns),
            max_iterations(n_rows),
            KERNEL_CACHE_BYTES,
            *_boosting(params),
            weights_of(params, fold.target.labels, fold.target.weights),
        )
