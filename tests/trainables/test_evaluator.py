from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from swarmsift.delivery.model import fit_model, load_model, save_model
from swarmsift.spaces import Candidate, Rule, SearchSpace
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from swarmsift.trainables import fold_store
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.folds import Splitter, rows_of
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS
from swarmsift.trainables.preparation import FoldMaker, Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import Purpose, Task
from tests.helpers import clinic, save

CHOSEN = ["glucose", "pressure", "smoker", "ward"]
FEW_TREES = {"n_estimators": 5, "max_iter": 5}
PREPARATIONS = [
    Preparation(),
    Preparation("mean", "min-max", "ordinal"),
    Preparation("mode", "none", impute_by={"pressure": "ward", "glucose": "noise 1"}),
]


def set_up(model=CLASSIFIERS["svm"], table=None, metric="roc_auc", **fields):
    dataset = load_dataset(save(clinic(240) if table is None else table), TableSettings(target="outcome"))
    features, target = dataset.features, Target.of(dataset.schema.task, dataset.labels)
    space = SearchSpace(features.columns, model.parameters(9, 9))
    params = space.params(space.typical_genes(4))
    if "Forest" in (name := type(model).__name__) or "Boost" in name:
        params |= {key: value for key, value in FEW_TREES.items() if key in model.settable()}
    scopes = Splitter(target, dataset.groups).scopes(folds=4, outer=3, seed=0)
    problem = Problem(features, target, scopes, space, model, METRICS[metric], **fields)
    return problem, Candidate.of(features.columns.isin(CHOSEN), params)


def theirs(problem, candidate, scoring):
    """scikit-learn's score of each fold, with the seed that the fold has here."""
    return [
        cross_val_score(
            make_pipeline(
                problem.preparation.transformer(problem.features, candidate.pick(problem.space.features)),
                problem.model.estimator(candidate.params, len(split[0]), problem.seed_of(1, 0, fold)),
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
    problem, candidate = set_up(CLASSIFIERS[model], metric=metric)
    # In float32 a tree may cut elsewhere, and a boosted SVM may call a row on its boundary otherwise.
    tolerance = {"random-forest": 0.04, "hist-gradient-boosting": 0.04, "boosted-svm": 0.01}.get(model, 3e-3)
    assert scores(problem, candidate) == pytest.approx(theirs(problem, candidate, metric), abs=tolerance)


@pytest.mark.parametrize("model", REGRESSORS)
def test_a_regression_score_equals_cross_val_score(model):
    table = clinic(240).assign(outcome=lambda rows: 1000 * rows.glucose + 9000 * rows["noise 1"])
    problem, candidate = set_up(REGRESSORS[model], table, metric="r2")
    assert scores(problem, candidate) == pytest.approx(theirs(problem, candidate, "r2"), abs=0.01)


@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_prepared_folds_are_what_the_delivered_transformer_gives(preparation):
    problem, _ = set_up()
    features, (train, test) = problem.features, problem.scopes[1].splits()[0]
    features.loc[test[0], "ward"] = "unseen"
    fold = FoldMaker(features, problem.target, preparation).prepare(train, test, seed=0)
    for number, name in enumerate(features):
        expected = preparation.transformer(features, [name]).fit(features.iloc[train]).transform(features.iloc[test])
        assert pytest.approx(expected, abs=1e-5) == fold.test[fold.column_feature == number].T


def test_a_grouped_mean_comes_from_training_rows_with_the_same_or_the_nearest_value():
    table = pd.DataFrame({"by": [1, 1, 5, 5, 1, 5, 4.5, 1], "value": [10, 20, 70, np.nan, np.nan, np.nan, np.nan, 999]})
    maker = FoldMaker(table, Classes.numbered(np.arange(8) % 2), Preparation(scaler="none", impute_by={"value": "by"}))
    fold = maker.prepare(np.arange(4), np.arange(4, 8), seed=0)
    assert fold.test[fold.column_feature == 1].tolist() == [[15, 70, 70, 999]]


@pytest.mark.parametrize(
    ("model", "preparation"),
    [(model, PREPARATIONS[0]) for model in CLASSIFIERS] + [("svm", preparation) for preparation in PREPARATIONS[1:]],
)
def test_the_estimate_measures_the_model_that_would_be_delivered(model, preparation, tmp_path):
    problem, candidate = set_up(CLASSIFIERS[model], preparation=preparation)
    judge = Evaluator(problem)
    out_of_fold = judge.evaluate(Task(Purpose.CALIBRATE, 2, candidate)).out_of_fold
    assessed = judge.evaluate(Task(Purpose.ASSESS, 2, candidate)).assessment
    calibration = Calibration.fit(out_of_fold, problem.target, problem.decision_rule)
    fitted = fit_model(replace(problem, scopes=problem.scopes[2:]), candidate, calibration, ["well", "ill"])
    save_model(fitted, tmp_path / "model", stock=True)
    delivered, rows = load_model(tmp_path / "model"), problem.features.iloc[rows_of(problem.scopes[2].outer)[1]]
    gaps = np.abs(delivered.predict_proba(rows)[:, delivered.classes_ == "ill"] - assessed.answers)
    assert gaps.mean() < {"random-forest": 0.15, "hist-gradient-boosting": 0.02}.get(model, 2e-3)  # Another seed.
    assert model == "random-forest" or ((delivered.predict(rows) == "ill") == assessed.predicted).mean() > 0.97


@pytest.mark.parametrize("rule", [None, Rule("top", 3), Rule("l1", 0.1), Rule("correlation")])
def test_held_out_rows_cannot_touch_an_outer_searchs_scores(rule):
    problem, candidate = set_up()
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
    calls, prepare = [], FoldMaker.prepare
    monkeypatch.setattr(FoldMaker, "prepare", lambda *arguments: calls.append(1) or prepare(*arguments))
    monkeypatch.setattr(fold_store, "PREPARED_FOLDS_BYTES", 1000)
    judge = Evaluator(problem)
    for _ in range(3):
        judge.evaluate(Task(Purpose.SCORE, 0, candidate))
    assert len(calls) == 4


@pytest.mark.parametrize("model", ["svm", "adaboost", "knn"])
def test_a_class_or_a_column_missing_from_the_training_rows_is_no_obstacle(model):
    table = clinic(90)
    table.loc[0, "outcome"] = "unique"
    table.loc[2:, ["ward", "pressure"]] = np.nan
    table.loc[:1, "ward"] = ["east", "west"]
    problem, candidate = set_up(CLASSIFIERS[model], table)
    judge = Evaluator(problem)
    tasks = [Task(purpose, scope, candidate) for purpose in (Purpose.SCORE, Purpose.ASSESS) for scope in (1, 2, 3)]
    assert [judge.evaluate(task).error for task in tasks] == [None] * 6
