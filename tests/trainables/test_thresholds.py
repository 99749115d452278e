"""Where the threshold between two classes is put."""

import numpy as np
import pytest
from sklearn import metrics

from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import OutOfFold
from swarmsift.trainables.thresholds import DecisionRule


@pytest.mark.parametrize("wanted", [0.8, 0.95])
def test_a_threshold_holds_its_sensitivity_on_average_and_is_no_lower_than_it_must_be(wanted):
    rng, labels, found = np.random.default_rng(0), np.arange(100) % 4 // 3, []
    for _ in range(100):
        scores = rng.normal(size=(100, 1)) + 2 * labels[:, None]
        calibration = Calibration.fit(
            OutOfFold(np.arange(100), scores), Classes.numbered(labels), DecisionRule(min_sensitivity=wanted)
        )
        found.append(calibration.apply(rng.normal(2, size=(500, 1)))[1].mean())
    assert wanted - 0.015 < np.mean(found) < wanted + 0.04


def test_offsets_between_folds_never_turn_the_ranking_upside_down():
    labels = np.array([0, 1, 1, 1, 0, 0, 0, 1])
    scores = np.array([[0.0], [0.1], [0.1], [0.1], [5], [5], [5], [5.1]])
    calibration = Calibration.fit(OutOfFold(np.arange(8), scores), Classes.numbered(labels), DecisionRule())
    low, high = calibration.apply(np.array([[0.0], [1.0]]))[0][:, 0]
    assert low < high


@pytest.mark.parametrize("metric", ["f1", "mcc", "f1_macro"])
def test_a_metric_of_labels_gets_the_threshold_that_suits_it(metric):
    rng, scorer = np.random.default_rng(0), metrics.get_scorer("f1_macro") if metric == "f1_macro" else None
    labels = (rng.random(4000) < 0.05).astype(int)
    scores = rng.normal(size=(4000, 1)) + 2 * labels[:, None]
    seen = OutOfFold(np.arange(2000), scores[:2000])
    aimed, even = (
        metrics.f1_score(labels[2000:], Calibration.fit(seen, Classes.numbered(labels), rule).apply(scores[2000:])[1])
        for rule in (DecisionRule(ScorerMetric.of(metric, scorer) if scorer else METRICS[metric]), DecisionRule())
    )
    assert aimed > even + 0.1
