"""What a model has to offer the search."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmsift.spaces import Parameter, Value

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from swarmsift.trainables.preparation import PreparedFold


class Model(ABC):
    @abstractmethod
    def parameters(self, n_features: int, max_size: int) -> dict[str, Parameter]:
        """The default ranges, under scikit-learn's names, for subsets of up to `max_size` features."""

    @abstractmethod
    def estimator(self, params: dict[str, Value], n_rows: int, seed: int) -> BaseEstimator:
        """The stock scikit-learn model that is delivered."""

    def index(self, fold: PreparedFold) -> tuple[np.ndarray, ...]:
        """Work that all candidates share on this fold. It is done once and handed to `decide`."""
        return ()

    @abstractmethod
    def decide(self, fold: PreparedFold, index: Any, columns: np.ndarray, params: dict[str, Value]) -> np.ndarray:
        """Fit on the fold's training rows; return the estimator's `decision_function` on its test rows.

        The result has one column for two classes, and else a column for each of `fold.classes`.
        """
