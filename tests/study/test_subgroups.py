"""Results by subgroup and by site, and what they must not give away."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score, roc_auc_score

from swarmsift.engines.inline import InlineEngine
from swarmsift.study.bands import in_bands
from swarmsift.study.subgrouping import FEWEST_HIDDEN_ROWS, FEWEST_ROWS, HIDDEN, cut_into_subgroups, singles_out_rows
from swarmsift.study.subgroups import describe_group
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import QUICK
from tests.support.tables import clinic

TINY = QUICK | {"model": "logistic", "budget": 5}


def finished(table, **options):
    study = make_study(table, **TINY | options)
    return study.run(InlineEngine()), study.held_out


def by_name(breakdown):
    return {group.name: group for group in breakdown.groups}


def cut(**sizes):
    values = np.repeat(np.array(list(sizes), object), list(sizes.values()))
    return cut_into_subgroups(values, np.arange(len(values)))


def test_each_subgroup_has_the_figures_of_its_own_held_out_rows_whether_or_not_it_is_a_feature():
    table = clinic(400).assign(weight=np.resize([1, 2, 4], 400))
    result, held_out = finished(table, by="ward,glucose", drop="ward", positive="ill", weights="weight")
    wards, glucose = result.subgroups
    assert list(by_name(wards)) == ["east", "north", "west", "(missing)"]
    assert by_name(glucose)["100 to under 110"].rows == table.glucose.between(100, 110, "left").sum()
    rows, east = (table.ward == "east").to_numpy(), by_name(wards)["east"]
    is_ill, risks, weights = table.outcome[rows] == "ill", held_out.answers[rows, 0], table.weight[rows]
    assert (east.rows, east.positives) == (rows.sum(), is_ill.sum())
    folds = [held_out.folds[rows] == fold for fold in (1, 2)]
    scores = [roc_auc_score(is_ill[fold], risks[fold], sample_weight=weights[fold]) for fold in folds]
    pairs = [weights[fold & is_ill].sum() * weights[fold & ~is_ill].sum() / weights[fold].sum() for fold in folds]
    assert east.metrics["roc_auc"].mean == pytest.approx(np.average(scores, weights=pairs))
    assert east.metrics["sensitivity"].mean == pytest.approx(
        np.average(held_out.predicted[rows], None, weights * is_ill)
    )
    assert east.calibration.expected == pytest.approx(np.average(risks, weights=weights))
    assert wards.overall.calibration == result.calibration


def test_a_quantity_and_many_classes_have_their_own_figures():
    table = clinic(200).dropna().reset_index(drop=True)
    result, held_out = finished(table, target="glucose", model="ridge", by="smoker")
    rows, smokers = (table.smoker == "yes").to_numpy(), by_name(result.subgroups[0])["yes"]
    assert smokers.metrics["r2"].mean == pytest.approx(r2_score(table.glucose[rows], held_out.predicted[rows]))
    assert result.decision_curve is None
    result, _ = finished(table, target="ward", by="smoker")
    assert set(result.calibration.by_class) == {"east", "north", "west"}
    assert set(result.subgroups[0].groups[0].metrics) == {"roc_auc", "accuracy", "balanced_accuracy", "brier"}


def test_the_sites_scores_make_the_estimate_and_one_of_one_class_shows_what_is_defined():
    table = clinic(240).assign(site=np.resize(["B", "A", "C"], 240))
    table.loc[table.outcome[table.outcome == "well"].index[:30], "site"] = "D"
    result, _ = finished(table, sites="site", positive="ill")
    *mixed, healthy = result.sites.groups
    assert (healthy.positives, healthy.calibration.observed.mean, healthy.calibration.slope) == (0, 0, None)
    assert "specificity" in healthy.metrics
    assert not {"roc_auc", "sensitivity"} & set(healthy.metrics)
    scores, spread = [site.metrics["roc_auc"].mean for site in mixed], result.sites.spread["roc_auc"]
    assert (spread.groups, spread.lowest, spread.sd) == (3, min(scores), pytest.approx(np.std(scores, ddof=1)))
    assert result.estimate.mean == pytest.approx(np.average(scores, weights=[site.rows for site in mixed]))


def test_groups_are_said_to_differ_where_the_model_fails_in_one():
    table = clinic(600).assign(clinic=np.resize(["a", "b", "c"], 600))
    is_b = table.clinic == "b"
    table.loc[is_b, "outcome"] = np.random.default_rng(0).permutation(table.outcome[is_b])
    clinics, noise = finished(table, by="clinic,noise 1")[0].subgroups
    assert clinics.spread["roc_auc"].p_value < 0.001 < noise.spread["roc_auc"].p_value


def test_a_subgroup_learns_its_own_censoring_and_one_that_never_reaches_the_horizon_has_no_figures():
    durations = np.concatenate([np.repeat([1, 2, 3, 9], 10), np.repeat([1, 2], 20), np.full(100, 9)])
    events = np.concatenate([np.repeat([True, False, True, False], 10), np.arange(40) < 20, np.zeros(100, bool)])
    everyone = TestedRows(FollowUp.until(5, durations, events), np.full((180, 1), 0.4), np.zeros(180, int))
    own, brief = (describe_group("", everyone.take(rows), "roc_auc") for rows in (slice(40), slice(40, 80)))
    assert own.calibration.observed.mean == pytest.approx(1 - 3 / 4 * 1 / 2)
    assert (brief.withheld, brief.calibration, brief.metrics) == ("followed too briefly", None, {})


def test_small_groups_get_no_figures_and_rare_ones_no_name():
    parts = cut(common=80, usual=40, small=12, Zzyzx=2)
    assert (parts.names, parts.too_small, parts.host) == (["common", "usual"], ["small", "(other values)"], None)
    assert cut(common=80, small=12, little=15).names == ["common", "(the rest together)"]
    assert cut(common=80, usual=40, Zzyzx=2).host == 0
    one_patient = np.append(np.arange(50), np.full(30, 50))
    parts = cut_into_subgroups(np.repeat(np.array(["common", "Zzyzx"], object), [50, 30]), one_patient)
    assert (parts.names, parts.too_small, parts.host) == (["common"], ["(other values)"], 0)


@given(st.lists(st.integers(1, 45), min_size=1, max_size=7))
def test_subtracting_the_shown_groups_from_all_rows_never_leaves_a_few(sizes):
    parts = cut(**{f"group {number}": size for number, size in enumerate(sizes)})
    hidden = (parts.of_row == HIDDEN).sum()
    assert hidden == 0 or hidden >= FEWEST_HIDDEN_ROWS or not parts.names
    assert all((parts.of_row == place).sum() >= FEWEST_ROWS for place in range(len(parts.names)))


def test_a_column_whose_groups_differ_from_an_earlier_ones_by_a_row_is_withheld():
    table = clinic(200)
    table["smoked"] = table.smoker.where(table.index != table.smoker.eq("no").idxmax(), "yes")
    smoker, smoked, ward = finished(table, by="smoker,smoked,ward")[0].subgroups
    assert smoker.groups and ward.groups
    assert smoked.groups == []
    nested = [cut_into_subgroups((np.arange(200) // size).astype(float), np.arange(200)) for size in (100, 25)]
    assert not singles_out_rows(nested, np.arange(200))


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (np.arange(41, 80).repeat(5), ["under 50", "50 to 59", "60 to 69", "70 or more"]),
        (np.linspace(7.3137, 7.4819, 100), ["under 7.4", "7.4 or more"]),
        (np.append(np.zeros(170), np.arange(1, 31)), ["0", "1 or more"]),
        (np.append(np.zeros(190), np.arange(1, 11)), ["any value"]),
    ],
)
def test_bands_have_round_edges_and_open_ends(values, names):
    bands, found = in_bands(values.astype(float), False, FEWEST_ROWS)
    assert found == names
    assert np.bincount(bands).min() >= FEWEST_ROWS


def test_dates_are_cut_at_the_turn_of_a_year():
    table = clinic(100).assign(seen=pd.date_range("2019-01-03", periods=100, freq="7D").astype(str))
    assert list(by_name(finished(table, by="seen")[0].subgroups[0])) == ["before 2020-01-01", "2020-01-01 or later"]
