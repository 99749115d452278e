import numpy as np
import pytest

import swarmsift
from swarmsift import InputError
from swarmsift.engines.inline import InlineEngine
from swarmsift.trainables.folds import rows_of
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import QUICK, answer, result_of, stopped_study, study
from tests.support.tables import clinic, cohort, save

OPTIONS = {"sites": "centre", "model": "logistic", "budget": 12, "positive": "ill"}


def trial(rows=180):
    return clinic(rows).assign(centre=np.repeat(["Bern", "Lyon", "Oslo"], rows // 3))


def test_each_outer_fold_leaves_out_one_site_and_the_inner_folds_mix_the_others():
    table = trial()
    problem = make_study(table, **QUICK | OPTIONS | {"folds": 5}).problem
    assert "centre" not in problem.space.features
    for site, scope in zip(["Bern", "Lyon", "Oslo"], problem.scopes[1:], strict=True):
        training, test = rows_of(scope.outer)
        assert test.tolist() == table.index[table.centre == site].tolist()
        assert len(training) == 120
        assert [table.centre[rows].nunique() for _, rows in scope.splits()] == [2] * 5


def test_a_site_of_one_class_is_tested_and_never_counts_as_0():
    table = trial(240)
    table = table[(table.centre != "Lyon") | (table.outcome == "well")]
    followed = make_study(table, **QUICK | OPTIONS)
    result = followed.run(InlineEngine())
    assert result.undefined_folds == 1
    assert result.estimate.mean > 0.85
    assert len(followed.held_out.rows) == len(table)


def test_a_tiny_site_hardly_moves_the_estimate_and_one_class_does_not_pool_the_others():
    table = trial(240)
    table.loc[[0, 1, 2], "centre"] = "Tiny"
    table.loc[[0, 1, 2], ["glucose", "outcome"]] = [[20, "ill"], [180, "well"], [170, "well"]]
    table.loc[table.index[table.outcome == "well"][-3:], "centre"] = "Well"
    result = result_of(table, **OPTIONS)
    large = [site for site in result.sites.groups if site.name in ("Bern", "Lyon", "Oslo")]
    assert result.estimate.mean == pytest.approx(np.mean([site.metrics["roc_auc"].mean for site in large]), abs=0.03)
    assert result.estimate.low > 0.7


def test_a_site_that_never_reaches_the_horizon_counts_in_no_figure():
    table = cohort(300)[0].assign(centre=np.repeat(["Bern", "Lyon", "Oslo"], 100))
    is_cut_short = (table.centre == "Oslo") & (table.years > 2)
    table.loc[is_cut_short, ["years", "outcome"]] = 2, 0
    followed = make_study(table, **QUICK | OPTIONS | {"duration": "years", "horizon": 5, "positive": 1})
    assert followed.run(InlineEngine()).undefined_folds == 1
    weights = followed.held_out.truth.weights
    assert (weights[:100].sum(), weights[100:200].sum(), weights[200:].sum()) == pytest.approx((100, 100, 0))


def test_it_resumes_exactly():
    table = save(trial())
    study(table, "whole", **OPTIONS)
    stopped_study(table, **OPTIONS)
    swarmsift.resume("study")
    assert answer("study") == answer("whole")


def test_a_subject_who_is_tested_at_one_site_is_not_trained_on_at_another():
    table = trial()
    table.loc[[60, 61], "patient_id"] = table.patient_id[0]
    training, _ = rows_of(make_study(table, **QUICK | OPTIONS).problem.scopes[1].outer)
    assert training.tolist() == list(range(62, 180))


def test_sites_may_each_number_their_own_patients():
    table = trial().assign(patient_id=np.tile(np.arange(1, 61), 3))
    assert len(rows_of(make_study(table, **QUICK | OPTIONS).problem.scopes[1].outer)[0]) == 120
    with pytest.raises(InputError, match="by 'patient_id', are at other sites too"):
        result_of(table, **OPTIONS, groups="patient_id")


def test_what_cannot_work_is_refused_with_its_cause():
    table = trial()
    with pytest.raises(InputError, match="without 'Bern', 120 rows are left, with 0 of their rarest class"):
        result_of(table.assign(outcome=table.outcome.where(table.centre == "Bern", "well")), **OPTIONS)
    with pytest.raises(InputError, match="'centre' has 1"):
        result_of(table.assign(centre="Bern"), **OPTIONS)
    with pytest.raises(InputError, match="each decide the outer folds"):
        result_of(table, **OPTIONS, time="glucose")
    table.loc[3, "centre"] = None
    with pytest.raises(InputError, match=r"line 5: .* needs a site in every row"):
        result_of(save(table), **OPTIONS)
