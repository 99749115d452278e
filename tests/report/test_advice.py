"""Each sentence makes sense alone, and a reference model that won is named."""

import shlex

import numpy as np
import pandas as pd
import pytest

from swarmsift.report import words
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Interval, Stability
from tests.support.pages import report
from tests.support.studies import result_of, study
from tests.support.tables import clinic, save


@pytest.fixture(scope="module")
def result():
    return result_of(clinic(), model="logistic", budget=10)


def around(mean, margin):
    return Interval(mean=mean, low=mean - margin, high=mean + margin)


def test_the_summary_says_that_the_linear_model_won_and_its_command_delivers_that(cli):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 12))).add_prefix("x")
    result = study(save(table.assign(outcome=table.sum(axis=1) > 0)), model="knn", max_features=2, outer=4, budget=10)
    shown = cli("show", "study").stdout
    said = "did worse than penalised logistic regression on all columns"
    assert all(said in " ".join(text.split()) for text in (shown, str(result), report(result).text))
    (command,) = [line.partition("swarmsift ")[2] for line in shown.splitlines() if line.startswith("The linear model")]
    assert cli(*shlex.split(command), "--out", "linear").code == 0
    linear = StudyFolder("linear").finished_result()
    assert (linear.model, len(linear.features)) == ("logistic", 12)


@pytest.mark.parametrize(("lead", "is_said"), [(0.06, True), (0.005, False), (-0.06, False)])
def test_a_lead_that_matters_is_named_even_if_it_may_be_chance(result, lead, is_said):
    ours, theirs, difference = around(0.8, 0.1), around(0.8 + lead, 0.1), around(-lead, 0.08)
    figures = {"estimate": ours, "linear": theirs, "baseline": theirs}
    beaten = result.model_copy(update=figures | {"linear_difference": difference, "difference": difference})
    assert ("scored lower than penalised logistic regression" in words.lost_to_linear(beaten)) == is_said
    assert ("scored lower than using all 9 columns" in words.verdict(beaten)) == is_said


def test_a_search_score_below_the_estimate_is_not_called_optimistic(result):
    low, high = (result.model_copy(update={"search_score": result.estimate.mean + by}) for by in (-0.1, 0.1))
    assert "optimistic" not in words.own_score(low)
    assert "optimistic" in words.own_score(high)


def test_a_low_index_beside_many_constant_columns_is_explained(result):
    names = [f"c{number}" for number in range(19)]
    stability = Stability(frequency=dict.fromkeys(names, 1.0) | {"c0": 0.4, "c1": 0.6}, index=0.26, stand_ins={})
    update = {"features": names[:18], "available_features": 19, "outer_features": [names[:18]] * 5}
    said = words.stability(result.model_copy(update=update | {"stability": stability}))
    assert "18 columns, 16 came up in all those searches, where picking as many at random would give about 14" in said
    assert "which few are left out" in said
    assert "one set among many" not in said


def test_a_model_whose_columns_were_always_chosen_is_not_called_one_set_among_many(result):
    stability = Stability(frequency={"a": 1.0} | dict.fromkeys("bcdef", 0.2), index=0.3, stand_ins={})
    update = {"features": ["a"], "outer_features": [["a", other] for other in "bcdef"], "stability": stability}
    said = words.stability(result.model_copy(update=update))
    assert "index is 0.30 (0 is chance" in said
    assert said.endswith("differed only in the columns that they added to this model's.")
