"""Regression, many classes, the papers' studies, and estimators or scorers that users bring."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.tree import DecisionTreeClassifier

import swarmsift
from swarmsift import InputError
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.workflow.checks import slow_search_warning
from swarmsift.workflow.creation import check_inputs, read_table
from tests.support import ROOT
from tests.support.processes import finish, start
from tests.support.studies import answer, candidates, query, result_of, stopped_study, study
from tests.support.tables import clinic, save, shared

RUNNING = {"engine": "inline", "tracking_uri": "none", "out": "study"}


class Centroids(ClassifierMixin, BaseEstimator):
    def __init__(self, weigh=None, shift=0.0):
        self.weigh, self.shift = weigh, shift

    def fit(self, X, y):
        self.classes_, self.direction_ = np.unique(y), X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
        return self

    def decision_function(self, X):
        return X @ (self.weigh or np.positive)(self.direction_) + self.shift

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


@pytest.mark.parametrize("model", ["svm", "ridge"])
def test_regression_from_the_table_to_predictions(cli, model):
    def priced(table):
        return table.assign(outcome=1000 * table.glucose + 30_000 * (table.smoker == "yes") + 3000 * table["noise 1"])

    result = study(save(priced(clinic(200))), model=model, metric="rmse")
    assert (result.task, result.metric, result.threshold) == ("regression", "neg_root_mean_squared_error", None)
    assert result.estimate.mean == -result.metrics["rmse"].mean
    assert result.metrics["r2"].mean > 0.9
    new = priced(clinic(50, seed=1))
    assert swarmsift.predict("study", new).prediction.corr(new.outcome) > 0.95
    assert swarmsift.evaluate("study", new).metrics["r2"].low > 0.8
    assert "RMSE" in cli("show", "study").stdout


def test_a_house_price_and_a_grade_are_quantities():
    houses = result_of(shared("AmesHousing.csv"), target="SalePrice", model="ridge", budget=4, min_features=10)
    assert houses.left_out.keys() == {"Order", "PID"}
    assert houses.estimate.mean > 0.7
    assert "G2" in result_of(shared("student-mat.csv"), target="G3").features


def test_thirteen_classes_of_which_some_are_rarer_than_the_folds():
    result = study(shared("arrhythmia.data"), target=280, budget=2, folds=5, outer=2, max_features=30)
    assert len(result.classes) == 13
    assert min(result.estimate.mean, result.baseline.mean) > 0.75  # Chance is 0.5.
    assert result.metrics["accuracy"].mean > max(result.classes.values()) / result.rows + 0.08
    assert swarmsift.predict("study", shared("arrhythmia.data")).shape == (452, 14)


def test_with_time_each_row_is_predicted_from_earlier_ones():
    table = clinic(200)
    table["seen"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(90, size=200), "D")
    study(save(table), time="seen", outer=3)
    dates = pd.read_csv("study/out_of_fold.csv").merge(table, on="patient_id").groupby("fold").seen
    assert table.seen.min() < dates.min()[1]
    assert (dates.max().to_numpy()[:-1] < dates.min().to_numpy()[1:]).all()


@pytest.mark.parametrize(
    ("example", "file"),
    [
        ("pso-svm-kidney", "kidney_disease.csv"),
        ("l1-adaboost-hepatitis", "hepatitis.data"),
        ("ga-adaboost-diabetes", "diabetes.csv"),
        ("goa-svm-breast-cancer", None),
    ],
)
def test_each_published_method_runs_from_its_file(example, file):
    result = swarmsift.run(
        ROOT / f"examples/{example}.toml", table=file and shared(file), budget=40, outer=2, **RUNNING
    )
    assert result.search_score > 0.7
    assert not result.failed_candidates


def test_the_diabetes_protocol_gives_the_papers_rows_and_its_correlation_subset():
    options = {"table": shared("diabetes.csv"), "searcher": "correlation", "budget": 1, "outer": 2}
    result = swarmsift.run(ROOT / "examples/ga-adaboost-diabetes.toml", **options, **RUNNING)
    assert result.features == ["Age", "BMI", "Glucose"]
    calibrating = json.loads(query("study", "SELECT detail FROM outcomes WHERE purpose = 'calibrate'")[0][0])
    assert (len(calibrating["rows"]), len(pd.read_csv("study/out_of_fold.csv"))) == (639, 768)


def test_a_zero_is_a_gap_in_new_rows_too_and_a_grouping_column_is_needed(table):
    result = study(table, zero_gaps="pressure", impute_by="pressure=ward", keep="pressure", max_features=1)
    assert (result.features, result.inputs) == (["pressure"], ["pressure", "ward"])
    new = pd.DataFrame({"pressure": [0, np.nan, np.nan, 80], "ward": ["east", "east", "west", "west"]})
    zero, gap, elsewhere, _ = swarmsift.predict("study", new).probability_ill
    assert zero == gap != elsewhere


def test_class_weights_can_be_searched(table):
    study(
        table,
        model="svm",
        calibrate="winner",
        searcher="random",
        class_weight="search",
        metric="sensitivity",
        params={"C": 0.1},
        min_features=9,
    )
    scores = candidates().groupby(candidates().class_weight.notna()).score.mean()
    assert scores[True] > scores[False] + 0.2


def test_a_stock_estimator_is_data_and_resumes_from_the_command_line(cli, table):
    options = {"model": "DecisionTreeClassifier", "metric": "f1_macro", "params": {"max_depth": [2, None]}}
    study(table, "unbroken", **options)
    stopped_study(table, **options)
    assert cli("resume", "study").code == 0
    assert answer("study") == answer("unbroken")
    assert candidates().max_depth.isna().any()


def test_python_objects_are_never_stored_and_are_given_again_to_resume(cli, table):
    def own():
        params = {"weigh": [None, np.sign], "shift": stats.norm()}
        return {"model": Centroids(), "metric": make_scorer(fbeta_score, beta=2), "params": params}

    assert study(table, "unbroken", budget=4, **own()).estimate.mean > 0.6
    stopped_study(table, after=2, budget=4, **own())
    assert "needs the Python object Centroids()" in cli("resume", "study").stderr
    with pytest.raises(InputError, match="Python object"):
        swarmsift.resume("study", **own() | {"model": Centroids(shift=1)})
    swarmsift.resume("study", **own())
    assert answer("study") == answer("unbroken")
    refused = cli("predict", "study", table)
    assert (refused.code, "--trust" in refused.stderr) == (2, True)
    assert cli("predict", "study", table, "--trust").code == 0


@pytest.mark.parametrize("line", ['model = "planted.Model"', 'metric = "planted.score"', 'model = "python:planted"'])
def test_a_study_file_cannot_name_code(cli, table, line, monkeypatch):
    Path("planted.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(".")
    Path("theirs.toml").write_text(f'data = "table.csv"\ntarget = "outcome"\n{line}')
    assert cli("run", "theirs.toml").code == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(("own", "params"), [([1] * 9, {}), (None, {"monotonic_cst": [(1,) * 9]})])
def test_a_study_refuses_a_setting_that_would_land_on_other_columns(table, own, params):
    with pytest.raises(InputError, match="monotonic_cst speaks of single columns"):
        result_of(table, model=DecisionTreeClassifier(monotonic_cst=own), params=params)


def test_a_search_that_will_take_hours_is_announced():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 3)), columns=["a", "b", "c"])
    settings = Settings.of({"data": "frame", "target": "y", "model": "svm", "race": False})
    dataset = read_table(settings, rows.assign(y=rows.a + rows.b > rows.c))
    slow = check_inputs(settings, dataset, PythonObjects())
    assert "--model lightgbm" in slow_search_warning(slow.problem, slow.settings)
    quick = check_inputs(settings.changed(model="logistic"), dataset, PythonObjects())
    assert slow_search_warning(quick.problem, quick.settings) is None


def test_inside_the_callers_ray_and_mlflow_run_with_their_own_estimator(table):
    expected = result_of(table, model=DecisionTreeClassifier(), params={"max_depth": stats.randint(1, 5)})
    Path("caller.py").write_text(CALLER)
    stdout, _ = finish(start(program=["caller.py"], env={"PYTHONPATH": str(ROOT)}))
    assert float(stdout.splitlines()[-1]) == expected.estimate.mean


CALLER = """
import logging, os, signal, sys
import mlflow, ray, scipy.stats, sklearn.tree, swarmsift
from swarmsift.engines.ray_session import ray_session
from swarmsift.settings import RunSettings
from tests.support.studies import result_of, QUICK

