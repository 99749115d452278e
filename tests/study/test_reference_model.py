"""--reference: a basic model on named columns, beside the study's own."""

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift.spaces import Candidate
from swarmsift.study.reference_model import on_columns
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.tasks import Purpose, Task
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import QUICK, answer, query, result_of, stopped_study, study
from tests.support.tables import clinic, save

TINY = {"model": "logistic", "budget": 5}


@pytest.mark.parametrize(
    "options",
    [{}, {"target": "glucose", "model": "ridge", "metric": "mae"}, {"weights": "weight", "metric": "f1"}],
    ids=["classes", "quantity", "weights"],
)
def test_it_scores_as_the_linear_model_of_a_study_that_has_only_its_columns(options):
    table = clinic(150).assign(weight=[1, 2, 5] * 50)
    columns = ["pressure", "smoker", "noise 1"]
    result = result_of(table, reference=columns, drop="smoker", **TINY | options)
    others = table.columns.drop([*columns, options.get("target", "outcome"), "weight"]).tolist()
    alone = result_of(table, drop=others + ([] if "weights" in options else ["weight"]), **TINY | options)
    reference = result.reference
    assert (reference.columns, reference.metrics[result.metric]) == (columns, alone.linear)
    pairs = zip(result.estimate.folds, alone.linear.folds, strict=True)
    assert reference.added[result.metric].folds == [ours - theirs for ours, theirs in pairs]


def test_it_changes_nothing_else_and_a_better_model_shows_added_value():
    plain, compared = (result_of(clinic(400), outer=5, **TINY | more) for more in ({}, {"reference": "smoker"}))
    assert (compared.features, compared.metrics) == (plain.features, plain.metrics)
    assert compared.reference.added["roc_auc"].low > 0 > compared.reference.added["brier"].high
    assert all(mark.lead_over_reference.mean > 0 for mark in compared.decision_curve.marks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "smoker", "outer": 0}, "--outer 0 leaves none"),
        ({"reference": "patient_id"}, "'patient_id' was left out"),
        ({"reference": "country"}, "fewer than two values"),
        ({"reference": "smokr"}, "no column 'smokr'"),
    ],
)
def test_one_that_cannot_be_fitted_or_tested_is_refused(options, message):
    with pytest.raises(swarmsift.InputError, match=message):
        result_of(clinic().assign(country="NL"), **options)


def test_resuming_and_picking_give_the_same_figures_and_fit_it_only_once():
    table = save(clinic(160))
    options = {"model": "logistic", "budget": 20, "reference": "smoker,pressure", "by": "ward"}
    first = study(table, "whole", **options)
    stopped_study(table, after=10, **options)
    fits = "SELECT id FROM outcomes WHERE search LIKE 'reference%'"
    before = query("study", fits)
    swarmsift.resume("study")
    assert answer("study") == answer("whole")
    picked = swarmsift.pick("study", max_features=1)
    assert picked.reference.metrics == first.reference.metrics
    assert picked.reference.added["roc_auc"].mean == pytest.approx(
        picked.estimate.mean - first.reference.metrics["roc_auc"].mean
    )
    assert picked.subgroups != first.subgroups
    assert query("study", fits) == before != []


def test_on_a_long_table_it_is_calibrated_on_all_the_rows_since_a_sample_favours_a_rare_class():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30_000, 2)).round(3), columns=["a", "b"])
    table["outcome"] = (table.a + rng.logistic(size=len(table)) > 6).astype(int)
    problem = make_study(table, independent=True, **QUICK | TINY | {"outer": 1}).problem
    assert problem.space.sample_sizes
    task = Task(Purpose.ASSESS, 1, Candidate.of(np.ones(1, bool), {"C": 1.0}))
    assessment = Evaluator(on_columns(problem, table[["a"]])).evaluate(task).assessment
    assert assessment.answers.mean() == pytest.approx(table.outcome.mean(), rel=0.15)
