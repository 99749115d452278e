"""Thresholds, probabilities, and the frozen model on a new table."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import swarmsift
from tests.support.studies import result_of, study
from tests.support.tables import clinic, save


def weak(rows, seed=0):
    """A rare class that the columns only hint at."""
    table = clinic(rows, seed)
    risk = (table.glucose - 100) / 20 + np.random.default_rng(seed).normal(size=rows)
    return table.assign(outcome=np.where(risk > 1.2, "ill", "well"))


def test_the_threshold_follows_the_aim_and_the_estimate_foretells_new_rows():
    table, new = save(weak(600)), weak(4000, seed=1)
    aims = {"even": {}, "accurate": {"metric": "accuracy"}, "sensitive": {"min_sensitivity": 0.9}}
    estimated = {aim: study(table, aim, model="logistic", budget=12, outer=4, **aims[aim]).metrics for aim in aims}
    found = {aim: swarmsift.evaluate(aim, new).metrics for aim in aims}
    assert found["even"]["sensitivity"].mean == pytest.approx(found["even"]["specificity"].mean, abs=0.12)
    assert found["accurate"]["accuracy"].mean > found["even"]["accuracy"].mean + 0.03
    assert found["sensitive"]["sensitivity"].mean == pytest.approx(0.9, abs=0.06)
    for name in ("sensitivity", "specificity", "precision", "npv", "brier"):
        assert estimated["even"][name].low < found["even"][name].mean < estimated["even"][name].high


def test_out_of_fold_predictions_carry_identifiers_and_give_the_results_figures(table):
    result = study(table, outer=3)
    rows = pd.read_csv("study/out_of_fold.csv")
    assert rows.patient_id.equals(clinic().patient_id)
    assert rows.actual.equals(clinic().outcome)
    folds = [fold for _, fold in rows.groupby("fold")]
    assert [metrics.roc_auc_score(f.actual == "ill", f.probability_ill) for f in folds] == pytest.approx(
        result.estimate.folds
    )
    assert [(f.actual == f.prediction).mean() for f in folds] == pytest.approx(result.metrics["accuracy"].folds)


def test_a_rate_that_every_fold_gets_right_still_has_an_interval():
    table = clinic(60).assign(glucose=lambda rows: rows.glucose + 500 * (rows.outcome == "ill"))
    result = result_of(table, max_features=1)
    assert result.metrics["sensitivity"].mean == 1
    assert 0.75 < result.metrics["sensitivity"].low < 0.9
    assert list(result.leaks) == ["glucose"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("frozen")
    return study(
        save(clinic(300), root / "t.csv"), root / "study", keep="glucose,pressure,smoker", max_features=3
    ).folder


def fresh(rows=200):
    return clinic(rows, seed=5).assign(patient_id=np.arange(rows) + 9000)


def test_evaluate_equals_scikit_learn_on_the_predictions(cli, folder):
    new = fresh()
    found = json.loads(cli("evaluate", folder, save(new, sep=";", decimal=","), "--json").stdout)
    rows = swarmsift.predict(folder, new)
    assert found["metrics"]["roc_auc"]["mean"] == pytest.approx(
        metrics.roc_auc_score(new.outcome == "ill", rows.probability_ill)
    )
    assert found["metrics"]["mcc"]["mean"] == pytest.approx(metrics.matthews_corrcoef(new.outcome, rows.prediction))
    assert all(one["low"] < one["mean"] < one["high"] for one in found["metrics"].values())
    assert (found["rows_in_training"], found["identifiers_in_training"], found["shifts"]) == (0, {}, {})
    assert "No row was in the training table" in cli("evaluate", folder, "table.csv").stdout


def test_evaluate_says_which_rows_were_trained_on(cli, folder):
    mixed = pd.concat([fresh(), clinic(300)[:30]])
    assert swarmsift.evaluate(folder, mixed.drop(columns="patient_id")).rows_in_training == 30
    assert "30 of these rows were in the training table" in cli("evaluate", folder, save(mixed)).stdout
    revisits = swarmsift.evaluate(folder, clinic(200, seed=5))
    assert (revisits.rows_in_training, revisits.identifiers_in_training) == (0, {"patient_id": 200})


def test_evaluate_names_shifted_ranges_and_gaps(folder):
    new = fresh().assign(glucose=lambda rows: rows.glucose / 18)
    new.loc[::2, "pressure"] = np.nan
    shifts = swarmsift.evaluate(folder, new).shifts
    assert shifts.keys() == {"glucose", "pressure"}
    assert "outside the training range" in shifts["glucose"]
    assert "are gaps" in shifts["pressure"]


def test_evaluate_on_one_class_gives_only_what_can_be_measured(cli, folder):
    assert swarmsift.evaluate(folder, fresh().query("outcome == 'ill'")).metrics.keys() == {
        "accuracy",
        "brier",
        "sensitivity",
    }
    assert "lacks the target" in cli("evaluate", folder, save(fresh().drop(columns="outcome"))).stderr


def test_balanced_accuracy_gets_the_rare_classes_predicted():
    table = weak(600)
    table.loc[(table.pressure > 93) & (table.outcome == "well"), "outcome"] = "tense"
    table["pressure"] += np.random.default_rng(1).normal(0, 10, 600)
    plain, balanced = (
        study(save(table), name, model="lda", metric=name, budget=8) for name in ("accuracy", "balanced_accuracy")
    )
    assert balanced.estimate.mean > plain.metrics["balanced_accuracy"].mean + 0.08
    assert (
        swarmsift.evaluate("balanced_accuracy", table).metrics["balanced_accuracy"].mean > balanced.estimate.mean - 0.05
    )


def test_evaluate_gives_the_studys_own_scorer_too(table):
    assert study(table, metric="f1_weighted", budget=3).estimate.high <= 1
    expected = metrics.f1_score(fresh().outcome, swarmsift.predict("study", fresh()).prediction, average="weighted")
    assert swarmsift.evaluate("study", fresh()).metrics["f1_weighted"].mean == pytest.approx(expected)
