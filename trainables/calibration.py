"""From a model's out-of-fold scores to probabilities and a predicted class."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import OutOfFold
from swarmsift.trainables.thresholds import DecisionRule

# Mild, but enough to keep probabilities short of 0 and 1 when the classes separate.
CALIBRATION_C = 10.0
# Small folds' scores have offsets that can hide a real ranking. Calibration may flatten it, but never reverse it.
LEAST_SLOPE = 0.05
FEW_ROWS = 5  # A rarer class is weighted as one of this size.


class Calibration(NamedTuple):
    """Platt scaling: a logistic regression on the scores. Only two classes have a threshold."""

    calibrator: Pipeline
    threshold: float | None

    @classmethod
    def fit(cls, out_of_fold: OutOfFold, target: Classes, rule: DecisionRule) -> "Calibration":
        """`target` is the whole table's. A score is NaN where the model never saw that class, and counts as typical."""
        rows, scores = out_of_fold
        n_classes, seen, known = target.n_classes, target.labels[rows], ~np.isnan(scores)
        scores = np.where(known, scores, np.nansum(scores, axis=0) / known.sum(axis=0).clip(1))
        weights = len(seen) / n_classes / np.bincount(seen, minlength=n_classes).clip(FEW_ROWS)
        # A class that no test fold held gets one typical row, so that it has its column of probabilities.
        absent = np.setdiff1d(np.arange(n_classes), seen)
        padded = np.vstack([scores, np.tile(scores.mean(axis=0), (len(absent), 1))])
        logistic = LogisticRegression(
            C=CALIBRATION_C / (n_classes - 1) ** 1.5,  # It has a weight for each pair of classes.
            class_weight=dict(enumerate(weights)) if rule.equal_classes and n_classes > 2 else None,
            max_iter=1000,
        )
        calibrator = make_pipeline(StandardScaler(), logistic).fit(padded, np.concatenate([seen, absent]))
        if n_classes > 2:
            return cls(calibrator, None)
        if logistic.coef_[0, 0] < LEAST_SLOPE:
            logistic.coef_[:], logistic.intercept_[:] = LEAST_SLOPE, logit(seen.mean())
        return cls(calibrator, rule.threshold(calibrator.predict_proba(scores)[:, 1], target.take(rows), rows))

    def apply(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, shaped like `scores`, and predicted labels."""
        probabilities = self.calibrator.predict_proba(np.where(np.isnan(scores), self.calibrator[0].mean_, scores))
        if self.threshold is None:
            return probabilities, probabilities.argmax(axis=1)
        return probabilities[:, 1:], (probabilities[:, 1] >= self.threshold).astype(int)
