"""With no estimator, the search is a study's."""

import pickle

import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from swarmsift import SiftSearchCV
from tests.support.studies import result_of
from tests.support.tables import clinic

TABLE = clinic(120)
X, Y = TABLE[["ward", "smoker", "pressure", "noise 1", "glucose"]], TABLE.outcome == "ill"


@pytest.mark.filterwarnings("ignore:The search ended", "error:X has feature names")
def test_it_chooses_as_a_study_does_whatever_the_order_of_the_columns():
    study = result_of(X.assign(outcome=Y), model="auto", budget=12, outer=0, folds=5)
    fitted = SiftSearchCV(budget=12, random_state=0).fit(X, Y)
    assert (fitted.best_score_, fitted.best_params_["model"]) == (study.search_score, study.model)
    assert sorted(fitted.get_feature_names_out()) == study.features
    probabilities = fitted.predict_proba(X)[:, 1]
    assert (fitted.predict(X) == (probabilities >= study.threshold)).all()
    assert fitted.score(X, Y) > 0.85
    with config_context(transform_output="pandas", enable_metadata_routing=True):
        assert (fitted.best_estimator_.predict_proba(X)[:, 1] == probabilities).all()
        backwards = X.iloc[:, ::-1]
        assert (clone(fitted).fit(backwards, Y).predict_proba(backwards)[:, 1] == probabilities).all()


@pytest.mark.parametrize("cv", [2, [(np.arange(60), np.arange(60, 120))]])
def test_the_best_estimator_learns_anew_when_it_is_fitted_again(cv):
    fitted = SiftSearchCV("logistic", budget=2, cv=cv, keep=["glucose"], max_features=2, random_state=0).fit(X, Y)
    best = pickle.loads(pickle.dumps(fitted.best_estimator_))
    assert cross_val_score(best, X, ~Y, cv=2, scoring="roc_auc").min() > 0.7
    assert best.fit(X[:80], ~Y[:80]).score(X, ~Y) > 0.7
    assert sorted(best.pipeline_[0].get_feature_names_out()) == sorted(fitted.get_feature_names_out())


def test_the_target_shows_the_task():
    search = SiftSearchCV("ridge", budget=3, cv=2).fit(X, 3 * X.glucose)
    assert is_regressor(search)
    assert search.score(X, 3 * X.glucose) > 0.95
    assert not hasattr(search, "predict_proba")
    assert is_classifier(SiftSearchCV())
    assert is_regressor(SiftSearchCV(scoring="neg_mean_squared_error"))
    wards = X.ward.fillna("east")
    search = SiftSearchCV("logistic", budget=3, cv=2).fit(X, wards)
    assert (list(search.classes_), search.score(X, wards) > 0.95) == (["east", "north", "west"], True)


def test_scorers_see_the_users_labels_and_judge_the_delivered_rule():
    def scores(y, scorer):
        search = SiftSearchCV("svm", scoring={"f1": scorer, "loss": "neg_log_loss"}, refit="f1", budget=2, cv=2)
        results = search.set_params(random_state=0).fit(X, y).cv_results_
        return results["mean_test_f1"], results["mean_test_loss"]

    words, numbers = np.where(Y, "sick", "fine"), np.where(Y, 1, 0)
    np.testing.assert_allclose(scores(words, make_scorer(f1_score, pos_label="sick")), scores(numbers, "f1"))
    np.testing.assert_allclose(scores(numbers + 1, "f1"), scores(numbers, make_scorer(f1_score, pos_label=0)))


def test_weights_and_groups_reach_it_with_routing_on():
    weights, search = np.where(Y, 9, 1), SiftSearchCV("logistic", budget=2, cv=2, random_state=0)
    plain = search.fit(X, Y).predict_proba(X)[:, 1].mean()
    assert search.fit(X, Y, sample_weight=weights).predict_proba(X)[:, 1].mean() > plain + 0.1
    with config_context(enable_metadata_routing=True):
        params = {"sample_weight": weights, "groups": np.arange(120) // 2}
        assert cross_val_score(make_pipeline(FunctionTransformer(), search), X, Y, cv=2, params=params).min() > 0.7
    with pytest.raises(TypeError, match="no use for"):
        search.fit(X, Y, eval_set=[])
