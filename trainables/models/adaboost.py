"""AdaBoost on decision stumps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter, Range
from swarmsift.trainables.models.model import CompiledModel, Params, sample_weights

if TYPE_CHECKING:
    from swarmsift.trainables.prepared_fold import PreparedFold


class AdaBoost(CompiledModel, classifier="adaboost"):
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        return {
            "n_estimators": Range(10, 200, integer=True, typical=100),
            "learning_rate": Range(0.05, 1.5, log=True, typical=0.4),
        }

    def estimator(self, params: Params, n_rows: int, seed: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier

        return AdaBoostClassifier(**params, random_state=seed)

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        from swarmsift.trainables.kernels import stumps

        return stumps.find_cuts(fold.train, fold.target.labels, fold.n_classes)

    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: Params) -> np.ndarray:
        from swarmsift.trainables.kernels import stumps

        rounds, learning_rate = int(params.get("n_estimators", 50)), float(params.get("learning_rate", 1))
        weights = sample_weights(params, fold.target.labels, fold.target.weights)
        fitted = stumps.fit(fold.train, fold.target.labels, index, columns, rounds, learning_rate, weights)
        if not len(fitted):
            raise ValueError("AdaBoost's first stump is no better than chance")
        return stumps.decide(fitted, fold.n_classes, fold.test)
