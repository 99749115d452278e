"""From a model's scores to probabilities and a predicted class."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from swarmsift.trainables.metrics import Metric

# Mild, but enough to keep probabilities short of 0 and 1 when the classes separate.
CALIBRATION_C = 10.0


def make_calibrator() -> Pipeline:
    """Platt scaling: a logistic regression, to be fitted to out-of-fold scores."""
    return make_pipeline(StandardScaler(), LogisticRegression(C=CALIBRATION_C, max_iter=1000))


def choose_threshold(labels: np.ndarray, n_classes: int, metric: Metric) -> float | None:
    """With calibrated probabilities, the positive share gives the best balanced accuracy, and 0.5 the best accuracy."""
    if n_classes > 2:
        return None
    return float(labels.mean()) if metric.balanced else 0.5


def calibrate(
    train_scores: np.ndarray, train_labels: np.ndarray, scores: np.ndarray, threshold: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities, shaped like `scores`, and predicted labels."""
    calibrator = make_calibrator().fit(train_scores, train_labels)
    known = calibrator.predict_proba(scores)
    if threshold is not None:
        return known[:, 1:], (known[:, 1] >= threshold).astype(int)
    probabilities = np.zeros_like(scores)
    probabilities[:, calibrator.classes_] = known
    return probabilities, probabilities.argmax(axis=1)
