"""From --model and the params to the families that are searched."""

from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression

from swarmsift import InputError
from swarmsift.settings.objects import PythonObjects
from swarmsift.spaces import Choice
from swarmsift.trainables import families
from swarmsift.workflow.creation import check_inputs, gather_settings, read_table
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import result_of
from tests.support.tables import clinic, save


def space_of(data=None, **options):
    return make_study(clinic() if data is None else data, **{"target": "outcome", "outer": 0} | options).problem.space


def ends(parameter):
    return parameter.low, parameter.high


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["logistic", "svm", "lightgbm", "average"]),
        ({"target": "glucose"}, ["ridge", "svm", "lightgbm", "average"]),
        ({"model": "SVM, Naive_Bayes,svm"}, ["svm", "naive-bayes"]),
        ({"model": ["adaboost", "ExtraTreesClassifier"]}, ["adaboost", "ExtraTreesClassifier"]),
        ({"model": "auto,knn"}, ["logistic", "svm", "lightgbm", "average", "knn"]),
        ({"model": "svm"}, []),
        ({"model": LogisticRegression(C=2, tol=0.1)}, []),
        ({"metric": lambda estimator, X, y: estimator.score(X, y)}, ["logistic", "svm", "lightgbm"]),
        ({"metric": "brier"}, ["logistic", "svm", "lightgbm", "average"]),
        ({"metric": "brier", "calibrate": "winner"}, ["logistic", "lightgbm"]),
    ],
)
def test_the_families_are_those_named_that_the_metric_can_judge(options, expected):
    assert list(space_of(**options).families) == expected


def test_the_order_in_which_families_are_named_changes_nothing():
    one, other = (result_of(clinic(), model=model, outer=0) for model in ("svm,lda,logistic", "lda,logistic,svm"))
    assert one == other


def test_an_average_is_of_the_members_named_beside_it_or_else_of_all():
    assert space_of(model="svm,logistic,average").families["average"].members == ("logistic", "svm")
    assert space_of(model="average").families["average"].members == ("logistic", "svm", "lightgbm")


def test_auto_leaves_the_svm_out_of_a_long_table(monkeypatch):
    monkeypatch.setattr(families, "MAX_SVM_ROWS", 100)
    assert space_of().families["average"].members == ("logistic", "lightgbm")


@pytest.mark.parametrize(
    ("options", "budget", "has_average"),
    [
        ({}, 100, False),
        ({"budget": 150}, 150, False),
        ({"searcher": "pso"}, 300, False),
        ({"model": "auto,average"}, 300, True),
        ({"metric": lambda estimator, X, y: estimator.score(X, y)}, 100, False),
    ],
)
def test_many_classes_get_no_average_and_a_smaller_budget_and_the_study_says_so(options, budget, has_average):
    objects = PythonObjects()
    table = clinic(400).assign(outcome=[f"kind {row % 40}" for row in range(400)])
    settings, frame = gather_settings(table, {"target": "outcome", "outer": 0} | options, objects)
    inputs = check_inputs(settings, read_table(settings, frame), objects)
    said = " ".join(note.text for note in inputs.dataset.schema.notes)
    assert inputs.settings.budget == budget
    assert ("--budget 100" in said) == (budget == 100)
    assert set(inputs.problem.space.families) - {"average"} == {"logistic", "svm", "lightgbm"}
    assert ("average" in inputs.problem.space.families) == has_average
    assert ("leaves out the average" in said) != has_average


@pytest.mark.parametrize("params", [{"svm": {"C": 3}}, {"gamma": 0.1}])
def test_a_range_for_an_svm_that_auto_left_out_is_refused_with_the_way_to_keep_it(params, monkeypatch):
    monkeypatch.setattr(families, "MAX_SVM_ROWS", 100)
    with pytest.raises(InputError, match=r"auto leaves out .* --model auto,svm"):
        space_of(params=params)
    assert "svm" in space_of(params=params, model="auto,svm").families
    assert space_of(params={"gamma": 0.1}, model="auto,boosted-svm").parameters["boosted-svm.gamma"] == Choice((0.1,))


