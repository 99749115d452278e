import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import load_model, save_model
from swarmsift.spaces import Candidate, Rule
from swarmsift.trainables import fold_store
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.folds import rows_of
from swarmsift.trainables.models import CLASSIFIERS
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Purpose, Task
from tests.support.problems import AS_SUITS, scores, set_up
from tests.support.tables import clinic

PREPARATIONS = [
    Preparation(),
    Preparation("mean", "min-max", "ordinal"),
    Preparation("mode", "none", impute_by={"pressure": "ward", "glucose": "noise 1"}),
]


def delivered_model(problem, candidate, folder):
    """Fitted on the second outer fold's training rows, saved and loaded; and that fold's test rows and assessment."""
    evaluator, calibration = Evaluator(problem), None
    if isinstance(problem.target, Classes):
        out_of_fold = evaluator.evaluate(Task(Purpose.CALIBRATE, 2, candidate)).out_of_fold
        calibration = Calibration.fit(out_of_fold, problem.target, problem.decision_rule)
    labels = np.array(["well", "ill", "dead"][: max(problem.target.score_columns, 2)])
    fitted = fit_model(replace(problem, scopes=problem.scopes[2:]), candidate, calibration, labels)
    save_model(fitted, folder / "model", stock=True)
    rows = problem.features.iloc[rows_of(problem.scopes[2].outer)[1]]
    return load_model(folder / "model"), rows, evaluator.evaluate(Task(Purpose.ASSESS, 2, candidate)).assessment


@pytest.mark.parametrize(
    ("model", "preparation"),
    [(model, AS_SUITS) for model in [*CLASSIFIERS, "average"]] + [("svm", preparation) for preparation in PREPARATIONS],
)
def test_the_estimate_measures_the_model_that_would_be_delivered(model, preparation, tmp_path, monkeypatch):
    monkeypatch.setattr(Problem, "seed_of", lambda *_: 7)  # Else the delivered trees draw other rows.
    delivered, rows, assessed = delivered_model(*set_up(model, preparation=preparation), tmp_path)
    gaps = np.abs(delivered.predict_proba(rows)[:, delivered.classes_ == "ill"] - assessed.answers)
    assert gaps.mean() < {"random-forest": 0.15, "hist-gradient-boosting": 0.02}.get(model, 2e-3)
    assert model == "random-forest" or ((delivered.predict(rows) == "ill") == assessed.predicted).mean() > 0.97


@pytest.mark.parametrize("model", ["lightgbm", "average"])
@pytest.mark.parametrize("target", ["three classes", "a quantity"])
def test_so_it_does_with_other_targets_informative_gaps_and_many_categories(model, target, tmp_path, monkeypatch):
    monkeypatch.setattr(Problem, "seed_of", lambda *_: 7)
    table, rng = clinic(400), np.random.default_rng(0)
    table["ward"] = [f"ward {number}" for number in rng.integers(60, size=400)]
    risk = table.glucose + 20 * table.pressure.isna() + 10 * rng.normal(size=400)
    table["outcome"] = risk if target == "a quantity" else pd.qcut(risk, 3, labels=["a", "b", "c"])
    metric = "r2" if target == "a quantity" else "roc_auc"
    problem, candidate = set_up(model, table, metric, preparation=AS_SUITS, calibrates_each=True)
    delivered, rows, assessed = delivered_model(problem, candidate, tmp_path)
    if target == "a quantity":
        assert np.abs(delivered.predict(rows) - assessed.predicted).mean() < 2e-3 * risk.std()
    else:
        assert np.abs(delivered.predict_proba(rows)[:, ::-1] - assessed.answers).mean() < 2e-3


@pytest.mark.parametrize(("factor", "shift"), [(1e60, 0), (1e-60, 0), (1, 1.7e12)])
def test_lightgbm_is_scored_and_delivered_alike_whatever_a_columns_unit(factor, shift, tmp_path, monkeypatch):
    monkeypatch.setattr(Problem, "seed_of", lambda *_: 7)
    problem, candidate = set_up("lightgbm", preparation=AS_SUITS)
    problem.features["glucose"] = problem.features.glucose * factor + shift
    delivered, rows, assessed = delivered_model(problem, candidate, tmp_path)
    assert assessed.metrics["roc_auc"] > 0.8
    assert np.abs(delivered.predict_proba(rows)[:, delivered.classes_ == "ill"] - assessed.answers).mean() < 2e-3


