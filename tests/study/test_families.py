"""Studies that search several model families."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import swarmsift
from swarmsift.engines.inline import InlineEngine
from swarmsift.search import ALGORITHMS
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import candidates, study
from tests.support.tables import clinic

AUTO = ["logistic", "svm", "lightgbm", "average"]


def run(table, **options):
    searched = make_study(table, **{"target": "outcome", "budget": 60, "folds": 3, "outer": 2} | options)
    return searched, searched.run(InlineEngine(1))


def generated(rows, outcome, width=6):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("x")
    return table.assign(outcome=outcome(table, rng))


@pytest.mark.parametrize("searcher", ALGORITHMS)
def test_every_searcher_tries_every_family_and_the_result_says_what_each_gave(searcher):
    _, result = run(clinic(), searcher=searcher, budget=50)
    by_model = {family.model: family for family in result.families}
    assert list(by_model) == AUTO
    assert (by_model[result.model].features, by_model[result.model].params) == (result.features, result.params)
    assert sum(family.outer_wins for family in result.families) == 2
    assert all(family.estimate.mean > 0.7 for family in result.families)
    assert {point.model for point in result.front} <= set(AUTO)


def test_a_straight_boundary_gets_the_linear_model_and_a_curved_one_does_not():
    straight = generated(1000, lambda x, rng: 2 * x.x0 - x.x1 > rng.logistic(size=1000))
    curved = generated(600, lambda x, rng: 3 * (x.x0**2 + x.x1**2 - 1.4) > rng.logistic(size=600))
    assert run(straight, outer=0, budget=150)[1].model == "logistic"
    result = run(curved)[1]
    assert (result.model != "logistic", result.features) == (True, ["x0", "x1"])
    assert result.linear.mean < 0.6 < 0.85 < result.baseline.mean  # All columns get the same choice of family.


def test_a_quantity_that_is_linear_in_a_skewed_column_is_fitted_as_that():
    table = generated(300, lambda x, rng: np.exp(1.5 * x.x0) + 0.1 * rng.normal(size=300))
    result = run(table.assign(x0=np.exp(1.5 * table.x0)))[1]
    assert (result.model, result.features) == ("ridge", ["x0"])
    assert result.estimate.mean > 0.99


@pytest.mark.parametrize("model", ["auto", "svm", "logistic"])
def test_a_column_whose_gaps_alone_tell_is_chosen_as_one_feature_and_named(model):
    table = generated(300, lambda x, rng: rng.random(300) < 0.3)
    table.loc[np.random.default_rng(1).random(300) < np.where(table.outcome, 0.7, 0.1), "x3"] = np.nan
    result = run(table, model=model, max_features=1)[1]
    assert result.features == result.informative_gaps == ["x3"]
    assert result.estimate.mean > 0.72


def test_skewed_columns_and_a_rare_class_do_not_sink_the_svm():
    table = generated(1500, lambda x, rng: x.x0 + x.x1 + x.x2 > 4.2 + rng.logistic(size=1500), width=12)
    best_possible = roc_auc_score(table.outcome, table.x0 + table.x1 + table.x2)
    table.iloc[:, :12] = np.exp(2.5 * table.iloc[:, :12])
    assert table.outcome.mean() < 0.06
    assert run(table, model="svm", budget=20, outer=3)[1].estimate.mean > best_possible - 0.04


@pytest.mark.parametrize("model", ["logistic", "lightgbm"])
def test_a_column_of_many_categories_is_learnt_and_delivered(model):
    rng = np.random.default_rng(0)
    codes, risk = rng.integers(150, size=4000), rng.normal(0, 2, 150)
    table = generated(4000, lambda x, rng: risk[codes] > rng.logistic(size=4000), width=2)
    table["diagnosis"] = [f"D{code}" for code in codes]
    result = study(table[:3000], model=model, budget=6, outer=0, categorical="diagnosis", positive="True")
    assert "diagnosis" in result.features
    assert roc_auc_score(table.outcome[3000:], swarmsift.predict("study", table[3000:]).probability_True) > 0.8


def test_candidates_name_their_family_and_leave_the_others_settings_empty():
    result = study(clinic(), model="svm,logistic", outer=0)
    rows = candidates()
    assert (rows["svm.gamma"].notna() == (rows.model == "svm")).all()
    assert (rows["logistic.C"].notna() == (rows.model == "logistic")).all()
    assert "C" in result.params


@pytest.mark.parametrize("metric", ["brier", "neg_log_loss"])
def test_a_metric_of_probabilities_copes_with_a_class_of_one_row(metric):
    table = clinic(150)
    table.loc[40, "outcome"] = "unique"
    result = run(table, metric=metric, budget=8, outer=3)[1]
    assert result.estimate.mean > {"brier": -0.35, "neg_log_loss": -0.55}[metric]  # The classes' shares score less.
