"""Linear models with an L2 penalty. With a parameter that their kernels do not reproduce, they run on scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import BELL_SHAPED, Model, Params, sample_weights

if TYPE_CHECKING:
    from swarmsift.trainables.prepared_fold import PreparedFold

# The kernels keep a square matrix for each column of scores. This many entries take 200 MB.
MAX_FACTOR_ENTRIES = 25_000_000


def _is_positive(value: Any) -> bool:
    return isinstance(value, int | float) and value > 0


def _sets_only(params: Params, penalty: str) -> bool:
    """Whether they set no more than the classes' weights and a penalty that has one optimum."""
    strength = params.get(penalty, 1)
    return params.keys() <= {penalty, "class_weight"} and _is_positive(strength) and strength != np.inf


def _suits_kernel(params: Params, penalty: str, n_rows: int, n_columns: int, n_scores: int) -> bool:
    return _sets_only(params, penalty) and n_scores * min(n_rows, n_columns) ** 2 <= MAX_FACTOR_ENTRIES


class Logistic(Model, classifier="logistic"):
    is_compiled = True
    complexity = 0.0
    preparation = BELL_SHAPED
    per_feature_ranges: ClassVar = {"C": Range(0.03, 1000, log=True, typical=2, flexible=(20,), per_feature=True)}

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"C": Range(0.001, 100, log=True, typical=0.5)}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        defaults: Params = {"max_iter": 300}
        if _sets_only(params, "C"):  # The default tolerance stops far from the optimum that the kernel finds.
            defaults = {"solver": "lbfgs", "tol": 1e-8, "max_iter": 1000}
        if _is_positive(params.get("C")) and "alpha" not in params and hasattr(LogisticRegression(), "alpha"):
            params = params.copy()
            params["alpha"] = 1 / float(params.pop("C"))  # scikit-learn 1.10 deprecates C.
        return LogisticRegression(**defaults | params, random_state=seed)

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> Any:
        """scikit-learn starts at the kernel's optimum, which none of its solvers reaches on badly scaled columns."""
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2 or not _suits_kernel(params, "C", len(labels), table.shape[1], len(classes)):
            return super().fit(params, table, labels, seed, weights=weights)
        from swarmsift.trainables.kernels import linear

        C, weights = float(params.get("C", 1)), sample_weights(params, labels, weights)
        estimator = self.estimator({"C": C}, len(labels), seed).set_params(warm_start=True)
        train = np.asarray(table, float).T
        estimator.coef_, estimator.intercept_ = linear.logistic_coefficients(train, numbers, len(classes), C, weights)
        return estimator.fit(table, labels, sample_weight=weights).set_params(warm_start=False)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        labels = fold.target.labels
        if fold.n_classes < 2 or not _suits_kernel(params, "C", len(labels), len(columns), fold.n_classes):
            return super().decide(fold, index, columns, params)
        from swarmsift.trainables.kernels import linear

        C, weights = float(params.get("C", 1)), sample_weights(params, labels, fold.target.weights)
        return linear.fit_and_decide(fold.train, labels, fold.n_classes, fold.test, columns, C, weights)


class Ridge(Model, regressor="ridge"):
    """Its columns keep their shape, since a quantity often is linear in a skewed one."""

    is_compiled = True
    complexity = 0.0

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"alpha": Range(1e-4, 3000, log=True, typical=3, flexible=(1e-4,))}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import linear_model

        return linear_model.Ridge(**params, random_state=seed)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        if not _suits_kernel(params, "alpha", fold.train.shape[1], len(columns), 1):
            return super().decide(fold, index, columns, params)
        from swarmsift.trainables.kernels import linear

        targets, alpha = fold.target.labels, float(params.get("alpha", 1))
        weights = sample_weights(params, targets, fold.target.weights)
        return linear.fit_and_predict(fold.train, targets, fold.test, columns, alpha, weights)[:, None]
