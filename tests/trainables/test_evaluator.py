from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from swarmsift.delivery.model import fit_model
from swarmsift.spaces import Candidate
from swarmsift.tables.dataset import Dataset, load_dataset
from swarmsift.tables.settings import TableSettings
from swarmsift.trainables import evaluator
from swarmsift.trainables.evaluator import Evaluator, Problem
from swarmsift.trainables.folds import HELD_OUT, make_scopes
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import MODELS
from swarmsift.trainables.preparation import make_preparer
from swarmsift.trainables.tasks import Purpose, Task
from tests.helpers import clinic, save

PARAMS = {"svm": {"C": 3.0, "gamma": 0.1}, "adaboost": {"n_estimators": 12, "learning_rate": 0.5}}
CHOSEN = ["glucose", "pressure", "smoker", "ward"]


def set_up(model="svm", table=None):
    dataset = load_dataset(save(clinic(240) if table is None else table), TableSettings(target="outcome"))
    scopes = make_scopes(dataset.labels, dataset.groups, inner=4, outer=3, seed=0)
    candidate = Candidate.of(dataset.features.columns.isin(CHOSEN), PARAMS[model])
    return dataset, Problem(dataset.features, dataset.labels, scopes, MODELS[model], "roc_auc"), candidate


@pytest.mark.parametrize("model", MODELS)
def test_a_score_equals_cross_val_score_on_a_table_with_gaps_and_categories(model):
    dataset, problem, candidate = set_up(model)
    table = dataset.features[CHOSEN]
    pipeline = make_pipeline(make_preparer(table), MODELS[model].estimator(candidate.params, len(table), seed=0))
    theirs = cross_val_score(pipeline, table, dataset.labels, cv=problem.scopes[1].inner_splits(), scoring="roc_auc")
    assert Evaluator(problem).evaluate(Task(Purpose.SCORE, 1, candidate)).detail == pytest.approx(theirs, abs=3e-3)


def test_the_estimate_measures_the_model_that_would_be_delivered():
    dataset, problem, candidate = set_up()
    judge = Evaluator(problem)
    train, test = problem.scopes[2].split(HELD_OUT)
    part = Dataset(dataset.schema, dataset.features.iloc[train], dataset.labels[train], dataset.groups[train])
    out_of_fold = np.array(judge.evaluate(Task(Purpose.CALIBRATE, 2, candidate)).detail)
    model = fit_model(part, CHOSEN, MODELS["svm"].estimator(candidate.params, 1, 0), out_of_fold, part.labels.mean())

    rows, positive = dataset.features.iloc[test], dataset.schema.positive
    probabilities = model.predict_proba(rows)[:, model.classes_ == positive]
    predicted = (model.predict(rows) == positive).astype(int)
    delivered = {name: metric(dataset.labels[test], probabilities, predicted) for name, metric in METRICS.items()}
    assert judge.evaluate(Task(Purpose.ASSESS, 2, candidate)).detail == pytest.approx(delivered, abs=2e-3)


def test_held_out_rows_cannot_touch_an_outer_searchs_scores():
    _, problem, candidate = set_up()
    before = Evaluator(problem).evaluate(Task(Purpose.SCORE, 1, candidate))
    _, held_out = problem.scopes[1].split(HELD_OUT)
    problem.features.loc[held_out, ["glucose", "pressure"]] = 1e6
    problem.features.loc[held_out, "ward"] = "other"
    labels = problem.labels.copy()
    labels[held_out] ^= 1
    problem = replace(problem, labels=labels)
    assert Evaluator(problem).evaluate(Task(Purpose.SCORE, 1, candidate)).detail == before.detail


def test_folds_are_prepared_once_even_when_they_exceed_the_memory_budget(monkeypatch):
    _, problem, candidate = set_up()
    calls, prepare = [], evaluator.prepare
    monkeypatch.setattr(evaluator, "prepare", lambda *arguments: calls.append(1) or prepare(*arguments))
    monkeypatch.setattr(evaluator, "PREPARED_FOLDS_BYTES", 1000)
    judge = Evaluator(problem)
    for _ in range(3):
        judge.evaluate(Task(Purpose.SCORE, 0, candidate))
    assert len(calls) == 4


@pytest.mark.parametrize("model", MODELS)
def test_a_class_or_a_column_missing_from_the_training_rows_is_no_obstacle(model):
    table = clinic(90)
    table.loc[0, "outcome"] = "unique"
    table.loc[2:, ["ward", "pressure"]] = np.nan
    table.loc[:1, "ward"] = ["east", "west"]
    _, problem, candidate = set_up(model, table)
    judge = Evaluator(problem)
    tasks = [Task(purpose, scope, candidate) for purpose in (Purpose.SCORE, Purpose.ASSESS) for scope in (1, 2, 3)]
    assert [judge.evaluate(task).error for task in tasks] == [None] * 6


def test_groups_stay_whole_in_inner_and_outer_folds():
    rng = np.random.default_rng(0)
    groups, labels = rng.integers(40, size=300), rng.integers(2, size=300)
    scopes = make_scopes(labels, groups, inner=5, outer=4, seed=1)
    assert all(len(set(scope.assignment[groups == group])) == 1 for scope in scopes for group in set(groups))
    assert (sum(scope.assignment == HELD_OUT for scope in scopes) == 1).all()
    assert (scopes[0].assignment == make_scopes(labels, groups, 5, 0, seed=1)[0].assignment).all()
