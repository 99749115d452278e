"""The rule that is delivered is the one that the search ranks by, and its bound counts subjects."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import make_scorer

from swarmsift import InputError
from swarmsift.trainables.target import Classes
from swarmsift.trainables.thresholds import DecisionRule
from tests.support.studies import result_of
from tests.support.tables import clinic


def test_a_sensitivity_holds_for_new_subjects_whose_rows_are_alike():
    rng, found = np.random.default_rng(0), {"subjects": [], "rows": []}
    for _ in range(400):
        subjects = np.arange(9).repeat(rng.integers(5, 15, size=9))
        probabilities = rng.random(9)[subjects] + rng.uniform(0, 0.001, len(subjects))
        truth, rows = Classes.numbered(np.ones(len(subjects), int)), np.arange(len(subjects))
        for unit, groups in (("subjects", subjects), ("rows", None)):
            threshold = DecisionRule(min_sensitivity=0.8, groups=groups).threshold(probabilities, truth, rows)
            found[unit].append(1 - threshold)  # A new subject's probability is uniform.
    assert np.mean(found["subjects"]) == pytest.approx(0.8, abs=0.015)
    assert np.mean(found["rows"]) < 0.78


def visits(ill, well):
    patients = pd.concat([clinic().query("outcome == 'ill'")[:ill], clinic().query("outcome == 'well'")[:well]])
    table = pd.concat([patients] * 10, ignore_index=True)
    return table.assign(glucose=table.glucose + np.random.default_rng(0).normal(size=len(table)))


def test_four_patients_of_ten_rows_cannot_vouch_for_95_percent():
    with pytest.raises(InputError, match=r"as few as 4 positive subjects.* Use 0\.8 or less"):
        result_of(visits(4, 30), groups="patient_id", positive="ill", min_sensitivity=0.95, outer=0)


def test_a_rates_interval_counts_subjects_too():
    table = visits(10, 10)
    table["glucose"] += 500 * (table.outcome == "ill")
    found = result_of(table, groups="patient_id", model="logistic", budget=10).metrics["sensitivity"]
    assert found.mean == 1
    assert found.low < 0.75  # Of 100 rows it would be 0.96.


def profit(truth, called):
    return float(np.mean(called * np.where(truth == 1, 10, -1)))


def test_a_profit_scorer_ranks_candidates_at_the_threshold_that_is_delivered():
    table = clinic(500)
    risk = (table.glucose - 100) / 20 + np.random.default_rng(0).normal(size=500)
    table["outcome"] = (risk > 1.8).astype(int)
    options = {"metric": make_scorer(profit), "model": "logistic", "budget": 6, "outer": 3, "max_features": 1}
    delivered, at_own_boundary = (result_of(table, calibrate=how, **options) for how in ("each", "winner"))
    assert delivered.estimate.low < delivered.search_score < delivered.estimate.high
    assert delivered.search_score > 1.5 * at_own_boundary.search_score
