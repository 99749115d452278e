"""Each model scores as its stock estimator does."""

import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS
from tests.support.problems import CHOSEN, scores, set_up
from tests.support.tables import clinic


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