def test_a_range_goes_to_every_family_that_has_it_unless_one_has_its_own():
    params = {
        "C": loguniform(1, 10),
        "gamma": 0.1,
        "logistic": {"C": {"low": 2, "high": 3}},
        "lightgbm.num_leaves": [4],
    }
    parameters = space_of(params=params).parameters
    assert (ends(parameters["svm.C"]), ends(parameters["logistic.C"])) == ((1, 10), (2, 3))
    assert (parameters["svm.gamma"], parameters["lightgbm.num_leaves"]) == (Choice((0.1,)), Choice((4,)))


def test_a_study_file_gives_each_family_its_ranges_and_they_outlast_a_narrower_model():
    text = (
        f'data = "{save(clinic())}"\n[params.svm]\nC = [7]\n[params.lightgbm]\nnum_leaves = {{ low = 3, high = 4 }}\n'
    )
    Path("study.toml").write_text(text)
    parameters = space_of("study.toml").parameters
    assert (parameters["svm.C"], ends(parameters["lightgbm.num_leaves"])) == (Choice((7,)), (3, 4))
    assert space_of("study.toml", model="svm").parameters["C"] == Choice((7,))


def test_ranges_in_a_file_that_names_no_model_go_to_whichever_model_has_them():
    Path("study.toml").write_text(f'data = "{save(clinic())}"\n[params]\nC = [7]\ngamma = [0.5]\n')
    assert space_of("study.toml", model="svm").parameters["gamma"] == Choice((0.5,))
    assert space_of("study.toml", model="logistic").parameters == {"C": Choice((7,))}
    assert set(space_of("study.toml", model="adaboost").parameters) == {"n_estimators", "learning_rate"}


def test_gamma_follows_the_size_unless_its_ends_are_given_or_the_size_is_unknown():
    def highest_gammas(**options):
        space = space_of(model="svm", **options)
        return [space.params(space.typical_genes(size) * 0 + 1, size)["gamma"] for size in (1, 8)]

    assert highest_gammas() == [8, 1]
    assert highest_gammas(params={"gamma": {"low": 1, "high": 2, "per_feature": True}}) == [2, 0.25]
    assert highest_gammas(params={"gamma": {"low": 1, "high": 2}}) == [2, 2]
    assert highest_gammas(searcher="l1") == [1, 1]


def test_only_the_svm_gets_balanced_classes_unasked():
    def weighted(**options):
        return [name for name in space_of(**options).parameters if name.endswith("class_weight")]

    assert (weighted(), weighted(class_weight="none"), len(weighted(class_weight="balanced"))) == (
        ["svm.class_weight"],
        [],
        3,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "svm,logistc"}, "'logistc' is not known. Did you mean 'logistic'"),
        ({"model": "atuo"}, "Did you mean 'auto'"),
        ({"model": " , "}, "names no model"),
        ({"model": "svm,ridge"}, "'ridge' cannot predict classes"),
        ({"params": {"num_leafs": 3}}, "has a parameter 'num_leafs'. Did you mean 'num_leaves'"),
        ({"params": {"svm": {"gama": 3}}}, "svm model has no parameter 'gama'. Did you mean 'gamma'"),
        ({"params": {"svn": {"C": 3}}}, "Did you mean 'svm'"),
        ({"model": "svm,logistic", "params": {"lightgbm": {"num_leaves": 3}}}, "'lightgbm' is not among the models"),
        ({"params": {"num_leaves": 1}}, "Bad value for 'params.num_leaves'"),
        ({"params": {"n_estimators": 0}}, "Bad value for 'params.n_estimators'"),
        ({"params": {"learning_rate": "fast"}}, "Bad value for 'params.learning_rate'"),
        ({"model": "svm,knn", "class_weight": "balanced"}, "knn does not"),
        ({"target": "glucose", "params": {"class_weight": "balanced"}}, "class_weight needs classes"),
        ({"model": "average", "metric": lambda estimator, X, y: 1.0}, "needs one estimator"),
    ],
)
def test_what_cannot_work_is_refused_with_the_nearest_name(options, message, capfd):
    with pytest.raises(InputError, match=message):
        space_of(**options)
    assert capfd.readouterr() == ("", "")


def test_a_column_may_have_the_name_of_the_family_parameter():
    assert "model" in space_of(pd.concat([clinic(), clinic().ward.rename("model")], axis=1)).features
