import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import swarmsift
from swarmsift import InputError
from swarmsift.trainables.families import auto_families, describe_families
from swarmsift.trainables.models import models_for
from swarmsift.trainables.target import Classes, Quantity
from tests.support.pages import Page
from tests.support.studies import answer, result_of, stopped_study, study
from tests.support.tables import clinic, save


def two_populations(rows=240):
    """Most rows follow `common`. The few that follow `rare` hold most of the weight."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 4)).round(2), columns=["common", "rare", "noise 1", "noise 2"])
    is_heavy = np.arange(rows) % 4 == 0
    signal = np.where(is_heavy, table.rare, table.common) + rng.normal(size=rows) / 3
    return table.assign(outcome=(signal > 0).astype(int), w=np.where(is_heavy, 40, 1))


@pytest.mark.parametrize("model", ["logistic", "svm", "lightgbm", "adaboost"])
def test_the_weights_decide_which_column_is_chosen(model):
    table, options = two_populations(), {"model": model, "max_features": 1, "outer": 0, "budget": 20}
    assert result_of(table, drop="w", **options).features == ["common"]
    assert result_of(table, weights="W", **options).features == ["rare"]


def test_the_unit_of_the_weights_changes_nothing_and_a_weight_of_0_leaves_its_row_out():
    table = two_populations()
    other = pd.concat([table.assign(w=table.w * 1024), table.head(30).assign(w=0, outcome=1)], ignore_index=True)
    assert result_of(other, weights="w", model="logistic") == result_of(table, weights="w", model="logistic")


def test_a_weighted_study_resumes_exactly_and_its_figures_are_weighted(cli):
    table = save(two_populations())
    result = study(table, "whole", weights="w")
    stopped_study(table, weights="w")
    swarmsift.resume("study")
    assert answer("study") == answer("whole")

    tested = pd.read_csv("whole/out_of_fold.csv")
    by_fold = [roc_auc_score(f.actual, f.probability_1, sample_weight=f.weight) for _, f in tested.groupby("fold")]
    assert result.estimate.folds == pytest.approx(by_fold)
    sensitivity = recall_score(tested.actual, tested.prediction, sample_weight=tested.weight)
    assert result.metrics["sensitivity"].mean == pytest.approx(sensitivity)
    assert result.weighting.effective_rows == pytest.approx(2580**2 / 96180)
    assert "as good as 69 rows" in cli("show", "whole").stdout
    assert "weighted by the column w" in Page(result.folder.joinpath("report.html").read_text()).text

    new = two_populations(400).tail(160)
    risks = swarmsift.predict("whole", new.drop(columns="w")).probability_1
    auc = swarmsift.evaluate("whole", new).metrics["roc_auc"].mean
    assert auc == pytest.approx(roc_auc_score(new.outcome, risks, sample_weight=new.w))


def test_the_mean_risk_is_that_of_the_weighted_rows():
    table = clinic(400)
    table["w"] = np.where(table.outcome == "well", 9, 1)
    study(table, weights="w", model="logistic", outer=0, positive="ill")
    risks = swarmsift.predict("study", table).probability_ill
    assert np.average(risks, weights=table.w) == pytest.approx(
        np.average(table.outcome == "ill", weights=table.w), abs=0.015
    )


@pytest.mark.parametrize("cell", ["-1", "", "NA", "heavy", "inf"])
def test_a_weight_that_is_negative_or_missing_is_refused_with_its_line(cell):
    table = clinic().assign(w="1.5")
    table.loc[7, "w"] = cell
    with pytest.raises(InputError, match=r"line 9: column 'w'"):
        result_of(save(table), weights="w")


@pytest.mark.parametrize("model", ["knn", "lda", "logistic,knn", KNeighborsClassifier()])
def test_a_model_that_takes_no_weights_is_refused(model):
    with pytest.raises(InputError, match=r"--weights .* cannot be fitted with any"):
        result_of(two_populations(), weights="w", model=model)


@pytest.mark.parametrize("target", [Classes.numbered(np.arange(2)), Quantity(np.zeros(2))])
def test_auto_holds_only_models_that_take_weights(target):
    families = describe_families(auto_families(target), target).values()
    assert all(models_for(target)[name].takes_weights for family in families for name in family.members)


def test_a_scorer_that_takes_no_weights_is_refused():
    with pytest.raises(InputError, match="sample_weight"):
        result_of(two_populations(), weights="w", metric=lambda model, X, y: model.score(X, y), model="logistic")
