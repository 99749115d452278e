"""Whole-number weights, 0 among them, count as that many copies of a row."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import get_scorer

from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.metrics import METRICS, measure_all
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes, Quantity
from swarmsift.trainables.tasks import OutOfFold
from swarmsift.trainables.thresholds import DecisionRule

SEEDS = st.integers(0, 10**6)


def weighted_and_repeated(seed, n_classes, rows=60):
    rng = np.random.default_rng(seed)
    labels, weights = rng.permutation(rows) % n_classes, rng.integers(4, size=rows)
    scores = (rng.normal(size=(rows, n_classes)) + np.eye(n_classes)[labels]).round(1)
    answers = softmax(scores, axis=1)[:, 1:] if n_classes == 2 else softmax(scores, axis=1)
    copies = np.arange(rows).repeat(weights)
    weighted = Classes(labels, np.arange(n_classes), weights=weights.astype(float))
    return weighted, Classes.numbered(labels[copies], n_classes), copies, answers, scores.argmax(axis=1)


@given(SEEDS, st.integers(2, 4))
def test_in_every_metric_of_classes(seed, n_classes):
    weighted, repeated, copies, answers, predicted = weighted_and_repeated(seed, n_classes)
    expected = measure_all(repeated, answers[copies], predicted[copies])
    assert measure_all(weighted, answers, predicted) == pytest.approx(expected, nan_ok=True)


@given(SEEDS)
def test_in_every_metric_of_a_quantity(seed):
    rng = np.random.default_rng(seed)
    (labels, predicted), weights = rng.normal(size=(2, 30)), rng.integers(4, size=30)
    copies = np.arange(30).repeat(weights)
    expected = measure_all(Quantity(labels[copies]), predicted[copies, None], predicted[copies])
    assert measure_all(Quantity(labels, weights=1.0 * weights), predicted[:, None], predicted) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", ["f1_macro", "neg_log_loss", "jaccard"])
def test_in_a_scorer(name):
    weighted, repeated, copies, answers, predicted = weighted_and_repeated(0, 2)
    metric = ScorerMetric.of(name, get_scorer(name)).for_folds()
    expected = metric.judge(repeated, answers[copies], predicted[copies])
    assert metric.judge(weighted, answers, predicted) == pytest.approx(expected)


@settings(max_examples=20)
@given(SEEDS, st.integers(2, 3), st.booleans())
def test_in_the_calibration_and_its_threshold(seed, n_classes, balanced):
    weighted, repeated, copies, answers, _ = weighted_and_repeated(seed, n_classes, rows=300)
    rule = DecisionRule(balanced=balanced)
    ours = Calibration.fit(OutOfFold(np.arange(len(answers)), answers), weighted, rule)
    expected = Calibration.fit(OutOfFold(np.arange(len(copies)), answers[copies]), repeated, rule)
    # The mild penalty on the slope is in units of the scores' spread, which counts each row once.
    assert ours.probabilities(answers) == pytest.approx(expected.probabilities(answers), abs=1e-3)
    assert ours.threshold == pytest.approx(expected.threshold, abs=1e-3)


def test_a_rate_rests_on_fewer_rows_when_their_weights_differ():
    truth = Classes(np.repeat([0, 1], 40), np.arange(2), weights=np.tile([1.0, 7.0], 40))
    assert METRICS["sensitivity"].counts(truth, truth.labels) == (26, 26)


def test_the_threshold_for_a_sensitivity_finds_that_share_of_the_weight():
    rng = np.random.default_rng(0)
    rule, found = DecisionRule(min_sensitivity=0.8), []
    for _ in range(200):
        scores = rng.uniform(size=100)
        truth = Classes(np.ones(100, int), np.arange(2), weights=np.where(scores < 0.5, 4.0, 1.0))
        found.append(1 - 1.6 * rule.threshold(scores, truth, np.arange(100)))
    assert 0.8 <= np.mean(found) <= 0.83
