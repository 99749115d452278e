"""Whether predictions mean what they say: observed against expected, and the calibration intercept and slope."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from swarmsift.study.result import CalibrationCheck, Interval
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.target import Classes

LEAST_PROBABILITY = 1e-12  # 0 and 1 have no log odds.


def check_calibration(tested: TestedRows, class_names: list[str] | None = None) -> CalibrationCheck:
    """With their names, each of more than two classes is checked against the rest too, unless it is very small."""
    truth = tested.truth
    if not isinstance(truth, Classes):
        return _of_values(tested)
    if truth.is_binary:
        return _of_probabilities(tested, tested.answers[:, 0], truth.labels == 1)
    check = _of_probabilities(tested, tested.answers.max(axis=1), truth.labels == tested.predicted)
    if class_names:
        check.by_class = {
            name: _of_probabilities(tested, tested.answers[:, label], truth.labels == label)
            for label, name in enumerate(class_names)
            if tested.has_several(truth.labels == label)
        }
    return check


def _of_probabilities(tested: TestedRows, stated: np.ndarray, happened: np.ndarray) -> CalibrationCheck:
    stated = stated.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    (observed, on_observed), (expected, on_expected) = tested.mean(happened), tested.mean(stated)
    check = CalibrationCheck(observed=tested.share_interval(observed, on_observed), expected=expected)
    ratio = observed / expected
    if not (tested.has_several(happened) and tested.has_several(~happened)):
        check.ratio = Interval(mean=ratio, low=check.observed.low / expected, high=check.observed.high / expected)
        return check
    check.ratio = tested.log_interval(ratio, (on_observed - ratio * on_expected) / expected)
    log_odds, ones = logit(stated), np.ones(len(stated))
    check.intercept = _last_coefficient(tested, happened, np.array([ones]), log_odds)
    hits, others = (log_odds[side & (tested.shares > 0)] for side in (happened, ~happened))
    if hits.min() < others.max() and others.min() < hits.max():  # Else the best slope is infinite.
        centred = log_odds - tested.truth.mean(log_odds)
        check.slope = _last_coefficient(tested, happened, np.array([ones, centred]), 0.0)
    return check


def _last_coefficient(
    tested: TestedRows, happened: np.ndarray, design: np.ndarray, offset: np.ndarray | float
) -> Interval | None:
    """Of a logistic regression without a penalty. `design` has a row for each coefficient."""
    shares = tested.shares

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = point @ design + offset
        value = shares @ (np.logaddexp(0, log_odds) - happened * log_odds)
        return value, design @ (shares * (expit(log_odds) - happened))

    def curvature(point: np.ndarray) -> np.ndarray:
        fitted = expit(point @ design + offset)
        return (design * (shares * fitted * (1 - fitted))) @ design.T

    calibrated = np.array([0.0, 1.0])[: len(design)]
    point = minimize(loss, calibrated, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-9}).x
    hessian = curvature(point)
    if np.linalg.eigvalsh(hessian)[0] < 1e-14:
        return None
    fitted = expit(point @ design + offset)
    pull = np.linalg.inv(hessian)[-1] @ design * shares
    # A few rows that happen to hold no surprise would else claim too much.
    expected_error = np.sqrt(np.square(pull) @ (fitted * (1 - fitted)))
    influence = pull * (happened - fitted)
    return tested.interval(float(point[-1]), influence * max(expected_error / np.linalg.norm(influence), 1))


def _of_values(tested: TestedRows) -> CalibrationCheck:
    actual, stated = tested.truth.labels, tested.answers[:, 0]
    (observed, on_observed), expected = tested.mean(actual), float(tested.truth.mean(stated))
    check = CalibrationCheck(
        observed=tested.interval(observed, on_observed),
        expected=expected,
        intercept=tested.interval(*tested.mean(actual - stated)),
    )
    if np.ptp(stated) > 0:
        centred = stated - expected
        pull = tested.shares * centred / tested.truth.variance(stated)
        slope = float(pull @ (actual - observed))
        # A row that lies far out draws the line to itself, which hides its own error.
        leverage = (tested.shares + pull * centred).clip(max=0.99)
        check.slope = tested.interval(slope, pull * (actual - observed - slope * centred) / (1 - leverage))
    return check
