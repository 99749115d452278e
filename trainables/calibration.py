"""From a model's out-of-fold scores to probabilities and a threshold."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

# Mild, but enough to keep probabilities short of 0 and 1 when the classes separate.
CALIBRATION_C = 10.0


class ThresholdRule(NamedTuple):
    for_accuracy: bool = False
    min_sensitivity: float | None = None


class Calibration(NamedTuple):
    """Platt scaling: a logistic regression on the scores. Only two classes have a threshold."""

    calibrator: Pipeline
    threshold: float | None

    @classmethod
    def fit(cls, rows: np.ndarray, scores: np.ndarray, labels: np.ndarray, rule: ThresholdRule) -> "Calibration":
        """With repeated folds, a row occurs in `rows` more than once. `labels` are the whole table's."""
        n_classes, seen = labels.max() + 1, labels[rows]
        # A class that no test fold held gets one typical row, so that it has its column of probabilities.
        absent = np.setdiff1d(np.arange(n_classes), seen)
        padded = np.vstack([scores, np.tile(scores.mean(axis=0), (len(absent), 1))])
        strength = CALIBRATION_C / (n_classes - 1) ** 1.5  # It has a weight for each pair of classes.
        calibrator = make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=1000))
        calibrator.fit(padded, np.concatenate([seen, absent]))
        if n_classes > 2:
            return cls(calibrator, None)
        probabilities = calibrator.predict_proba(scores)[:, 1]
        if rule.min_sensitivity is not None:
            count = len(np.unique(rows[seen == 1]))
            return cls(calibrator, _holding(probabilities[seen == 1], count, rule.min_sensitivity))
        # With calibrated probabilities, 0.5 is right most often.
        return cls(calibrator, 0.5 if rule.for_accuracy else _even(probabilities, seen))

    def apply(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, shaped like `scores`, and predicted labels."""
        probabilities = self.calibrator.predict_proba(scores)
        if self.threshold is None:
            return probabilities, probabilities.argmax(axis=1)
        return probabilities[:, 1:], (probabilities[:, 1] >= self.threshold).astype(int)


def _even(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Where sensitivity and specificity come closest to each other."""
    values = np.unique(probabilities.round(9))
    if len(values) == 1:
        return float(labels.mean())
    cuts = (values[1:] + values[:-1]) / 2
    specificity, missed = (np.sort(probabilities[labels == k]).searchsorted(cuts) / (labels == k).sum() for k in (0, 1))
    return float(cuts[np.abs(1 - missed - specificity).argmin()])


def _holding(positives: np.ndarray, count: int, sensitivity: float) -> float:
    """A new positive row scores below the kth lowest of n with a chance of k / (n + 1)."""
    rank = int((count + 1) * (1 - sensitivity) + 1e-9)
    if not rank:
        return 0.0
    # A hair lower, so that tied scores still pass when scikit-learn computes them in place of a kernel.
    return float(np.sort(positives)[(rank - 1) * len(positives) // count] * (1 - 1e-6))
