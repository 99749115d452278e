import re

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift import InputError
from swarmsift.engines.inline import InlineEngine
from swarmsift.study.risk_groups import observed_risk
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.workflow.in_memory import make_study
from tests.support.pages import Page
from tests.support.studies import QUICK, answer, result_of, stopped_study, study
from tests.support.tables import cohort, save

FOLLOWED = {"duration": "years", "horizon": 5}


def test_with_two_fifths_censored_the_mean_risk_is_within_two_points_of_the_truth():
    table, true_risks = cohort(5000)
    assert ((table.years < 5) & (table.outcome == 0)).mean() == pytest.approx(0.4, abs=0.02)
    followed = make_study(table, **QUICK | FOLLOWED | {"model": "logistic", "budget": 10})
    result = followed.run(InlineEngine())
    assert followed.held_out.answers.mean() == pytest.approx(true_risks.mean(), abs=0.02)
    assert {"glucose", "smoker"} <= set(result.features)
    low, middle, high = result.horizon.risk_groups
    assert low.observed.high < middle.observed.low < middle.observed.high < high.observed.low
    assert [group.predicted for group in (low, middle, high)] == pytest.approx(
        [group.observed.mean for group in (low, middle, high)], abs=0.05
    )


def test_a_study_of_follow_up_resumes_predicts_and_reports(cli):
    table, _ = cohort()
    result = study(save(table), "whole", **FOLLOWED)
    stopped_study("table.csv", **FOLLOWED)
    swarmsift.resume("study")
    assert answer("study") == answer("whole")

    is_censored = (table.years < 5) & (table.outcome == 0)
    assert result.horizon.censored == is_censored.sum() == len(table) - sum(result.classes.values())
    assert result.left_out["years"] == "--duration"
    assert not result.leaks
    tested = pd.read_csv("whole/out_of_fold.csv")
    assert (tested.actual.isna() == is_censored).all()
    assert ((tested.weight == 0) == is_censored).all()
    assert "risk by years 5" in cli("show", "whole").stdout

    page = Page(result.folder.joinpath("report.html").read_text())
    assert {"Low risk", "Middle risk", "High risk"} <= set(page.labels("kaplan-meier"))
    assert "--horizon 5 " in page.text
    assert "inverse of its probability of remaining uncensored" in page.text
    shares = [int(share) for label in page.labels("confusion") for share in re.findall(r"\((\d+)%\)", label)]
    assert shares[0] == round(100 * result.metrics["sensitivity"].mean)

    new, true_risks = cohort(1000, seed=1)
    risks = swarmsift.predict("whole", new.drop(columns=["years", "outcome"])).probability_1
    assert np.corrcoef(risks, true_risks)[0, 1] > 0.7
    new["patient_id"] += 10_000
    assert swarmsift.evaluate("whole", new).metrics["concordance"].low > 0.6
    with pytest.raises(InputError, match="lacks the column 'years'"):
        swarmsift.evaluate("whole", new.drop(columns="years"))


@pytest.mark.parametrize(
    "options",
    [
        {"model": "adaboost", "searcher": "pso"},
        {"model": "random-forest", "searcher": "random", "budget": 2, "outer": 0},
        {"model": "svm", "searcher": "l1", "metric": "c-index"},
        {"model": "logistic", "searcher": "ga", "metric": "brier", "weights": "w"},
        {"model": "lightgbm", "searcher": "goa", "metric": "f1", "min_sensitivity": 0.8},
    ],
    ids=lambda options: options["model"],
)
def test_other_models_searchers_and_metrics_serve(options):
    table, _ = cohort()
    table["w"] = 1 + np.arange(len(table)) % 3
    result = result_of(table, **FOLLOWED | {"budget": 12, "keep": "glucose"} | options)
    assert not result.failed_candidates
    assert (result.metrics["roc_auc"].mean if result.metrics else result.search_score) > 0.6


@pytest.mark.parametrize(
    ("horizon", "cause"), [(40, "followed for that long"), (0.01, "have the event"), (None, "needs --horizon")]
)
def test_a_horizon_that_cannot_be_learnt_is_refused_with_one_that_works(horizon, cause):
    table, _ = cohort()
    with pytest.raises(InputError, match=cause) as refusal:
        result_of(table, duration="years", horizon=horizon)
    working = re.search(r"--horizon (\S+) works", str(refusal.value))[1]
    assert result_of(table, duration="years", horizon=working, model="logistic", budget=4, folds=5, outer=5).estimate


def test_the_event_is_never_guessed():
    table, _ = cohort()
    table["outcome"] += 1
    with pytest.raises(InputError, match="Name the event with --positive"):
        result_of(table, **FOLLOWED)
    assert result_of(table, **FOLLOWED, positive=2, model="logistic", budget=4, outer=0).positive == "2"


def test_a_duration_that_is_negative_or_a_date_is_refused_and_a_missing_one_leaves_its_row_out():
    table, _ = cohort()
    table.loc[3, "years"] = np.nan
    assert result_of(table, **FOLLOWED, model="logistic", budget=4, outer=0).rows == len(table) - 1
    table.loc[4, "years"] = -1
    with pytest.raises(InputError, match="line 6: column 'years'"):
        result_of(save(table), **FOLLOWED)
    with pytest.raises(InputError, match="holds dates"):
        result_of(table.assign(years=pd.date_range("2020-01-01", periods=len(table))), **FOLLOWED)
    with pytest.raises(InputError, match="--horizon needs --duration"):
        result_of(table, horizon=5)


def test_the_interval_of_an_observed_risk_holds_the_truth_about_19_times_in_20():
    rng, held = np.random.default_rng(0), 0
    for _ in range(300):
        event, censoring = rng.exponential(8, 80), rng.exponential(6, 80)
        risk = observed_risk(FollowUp.until(5, np.minimum(event, censoring), event <= censoring))
        held += risk.low <= 1 - np.exp(-5 / 8) <= risk.high
    assert 0.91 <= held / 300 <= 0.99
