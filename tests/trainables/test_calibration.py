import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from swarmsift.trainables.calibration import CALIBRATION_C, Calibration
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import OutOfFold
from swarmsift.trainables.thresholds import DecisionRule


def calibrated(scores, labels, **rule):
    return Calibration.fit(OutOfFold(np.arange(len(labels)), scores), Classes.numbered(labels), DecisionRule(**rule))


@given(st.integers(0, 10**6), st.integers(40, 400), st.sampled_from([2, 20]))
def test_two_classes_get_platt_scaling(seed, rows, separation):
    labels = (np.arange(rows) % 3 == 0).astype(int)
    scores = 1000 + 50 * (np.random.default_rng(seed).normal(size=(rows, 1)) + separation * labels[:, None])
    theirs = LogisticRegression(C=CALIBRATION_C, tol=1e-10).fit(scale(scores), labels).predict_proba(scale(scores))
    assert calibrated(scores, labels).probabilities(scores) == pytest.approx(theirs[:, 1:], abs=1e-4)


def test_more_classes_get_their_true_probabilities_back_from_scaled_and_shifted_log_odds():
    rng = np.random.default_rng(0)
    truth = softmax(log_odds := 2 * rng.normal(size=(20_000, 4)) + [0, 1, -1, 0], axis=1)
    labels = (truth.cumsum(axis=1) < rng.random((len(truth), 1))).sum(axis=1)
    scores = log_odds / 5 + [3, 0, 0, -2]
    assert np.abs(calibrated(scores, labels).probabilities(scores) - truth).max() < 0.03


def test_calibrating_many_classes_on_few_rows_costs_no_auc():
    rng, labels, costs = np.random.default_rng(0), np.arange(2048) % 8, []
    truth, auc = Classes.numbered(labels), METRICS["roc_auc"]
    for _ in range(10):
        scores = rng.normal(size=(len(labels), 8)) + 1.5 * np.eye(8)[labels]
        calibrations = [calibrated(scores[:48], labels[:48], multinomial=multinomial) for multinomial in (False, True)]
        costs.append([auc(truth, scores) - auc(truth, one.probabilities(scores)) for one in calibrations])
    one_slope, multinomial = np.mean(costs, axis=0)
    assert one_slope < 0 < multinomial
