from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import load_model, save_model
from swarmsift.spaces import Candidate, Rule, SearchSpace, qualified
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from swarmsift.trainables import fold_store
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.families import auto_families, describe_families
from swarmsift.trainables.folds import Splitter, rows_of
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS, models_for
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import Purpose, Task
from tests.support.tables import clinic

CHOSEN = ["glucose", "pressure", "smoker", "ward"]
FEW_TREES = {"n_estimators": 5, "max_iter": 5}
AS_SUITS = Preparation(scaler="auto", encoding="auto", gaps="auto")
PREPARATIONS = [
    Preparation(),
    Preparation("mean", "min-max", "ordinal"),
    Preparation("mode", "none", impute_by={"pressure": "ward", "glucose": "noise 1"}),
]


def set_up(model="svm", table=None, metric="roc_auc", **fields):
    """With "average", all the families of `auto` are in the space."""
    dataset = load_dataset(clinic(240) if table is None else table, TableSettings(target="outcome"))
    features, target = dataset.features, Target.of(dataset.schema.task, dataset.labels)
    if model == "average":
        families = describe_families(auto_families(target), target)
        models = {name: models_for(target)[name] for name in families["average"].members}
        ranges = {qualified(name, key): span for name in models for key, span in models[name].parameters(9, 9).items()}
        space = SearchSpace(features.columns, ranges, families=families)
    else:
        models = {model: models_for(target)[model]}
        space = SearchSpace(features.columns, models[model].parameters(9, 9))
    params = space.typical_params(4)[-1]
    if "forest" in model or "boost" in model:
        params |= {key: value for key, value in FEW_TREES.items() if key in models[model].settable()}
    scopes = Splitter(target, dataset.groups).scopes(folds=4, outer=3, seed=0)
    problem = Problem(features, target, scopes, space, models, METRICS[metric], **fields)
    return problem, Candidate.of(features.columns.isin(CHOSEN), params)


def theirs(problem, candidate, scoring):
    """scikit-learn's score of each fold, with the seed that the fold has here."""
    (model,) = problem.models.values()
    return [
        cross_val_score(
            make_pipeline(
                problem.preparation.transformer(problem.features, problem.target, CHOSEN),
                model.estimator(candidate.params, len(split[0]), problem.seed_of(1, 0, fold)),
            ),
            problem.features,
            problem.target.labels,
            cv=[split],
            scoring=scoring,
        )[0]
        for fold, split in enumerate(problem.scopes[1].splits())
    ]


def scores(problem, candidate):
    outcome = Evaluator(problem).evaluate(Task(Purpose.SCORE, 1, candidate))
    assert outcome.error is None
    return outcome.fold_scores


@pytest.mark.parametrize("metric", ["roc_auc", "balanced_accuracy"])
@pytest.mark.parametrize("model", CLASSIFIERS)
def test_a_score_equals_cross_val_score_on_a_table_with_gaps_and_categories(model, metric):
    problem, candidate = set_up(model, metric=metric)
    # In float32 a tree may cut elsewhere, and a boosted SVM may call a row on its boundary otherwise.
    tolerance = {"random-forest": 0.04, "hist-gradient-boosting": 0.04, "boosted-svm": 0.01}.get(model, 3e-3)
    assert scores(problem, candidate) == pytest.approx(theirs(problem, candidate, metric), abs=tolerance)


@pytest.mark.parametrize("model", REGRESSORS)
def test_a_regression_score_equals_cross_val_score(model):
    table = clinic(240).assign(outcome=lambda rows: 1000 * rows.glucose + 9000 * rows["noise 1"])
    problem, candidate = set_up(model, table, metric="r2")
    assert scores(problem, candidate) == pytest.approx(theirs(problem, candidate, "r2"), abs=0.01)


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
        assert delivered.predict(rows) == pytest.approx(assessed.predicted, abs=0.02 * risk.std())
    else:
        assert np.abs(delivered.predict_proba(rows)[:, ::-1] - assessed.answers).mean() < 2e-3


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
