"""AdaBoost on decision stumps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter, Range, Value
from swarmsift.trainables.models.model import Model

if TYPE_CHECKING:
    from sklearn.ensemble import AdaBoostClassifier

    from swarmsift.trainables.preparation import PreparedFold


class AdaBoost(Model):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {"n_estimators": Range(10, 200, integer=True), "learning_rate": Range(0.05, 1.5, log=True)}

    def estimator(self, params: dict[str, Value], n_rows: int, seed: int) -> AdaBoostClassifier:
        from sklearn.ensemble import AdaBoostClassifier

        return AdaBoostClassifier(**params, random_state=seed)

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        from swarmsift.trainables.kernels import stumps

        return stumps.find_cuts(fold.train, fold.train_labels, len(fold.classes))

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: dict[str, Value]) -> np.ndarray:
        from swarmsift.trainables.kernels import stumps

        rounds, learning_rate = int(params["n_estimators"]), float(params["learning_rate"])
        fitted = stumps.fit(fold.train, fold.train_labels, index, columns, rounds, learning_rate)
        if not len(fitted):
            raise ValueError("AdaBoost's first stump is no better than chance")
        return stumps.decide(fitted, len(fold.classes), fold.test)