def test_an_average_and_a_shorter_run_reuse_the_fits_before_them(monkeypatch):
    problem, average = set_up("average", preparation=AS_SUITS)
    trees = {name: value for name, value in average.params.items() if name.startswith("lightgbm.")}
    shorter = Candidate.of(average.mask(9), trees | {"model": "lightgbm", "lightgbm.n_estimators": 30})
    alone = scores(problem, shorter)
    evaluator = Evaluator(problem)
    evaluator.evaluate(Task(Purpose.SCORE, 1, average))
    monkeypatch.setattr(type(CLASSIFIERS["lightgbm"]), "decide_staged", None)
    assert evaluator.evaluate(Task(Purpose.SCORE, 1, shorter)).fold_scores == alone


def test_a_candidate_is_scored_at_the_threshold_that_it_would_be_delivered_with():
    table = clinic(600)
    table["outcome"] = np.where(table.glucose + 25 * table["noise 1"] > 150, "ill", "well")
    at_own_boundary, delivered = (
        np.mean(scores(*set_up("logistic", table, "balanced_accuracy", calibrates_each=each))) for each in (False, True)
    )
    assert at_own_boundary < 0.6 < 0.7 < delivered


@pytest.mark.parametrize("rule", [None, Rule("top", 3), Rule("l1", 0.1), Rule("correlation")])
def test_held_out_rows_cannot_touch_an_outer_searchs_scores(rule):
    problem, candidate = set_up("average", preparation=AS_SUITS)
    task = Task(Purpose.SCORE, 1, Candidate.by_rule(rule, candidate.params, 1) if rule else candidate)
    before = Evaluator(problem).evaluate(task)
    _, held_out = rows_of(problem.scopes[1].outer)
    problem.features.loc[held_out, ["glucose", "pressure"]] = 1e6
    problem.features.loc[held_out, "ward"] = "other"
    labels = problem.target.labels.copy()
    labels[held_out] ^= 1
    after = Evaluator(replace(problem, target=Classes.numbered(labels))).evaluate(task)
    assert before.error is None
    assert (after.fold_scores, after.bits) == (before.fold_scores, before.bits)


def test_folds_are_prepared_once_even_when_they_exceed_the_memory_budget(monkeypatch):
    problem, candidate = set_up()
    calls, prepare = [], fold_store.prepare_fold
    monkeypatch.setattr(fold_store, "prepare_fold", lambda *arguments: calls.append(1) or prepare(*arguments))
    monkeypatch.setattr(fold_store, "PREPARED_FOLDS_BYTES", 1000)
    judge = Evaluator(problem)
    for _ in range(3):
        judge.evaluate(Task(Purpose.SCORE, 0, candidate))
    assert len(calls) == 4


@pytest.mark.parametrize("model", ["svm", "adaboost", "knn", "average"])
def test_a_class_or_a_column_missing_from_the_training_rows_is_no_obstacle(model):
    table = clinic(90)
    table.loc[0, "outcome"] = "unique"
    table.loc[2:, ["ward", "pressure"]] = np.nan
    table.loc[:1, "ward"] = ["east", "west"]
    problem, candidate = set_up(model, table, preparation=AS_SUITS, calibrates_each=True)
    judge = Evaluator(problem)
    tasks = [Task(purpose, scope, candidate) for purpose in (Purpose.SCORE, Purpose.ASSESS) for scope in (1, 2, 3)]
    assert [judge.evaluate(task).error for task in tasks] == [None] * 6


def test_threads_fit_side_by_side(monkeypatch):
    problem, candidate = set_up("svm")
    model, evaluator, both = problem.models["svm"], Evaluator(problem), threading.Barrier(2, timeout=60)

    def decide_together(fold, *_):
        both.wait()
        return fold.test[:1].T

    monkeypatch.setattr(type(model), "decide", staticmethod(decide_together))
    with ThreadPoolExecutor(2) as pool:
        outcomes = pool.map(evaluator.evaluate, [Task(Purpose.SCORE, scope, candidate) for scope in (0, 1)])
    assert [outcome.error for outcome in outcomes] == [None, None]
