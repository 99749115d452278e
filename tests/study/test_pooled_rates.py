"""Rates agree with the confusion matrix, and one that is undefined never counts as 0."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from swarmsift.report import words
from swarmsift.study.intervals import pseudo_values
from tests.support.pages import report
from tests.support.studies import result_of, study
from tests.support.tables import clinic, save, shared


def rare(strength, rows=200):
    table = clinic(rows)
    risk = strength * (table.glucose - 100) / 20 + np.random.default_rng(3).normal(size=rows)
    return table.assign(outcome=np.where(risk > risk.quantile(0.92), "ill", "well"))


def test_pseudo_values_of_a_plain_mean_are_the_folds_own():
    folds = np.array([0.2, 0.5, 0.8, 0.9])
    assert pseudo_values(folds.mean(), [np.delete(folds, k).mean() for k in range(4)]) == pytest.approx(folds)


def test_the_rates_of_hepatitis_are_those_of_its_confusion_matrix():
    result = study(shared("hepatitis.data"), target=1, model="logistic", outer=5)
    rows = pd.read_csv("study/out_of_fold.csv")
    died, called = rows.actual == 1, rows.prediction == 1
    expected = {
        "sensitivity": called[died].mean(),
        "specificity": 1 - called[~died].mean(),
        "precision": died[called].mean(),
        "npv": 1 - died[~called].mean(),
        "accuracy": (died == called).mean(),
        "f1": metrics.f1_score(died, called),
        "mcc": metrics.matthews_corrcoef(died, called),
    }
    assert {name: result.metrics[name].mean for name in expected} == pytest.approx(expected)
    assert f"PPV{expected['precision']:.0%}" in report(result).text


def test_the_rates_of_several_classes_are_those_of_the_matrix_too():
    table = clinic(150)
    table.loc[table.pressure > 90, "outcome"] = "tense"
    result = study(save(table), model="lda", metric="f1", outer=4, budget=10)
    rows = pd.read_csv("study/out_of_fold.csv")
    assert result.estimate.mean == pytest.approx(metrics.f1_score(rows.actual, rows.prediction, average="macro"))
    assert result.difference.mean == pytest.approx(result.estimate.mean - result.baseline.mean)


def test_a_fold_that_calls_no_row_positive_is_pooled_and_that_is_said():
    result = study(save(rare(1.0)), model="logistic", metric="ppv", outer=8, budget=10, positive="ill")
    called = pd.read_csv("study/out_of_fold.csv").query("prediction == 'ill'")
    assert 0 < result.undefined_folds < 8
    assert result.estimate.mean == pytest.approx((called.actual == "ill").mean())
    assert f"{result.undefined_folds} of the 8 outer folds had no PPV" in " ".join(words.remarks(result))


def test_a_model_that_never_calls_a_row_positive_has_no_ppv(cli):
    options = {"model": "logistic", "params": {"C": 1e-6}, "metric": "accuracy", "positive": "ill", "budget": 4}
    result = study(save(rare(0.0)), **options)
    assert result.metrics["sensitivity"].mean == 0
    assert not {"precision", "mcc"} & set(result.metrics)
    assert "PPV undefined" in cli("show", "study").stdout
    assert "the model made no such call" in report(result).text


def test_an_outer_fold_of_one_value_does_not_count_as_an_r2_of_0():
    rng = np.random.default_rng(0)
    dose = np.r_[rng.uniform(1, 5, 160), np.zeros(40)]
    table = pd.DataFrame({"day": np.arange(200), "dose": dose, "noise": rng.normal(size=200)})
    table["outcome"] = np.where(dose > 0, dose + rng.normal(0, 0.1, 200), 0)
    result = result_of(table, model="ridge", time="day", outer=4, budget=10)
    assert result.undefined_folds == 1
    assert result.estimate.mean > 0.95
