import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.metrics import METRICS, measure_all

HORIZON = 4.0


def followed(seed, rows=150, decimals=12):
    rng = np.random.default_rng(seed)
    risks = rng.uniform(0.05, 0.95, rows).round(2)
    event, censoring = rng.exponential(2 / risks), rng.exponential(7, rows)
    return np.minimum(event, censoring).round(decimals), event <= censoring, risks[:, None]


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_the_auc_and_the_brier_score_equal_scikit_survivals(seed):
    survival = pytest.importorskip("sksurv.metrics")
    durations, events, risks = followed(seed)
    outcome = np.rec.fromarrays([events, durations])
    truth = FollowUp.until(HORIZON, durations, events)
    assert METRICS["brier"](truth, risks) == pytest.approx(
        survival.brier_score(outcome, outcome, 1 - risks, HORIZON)[1][0]
    )

    training, test = np.argsort(-durations)[::2], np.argsort(-durations)[1::2]
    auc = survival.cumulative_dynamic_auc(outcome[training], outcome[test], risks[test, 0], HORIZON)[1]
    assert METRICS["roc_auc"](truth.weighed_by(training).take(test), risks[test]) == pytest.approx(auc)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0, 1, 12]))
def test_harrells_c_and_the_curve_equal_scikit_survivals_with_any_ties(seed, decimals):
    survival, curves = pytest.importorskip("sksurv.metrics"), pytest.importorskip("sksurv.nonparametric")
    durations, events, risks = followed(seed, decimals=decimals)
    truth = FollowUp.until(HORIZON, durations, events)
    expected = survival.concordance_index_censored(events, durations, risks[:, 0])[0]
    assert METRICS["concordance"](truth, risks) == pytest.approx(expected)
    times, event_free = curves.kaplan_meier_estimator(events, durations)
    assert truth.survival().at(times) == pytest.approx(event_free)


@given(st.integers(0, 10**6), st.sampled_from([0, 12]))
def test_the_weighted_share_of_events_is_the_kaplan_meier_risk(seed, decimals):
    truth = FollowUp.until(HORIZON, *followed(seed, decimals=decimals)[:2])
    assert truth.mean(truth.labels) == pytest.approx(1 - truth.survival().at(HORIZON))
    assert truth.weights.sum() == pytest.approx(len(truth))


@given(st.integers(0, 10**6))
def test_whole_weights_equal_repeated_rows(seed):
    durations, events, risks = followed(seed, decimals=1)
    weights = np.random.default_rng(seed).integers(1, 4, len(events))
    rows, called = np.arange(len(events)).repeat(weights), (risks[:, 0] > 0.5).astype(int)
    weighted = measure_all(FollowUp.until(HORIZON, durations, events, weights.astype(float)), risks, called)
    repeated = measure_all(FollowUp.until(HORIZON, durations[rows], events[rows]), risks[rows], called[rows])
    assert weighted == pytest.approx(repeated)


def test_a_row_that_is_followed_until_exactly_the_horizon_is_free_of_the_event():
    truth = FollowUp.until(365, np.array([30, 100, 365, 365, 365, 400]), np.array([1, 0, 0, 0, 1, 1], bool))
    assert truth.labels.tolist() == [1, 0, 0, 0, 1, 0]
    assert truth.weights.tolist() == pytest.approx([1, 0, 1.25, 1.25, 1.25, 1.25])
    assert truth.sizes.tolist() == [3, 2]


def test_the_weights_of_training_rows_owe_nothing_to_other_rows():
    durations, events, _ = followed(0)
    training = np.arange(100)
    rows, alone = FollowUp.until(HORIZON, durations[:100], events[:100]).fitting_rows(training)
    same_rows, among_others = FollowUp.until(HORIZON, durations, events).fitting_rows(training)
    assert rows.tolist() == same_rows.tolist()
    assert alone.weights.min() > 0
    assert among_others.weights.tolist() == alone.weights.tolist()
