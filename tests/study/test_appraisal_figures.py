"""Calibration, net benefit and closed-form intervals, against computations that share no code with them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from swarmsift.report.appraisal_words import useful_thresholds
from swarmsift.study.calibration_check import check_calibration
from swarmsift.study.influence import difference, has_closed_form, influence_on, measure
from swarmsift.study.net_benefit import decision_curve
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.target import Classes, Quantity


def drawn(kind="two", rows=300, seed=0, weighted=False):
    """The stated probabilities are too extreme and too high. Some are equal."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 5, rows).astype(float) if weighted else None
    signal = rng.normal(size=(rows, 3)).round(1)
    if kind == "quantity":
        truth = Quantity(signal[:, 0] + rng.normal(size=rows), weights=weights)
        return TestedRows(truth, 1.3 * signal[:, :1] + 0.2, 1.3 * signal[:, 0] + 0.2)
    if kind == "many":
        labels, stated = (signal + rng.gumbel(size=(rows, 3))).argmax(axis=1), softmax(1.5 * signal, axis=1)
        return TestedRows(Classes(labels, np.arange(3), weights=weights), stated, stated.argmax(axis=1))
    stated, labels = expit(2 * signal[:, :1]), (rng.random(rows) < expit(1.5 * signal[:, 0] - 0.5)).astype(int)
    return TestedRows(Classes(labels, np.arange(2), weights=weights), stated, (stated[:, 0] >= 0.5).astype(int))


def followed(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    rates = np.exp(rng.normal(size=rows))
    event, end = (np.ceil(10 * rng.exponential(1 / rate, rows)) for rate in (rates, 0.8))
    risks = 1 - np.exp(-rates)
    return TestedRows(FollowUp.until(10, np.minimum(event, end), event <= end), risks[:, None], (risks > 0.6) * 1)


def width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize("weighted", [False, True])
def test_slope_intercept_and_ratio_are_those_of_plain_regressions(weighted):
    tested = drawn(weighted=weighted)
    labels, weights, log_odds = tested.truth.labels, tested.truth.row_weights, logit(tested.answers)
    check = check_calibration(tested)
    fitted = LogisticRegression(C=np.inf, tol=1e-10).fit(log_odds, labels, sample_weight=weights)
    assert check.slope.mean == pytest.approx(fitted.coef_[0, 0], abs=1e-5)
    shift = brentq(lambda shift: weights @ (labels - expit(log_odds[:, 0] + shift)), -5, 5)
    assert check.intercept.mean == pytest.approx(shift, abs=1e-6)
    assert check.ratio.mean == pytest.approx(weights @ labels / (weights @ tested.answers[:, 0]))


def test_a_quantity_is_regressed_on_its_predictions():
    tested = drawn("quantity", weighted=True)
    check, weights = check_calibration(tested), tested.truth.weights
    assert check.slope.mean == pytest.approx(np.polyfit(tested.predicted, tested.truth.labels, 1, w=weights**0.5)[0])
    assert check.intercept.mean == pytest.approx(np.average(tested.truth.labels - tested.predicted, weights=weights))


def test_each_of_many_classes_is_checked_against_the_rest():
    tested = drawn("many")
    check = check_calibration(tested, ["a", "b", "c"])
    alone = TestedRows(Classes.numbered((tested.truth.labels == 2) * 1), tested.answers[:, 2:], tested.predicted)
    assert check.by_class["c"] == check_calibration(alone)
    assert check.observed.mean == pytest.approx((tested.predicted == tested.truth.labels).mean())


def test_separated_classes_and_constant_predictions_have_no_slope():
    tested = drawn()
    separated = replace(tested, truth=Classes.numbered(tested.predicted))
    constant = replace(tested, answers=np.full((300, 1), 0.3))
    for one in (separated, constant):
        assert check_calibration(one).slope is None
    assert check_calibration(constant).intercept.mean == pytest.approx(logit(tested.truth.labels.mean()) - logit(0.3))


def test_net_benefit_counts_true_and_false_positives_at_each_threshold():
    tested, other = drawn(weighted=True), drawn(seed=1).answers
    curve, sick, weights = decision_curve(tested, other), tested.truth.labels == 1, tested.truth.weights

    def benefit(risks, threshold):
        treated = risks[:, 0] >= threshold
        return (weights @ (treated & sick) - weights @ (treated & ~sick) * threshold / (1 - threshold)) / weights.sum()

    for found, risks in ((curve.model, tested.answers), (curve.reference, other), (curve.treat_all, other + 1)):
        assert found == pytest.approx([benefit(risks, threshold) for threshold in curve.thresholds])
    for mark in curve.marks:
        ours = benefit(tested.answers, mark.threshold)
        assert mark.lead.mean == pytest.approx(ours - max(benefit(other + 1, mark.threshold), 0))
        assert mark.lead_over_reference.mean == pytest.approx(ours - benefit(other, mark.threshold))
    low, high = useful_thresholds(curve)
    assert low < sick.mean() < high


@pytest.mark.parametrize("kind", ["two", "many", "quantity"])
def test_a_rows_influence_is_what_a_little_more_weight_does_to_the_metric(kind):
    tested = drawn(kind, rows=60, weighted=True)
    metrics = [metric for metric in METRICS.values() if metric.suits(tested.truth) and not metric.loss]
    for metric in metrics:
        assert has_closed_form(metric.name)
        values = [
            metric.judge(replace(tested.truth, weights=tested.truth.weights * nudge), tested.answers, tested.predicted)
            for nudge in [1, *(1 + 1e-6 * np.eye(60))]
        ]
        assert influence_on(metric, tested) == pytest.approx((np.array(values[1:]) - values[0]) * 1e6, abs=1e-6)


@pytest.mark.parametrize("all_found", [False, True])
def test_a_rate_of_independent_rows_has_wilsons_interval(all_found):
    tested = replace(drawn(), predicted=np.ones(300, int)) if all_found else drawn()
    calls, found = tested.predicted[tested.truth.labels == 1], measure("sensitivity", tested)
    expected = binomtest(calls.sum(), len(calls)).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-5)