class Own(sklearn.tree.DecisionTreeClassifier):
    pass

def state():
    loggers = [logging.root, *map(logging.getLogger, ["ray", "mlflow"])]
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]
    return dict(os.environ), handlers, [(one.level, list(one.handlers)) for one in loggers], sys.excepthook

mlflow.set_tracking_uri("sqlite:///theirs.db")
with ray_session(RunSettings(workers=1)), mlflow.start_run() as theirs:
    run, before = swarmsift.run, state()
    options = QUICK | {"engine": "tune", "pack": "auto", "tracking_uri": "sqlite:///ours.db"}
    result = run("table.csv", model=Own(), params={"max_depth": scipy.stats.randint(1, 5)}, **options)
    assert state() == before, [(a, b) for a, b in zip(before, state()) if a != b]
    assert ray.get(ray.remote(lambda: 1).remote()) == 1
    assert (mlflow.active_run().info.run_id, mlflow.get_tracking_uri()) == (theirs.info.run_id, "sqlite:///theirs.db")
print(result.estimate.mean)
"""


def test_another_function_of_the_same_name_cannot_join_a_study(table):
    study(table, model="lda", metric=lambda model, X, y: model.score(X, y), budget=4, outer=0)
    with pytest.raises(InputError, match="same estimator and scorer"):
        swarmsift.resume("study", budget=8, metric=lambda model, X, y: 100 - model.score(X, y))


def test_options_override_the_weights_and_the_holdout_of_a_study_file(table):
    study(table, "first", model="svm", class_weight="balanced", holdout=0.3, folds=None, budget=2, outer=0)
    assert "class_weight" not in swarmsift.run("first/study.toml", class_weight="none", folds=3, out="study").params
    assert "holdout" not in Path("study/study.toml").read_text()
