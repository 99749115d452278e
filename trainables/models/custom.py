"""Any scikit-learn estimator. It runs on a kernel if that reproduces all of its settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter
from swarmsift.trainables.models.adaboost import AdaBoost
from swarmsift.trainables.models.model import Model, Params, check_constraints
from swarmsift.trainables.models.sample_weight import fit_weighted
from swarmsift.trainables.models.svm import SVM
from swarmsift.trainables.preparation import Preparation

if TYPE_CHECKING:
    from swarmsift.trainables.prepared_fold import PreparedFold

# They change how long a fit takes or how a tie falls, and no more.
INCIDENTAL = {"random_state", "cache_size", "verbose", "break_ties"}


class CustomModel(Model):
    """`objects` are the values behind any labels in the parameters, and `classes` the labels behind class numbers."""

    preparation = Preparation()

    def __init__(self, estimator: Any, objects: dict[str, Any], classes: np.ndarray | None = None) -> None:
        self._estimator, self._objects, self._classes = estimator, objects, classes

    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {}

    def settable(self) -> list[str]:
        return list(self._estimator.get_params())

    def values(self, params: Params) -> Params:
        return {name: self._objects.get(value, value) for name, value in params.items()}

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn import clone

        estimator = clone(self._estimator)
        if params:
            estimator.set_params(**clone(self.values(params), safe=False))
        own = estimator.get_params().items()
        unseeded = [name for name, value in own if name.rpartition("__")[2] == "random_state" and value is None]
        if unseeded:
            estimator.set_params(**dict.fromkeys(unseeded, seed))
        return estimator

    def check(self, name: str, value: Any) -> None:
        """Its `class_weight` is the estimator's own, which may be a dict."""
        check_constraints(self.estimator({name: value}, 10**6, 0))

    def fit(
        self,
        params: Params,
        table: np.ndarray,
        labels: np.ndarray,
        seed: int,
        categorical: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> Any:
        return fit_weighted(self.estimator(params, len(labels), seed), table, labels, weights)

    def own_labels(self, labels: np.ndarray) -> np.ndarray:
        return labels if self._classes is None else self._classes[labels]

    def fastest(self, searched: dict[str, Any]) -> Model:
        """This model, on a kernel if there is one for it whatever the `searched` parameters come to."""
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.svm import SVC

        kind, own = type(self._estimator), self._estimator.get_params(deep=False)
        kernel = {SVC: SVM(), AdaBoostClassifier: AdaBoost()}.get(kind)
        listed = (value for parameter in searched.values() for value in getattr(parameter, "values", ()))
        if kernel is None or own.get("C") == np.inf or any(value in self._objects for value in listed):
            return self
        defaults = kind().get_params(deep=False)
        touched = {name for name in own if repr(own[name]) != repr(defaults[name])} | set(searched)
        # With balanced weights and a small C, rounding picks libsvm's intercept, and no kernel can follow that.
        if touched - INCIDENTAL <= set(kernel.parameters(1, 1)):
            return CustomOnKernel(self._estimator, self._objects, self._classes, kernel)
        return self


class CustomOnKernel(CustomModel):
    is_compiled = True

    def __init__(self, estimator: Any, objects: dict[str, Any], classes: np.ndarray | None, kernel: Model) -> None:
        super().__init__(estimator, objects, classes)
        self.kernel, self._own = kernel, estimator.get_params(deep=False)

    def fit_seconds(self, n_rows: int, n_columns: int) -> float:
        return self.kernel.fit_seconds(n_rows, n_columns)

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        return self.kernel.index(fold)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        return self.kernel.decide(fold, index, columns, self._own | params)

    def labels_of(self, scores: np.ndarray, params: Params) -> np.ndarray:
        has_votes = scores.shape[1] > 1
        if has_votes and (self._own | params).get("break_ties") is False:
            # An SVM's score is its votes plus under a third, and a tie then goes to the first class.
            return scores.round().argmax(axis=1)
        return super().labels_of(scores, params)