def test_the_observed_risk_is_kaplan_and_meiers_with_greenwoods_variance():
    tested = followed()
    durations, events = tested.truth.durations, tested.truth.events
    free, greenwood = 1, 0
    for time in range(1, 11):
        at_risk, died = (durations >= time).sum(), (events & (durations == time)).sum()
        free, greenwood = free * (1 - died / at_risk), greenwood + died / (at_risk * (at_risk - died))
    risk, influence = tested.mean(tested.truth.labels)
    assert check_calibration(tested).observed.mean == risk == pytest.approx(1 - free)
    assert tested.margin(influence) == pytest.approx(1.977 * free * greenwood**0.5, rel=1e-3)


def test_copies_of_a_subjects_row_narrow_no_interval():
    once = drawn(rows=100)
    copies = replace(once, groupings=[np.arange(100)]).take(np.arange(100).repeat(5))
    for figure in (lambda rows: measure("roc_auc", rows), lambda rows: check_calibration(rows).ratio):
        assert width(figure(copies)) == pytest.approx(width(figure(once)), rel=0.03)
    assert width(check_calibration(copies).slope) == pytest.approx(width(check_calibration(once).slope), rel=0.03)


@pytest.mark.parametrize("draw", [lambda rows, seed: drawn("two", rows, seed, True), followed], ids=["weights", "time"])
def test_intervals_hold_the_truth_about_as_often_as_they_say(draw):
    def figures(tested):
        check, blunter = check_calibration(tested), replace(tested, answers=tested.answers.round())
        auc, lead = measure("roc_auc", tested), difference("roc_auc", tested, blunter)
        return [check.slope, check.intercept, check.ratio, auc, lead]

    truths = [figure.mean for figure in figures(draw(50_000, 0))]
    held = [
        [figure.low <= truth <= figure.high for figure, truth in zip(figures(draw(150, seed)), truths, strict=True)]
        for seed in range(1, 121)
    ]
    assert np.mean(held, axis=0).min() > 0.88
    assert np.mean(held) < 0.98
