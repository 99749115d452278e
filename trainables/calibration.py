"""From a model's out-of-fold scores to probabilities and a predicted class."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from swarmsift.trainables.models.linear import Logistic
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import OutOfFold
from swarmsift.trainables.thresholds import DecisionRule

# Mild, but enough to keep probabilities short of 0 and 1 when the classes separate.
CALIBRATION_C = 10.0
# Small folds' scores have offsets that can hide a real ranking. Calibration may flatten it, but never reverse it.
LEAST_SLOPE = 0.05
FEW_ROWS = 5  # A rarer class is weighted as one of this size.
MAX_NEWTON_STEPS, TOLERANCE = 50, 1e-8


class Calibration(NamedTuple):
    """A logistic regression on the scores, with its weights laid out as scikit-learn's."""

    coef: np.ndarray
    intercept: np.ndarray
    typical_scores: np.ndarray  # They stand in for a NaN: the score of a class that the model never saw.
    threshold: float | None = None  # Only two classes have one.

    @classmethod
    def fit(cls, out_of_fold: OutOfFold, target: Classes, rule: DecisionRule) -> "Calibration":
        """`target` is the whole table's."""
        is_counted = target.row_weights[out_of_fold.rows] > 0
        rows, scores = out_of_fold.rows[is_counted], out_of_fold.scores[is_counted]
        known, seen = ~np.isnan(scores), target.take(rows)
        typical = np.nansum(scores, axis=0) / known.sum(axis=0).clip(1)
        # A class that no test fold held gets one typical row, so that it has its column of probabilities.
        absent = np.flatnonzero(seen.sizes == 0)
        padded = np.vstack([np.where(known, scores, typical), np.tile(typical, (len(absent), 1))])
        labels, weights = np.append(seen.labels, absent), np.append(seen.row_weights, np.ones(len(absent)))
        if rule.equal_classes and not target.is_binary:
            weights *= (seen.totals.sum() / target.n_classes / seen.totals.clip(FEW_ROWS))[labels]
        fit = _fit_multinomial if rule.multinomial and not target.is_binary else _fit_one_slope
        calibration = cls(*fit(padded, labels, weights), typical)
        if not target.is_binary:
            return calibration
        return calibration._replace(threshold=rule.threshold(calibration.probabilities(scores)[:, 0], seen, rows))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Shaped like `scores`."""
        known = np.where(np.isnan(scores), self.typical_scores, scores)
        log_odds = np.einsum("rs,cs->rc", known, self.coef) + self.intercept
        return expit(log_odds) if log_odds.shape[1] == 1 else softmax(log_odds, axis=1)

    def apply(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, and predicted labels."""
        probabilities = self.probabilities(scores)
        if self.threshold is None:
            return probabilities, probabilities.argmax(axis=1)
        return probabilities, (probabilities[:, 0] >= self.threshold).astype(int)


def _fit_one_slope(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Platt scaling. With more classes they share the slope: a weight for each pair would overfit a short table."""
    is_binary, means = scores.shape[1] == 1, scores.mean(axis=0)
    centred = scores - means
    spread = (centred if is_binary else centred - centred.mean(axis=1, keepdims=True)).std() or 1.0
    by_class = np.hstack([np.zeros_like(centred), centred]) if is_binary else centred
    slope, offsets = _newton(by_class / spread, labels, weights)
    if slope < LEAST_SLOPE:
        slope, offsets = LEAST_SLOPE, np.log(np.bincount(labels, weights))
    if is_binary:
        offsets = offsets[1:] - offsets[0]
    return slope / spread * np.eye(len(means)), offsets - slope / spread * means


def _newton(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and each class's offset that minimise the penalised log loss."""
    own, totals = scores[np.arange(len(labels)), labels], np.bincount(labels, weights)

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = point[0] * scores + point[1:]
        highest = log_odds.max(axis=1, keepdims=True)
        odds = np.exp(log_odds - highest)
        sums = odds.sum(axis=1, keepdims=True)
        losses = (highest + np.log(sums))[:, 0] - point[0] * own - point[1:][labels]
        return (weights * losses).sum() + point[0] ** 2 / (2 * CALIBRATION_C), odds / sums

    point = np.concatenate([[0.0], np.log(totals)])
    loss, probabilities = evaluate(point)
    for _ in range(MAX_NEWTON_STEPS):
        weighted, expected = weights[:, None] * probabilities, (probabilities * scores).sum(axis=1)
        deviations, shares = scores - expected[:, None], weighted.sum(axis=0)
        gradient = np.concatenate([[(weights * (expected - own)).sum() + point[0] / CALIBRATION_C], shares - totals])
        hessian = np.diag(np.concatenate([[(weighted * deviations**2).sum() + 1 / CALIBRATION_C], shares]))
        hessian[0, 1:] = hessian[1:, 0] = (weighted * deviations).sum(axis=0)
        # Adding the same to every offset changes nothing. The constant rules that direction out.
        hessian[1:, 1:] += 1 - weighted.T @ probabilities
        step = np.linalg.solve(hessian + TOLERANCE * np.eye(len(point)), gradient)
        if step @ gradient < TOLERANCE:
            break
        new_loss, probabilities = evaluate(point - step)
        while new_loss > loss and step @ gradient > TOLERANCE:
            step /= 2
            new_loss, probabilities = evaluate(point - step)
        point, loss = point - step, new_loss
    return float(point[0]), point[1:]


def _fit_multinomial(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(scores)
    # It has a weight for each pair of classes.
    params = {"C": CALIBRATION_C / (scores.shape[1] - 1) ** 1.5, "max_iter": 1000}
    logistic = Logistic().estimator(params, len(labels), seed=0)
    logistic.fit(scaler.transform(scores), labels, sample_weight=weights)
    coef = logistic.coef_ / scaler.scale_
    return coef, logistic.intercept_ - coef @ scaler.mean_
