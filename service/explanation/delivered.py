"""A delivered pipeline, taken apart. Those of study format 1 have the same parts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class Delivered:
    pipeline: Pipeline
    labels: np.ndarray  # What the pipeline calls each class, in the study's order. Empty for a quantity.

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """A column for the quantity, for the positive class's probability, or for each class's."""
        if not len(self.labels):
            return self.pipeline.predict(rows).reshape(len(rows), 1)
        probabilities = self.pipeline.predict_proba(rows)[:, self._places]
        return probabilities[:, 1:] if len(self.labels) == 2 else probabilities

    @property
    def preparer(self) -> Any | None:
        """An average has none, since each member has its own."""
        return self.pipeline.named_steps.get("prepare")

    @property
    def estimator(self) -> Any:
        """Of a model that is no average: the estimator, without its calibration."""
        return self._head.estimators_[0] if len(self.labels) else self._head

    def scores(self, prepared: np.ndarray) -> np.ndarray:
        """A column for the quantity, or for each class its calibrated log-odds, up to a constant for each row."""
        if not len(self.labels):
            return self._head.predict(prepared).reshape(len(prepared), 1)
        assert isinstance(self._head, StackingClassifier)
        scores = self._head.decision_function(prepared)
        if len(self.labels) == 2:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        return scores[:, self._places]

    @property
    def _head(self) -> Any:
        head = self.pipeline["model"]
        is_thresholded = len(self.labels) and isinstance(head, FixedThresholdClassifier)
        return head.estimator.estimator if is_thresholded else head

    @property
    def _places(self) -> np.ndarray:
        return self.pipeline.classes_.searchsorted(self.labels)
