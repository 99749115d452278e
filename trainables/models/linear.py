"""Linear models with an L2 penalty. With a parameter that their kernels do not reproduce, they run on scikit-learn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import Model, Params, sample_weights

if TYPE_CHECKING:
    from swarmsift.trainables.preparation import PreparedFold

# The kernels keep a square matrix for each column of scores. This many entries take 200 MB.
MAX_FACTOR_ENTRIES = 25_000_000
# With more, scikit-learn is too slow to factorise the whole Hessian.
MAX_CHOLESKY_COEFFICIENTS = 1000


def _sets_only(params: Params, penalty: str) -> bool:
    """Whether they set no more than the classes' weights and a penalty that has one optimum."""
    strength = params.get(penalty, 1)
    return params.keys() <= {penalty, "class_weight"} and isinstance(strength, int | float) and 0 < strength < np.inf


def _suits_kernel(fold: PreparedFold, columns: np.ndarray, params: Params, penalty: str) -> bool:
    side = min(len(columns), fold.train.shape[1])
    return _sets_only(params, penalty) and fold.target.score_columns * side**2 <= MAX_FACTOR_ENTRIES


class Logistic(Model, classifier="logistic"):
    is_compiled = True

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"C": Range(0.001, 100, log=True, typical=0.5)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        if _sets_only(params, "C"):  # The default solver stops far from the optimum that the kernel finds.
            return LogisticRegression(**params, solver="newton-cholesky", tol=1e-10, max_iter=300, random_state=seed)
        return LogisticRegression(**{"max_iter": 300} | params, random_state=seed)

    def fit(self, params: Params, table: np.ndarray, labels: np.ndarray, seed: int) -> Any:
        n_classes = len(np.unique(labels))
        n_coefficients = table.shape[1] * (n_classes if n_classes > 2 else 1)
        if _sets_only(params, "C") and n_coefficients > MAX_CHOLESKY_COEFFICIENTS:
            params = params | {"solver": "newton-cg", "tol": 1e-10}
        return super().fit(params, table, labels, seed)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        if fold.n_classes < 2 or not _suits_kernel(fold, columns, params, "C"):
            return super().decide(fold, index, columns, params)
        from swarmsift.trainables.kernels import linear

        labels, C = fold.target.labels, float(params.get("C", 1))
        weights = sample_weights(params, labels)
        return linear.fit_and_decide(fold.train, labels, fold.n_classes, fold.test, columns, C, weights)

    def predict(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        scores = self.decide(fold, index, columns, params)
        return scores.argmax(axis=1) if fold.n_classes > 2 else (scores[:, 0] > 0).astype(int)


class Ridge(Model, regressor="ridge"):
    is_compiled = True

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"alpha": Range(0.03, 3000, log=True, typical=3)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import linear_model

        return linear_model.Ridge(**params, random_state=seed)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        if not _suits_kernel(fold, columns, params, "alpha"):
            return super().decide(fold, index, columns, params)
        from swarmsift.trainables.kernels import linear

        targets, alpha = fold.target.labels, float(params.get("alpha", 1))
        weights = sample_weights(params, targets)
        return linear.fit_and_predict(fold.train, targets, fold.test, columns, alpha, weights)[:, None]
