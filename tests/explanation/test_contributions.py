import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from swarmsift.explanation import contributions
from swarmsift.explanation.contributions import Recipe, measure_contributions
from swarmsift.study.result import Result, Stability
from swarmsift.trainables.families import Member
from swarmsift.trainables.models import models_for
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.preparation import AUTO, Preparation
from swarmsift.trainables.target import Classes, Quantity

RNG = np.random.default_rng


def measure(table, target, model=None, groups=None, times=None, most_columns=100, **result):
    name, rows = model or target.linear_family, np.arange(len(table))
    member = Member("", models_for(target)[name] if isinstance(name, str) else name, {})
    preparation = Preparation(scaler=AUTO, encoding=AUTO, gaps=AUTO)
    recipe = Recipe(table, list(table), target, [member], preparation, rows, rows if groups is None else groups, times)
    stated = {"metric": target.default_metric, "seed": 0, "features": list(table)} | result
    return measure_contributions(recipe, Result.model_construct(**stated), most_columns)


def losses(*arguments, **options):
    return {one.column: one.loss for one in measure(*arguments, **options).columns}


def normal(rows, names):
    return pd.DataFrame(RNG(0).normal(size=(rows, len(names))), columns=list(names))


def test_a_linear_signal_loses_twice_its_share_of_the_variance():
    table = normal(2000, "abc")
    found = losses(table, Quantity((2 * table.a + table.b).to_numpy() + RNG(1).normal(size=2000)))
    assert list(found) == ["a", "b", "c"]
    assert [loss.mean for loss in found.values()] == pytest.approx([8 / 6, 2 / 6, 0], abs=0.07)
    assert found["b"].low > 0


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("model", ["svm", "lightgbm", "naive-bayes"])
def test_a_category_and_a_column_that_speaks_only_by_its_gaps_are_found(model, n_classes):
    labels, table = np.arange(240) % n_classes, normal(240, ["gappy", "noise"])
    table.loc[(labels == 0) & (RNG(1).random(240) < 0.7), "gappy"] = np.nan
    table["kind"] = pd.Series(np.where((labels == 1) & (RNG(2).random(240) < 0.7), "x", "y"), dtype=object)
    found = losses(table, Classes.numbered(labels), model)
    assert min(found["gappy"].low, found["kind"].low) > 0
    assert abs(found["noise"].mean) < 0.03


def test_a_column_that_only_recognises_subjects_contributes_nothing():
    subjects = np.arange(60).repeat(5)
    table = (normal(60, "a").iloc[subjects] + RNG(1).normal(size=(300, 1)) / 1e4).reset_index(drop=True)
    arguments = table, Classes.numbered(subjects % 2), CustomModel(KNeighborsClassifier(1), {})
    assert losses(*arguments)["a"].low > 0.3
    assert losses(*arguments, groups=subjects)["a"].low < 0


def test_in_time_order_the_model_never_learns_from_later_rows():
    table, times = normal(600, "a"), np.arange(600.0)
    target = Quantity(table.a.to_numpy() * (times >= 500) + RNG(1).normal(size=600) / 10)
    assert losses(table, target)["a"].mean > 0.1
    assert losses(table, target, times=times)["a"].mean == pytest.approx(0, abs=0.03)


def test_heavy_rows_decide_what_contributes():
    table, is_early = normal(600, "ab"), np.arange(600) < 300
    labels = np.where(is_early, table.a, table.b)
    assert list(losses(table, Quantity(labels, weights=np.where(is_early, 1.0, 20.0)))) == ["b", "a"]
    found = losses(table, Quantity(labels, weights=np.where(is_early, 1.0, 0.0)))
    assert [found["a"].mean, found["b"].mean] == pytest.approx([2, 0], abs=0.15)


def test_an_interval_reaches_zero_unless_the_outer_searches_chose_the_column_or_a_stand_in():
    table = normal(300, "abc")
    stability = Stability(frequency={}, index=None, stand_ins={"b": {"twin": 0.9}, "c": {"a": 0.9}})
    outer = [["a", "b", "c"], ["a", "twin"], ["a", "b"]]
    found = measure(table, Quantity(table.sum(axis=1).to_numpy()), stability=stability, outer_features=outer).columns
    assert {one.column: (one.outer_choices, one.loss.low > 0) for one in found} == {
        "a": (3, True),
        "b": (3, True),
        "c": (1, False),
    }


@pytest.mark.parametrize(
    ("own", "used"), [("average_precision",) * 2, ("specificity", "roc_auc"), ("python:f", "roc_auc")]
)
def test_the_studys_metric_is_used_if_it_ranks_rows(own, used):
    table = normal(60, "a")
    assert measure(table, Classes.numbered((table.a > 0).to_numpy(int)), metric=own).metric == used


def test_a_long_table_is_sampled_without_losing_its_rare_class(monkeypatch):
    monkeypatch.setattr(contributions, "QUICK_MODELS_ROWS", 200)
    table = normal(20_000, "ab")
    found = measure(table, Classes.numbered((table.a.rank() <= 25).to_numpy(int)))
    assert (found.sampled_rows, found.folds, found.columns[0].column) == (200, 5, "a")
    assert found.columns[0].loss.mean == pytest.approx(0.5, abs=0.15)


def test_of_too_many_columns_the_most_correlated_get_the_figures_that_they_would_get_among_all():
    table = normal(200, "abcdef")
    target = Quantity((table.e - table.b).to_numpy())
    everything = losses(table, target)
    some = losses(table, target, most_columns=2)
    assert {name: loss.mean for name, loss in some.items()} == pytest.approx(
        {name: everything[name].mean for name in "be"}
    )


def test_few_rows_get_fewer_folds_or_no_figures():
    assert measure(normal(12, "a"), Classes.numbered(np.array([1] * 3 + [0] * 9))).folds == 3
    assert measure(normal(12, "a"), Classes.numbered(np.array([1] + [0] * 11))) is None
