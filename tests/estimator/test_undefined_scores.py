"""Splits that have no score of their own are pooled or left out, and the search says so."""

import numpy as np
import pytest
from scipy.stats import randint
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from swarmsift import SiftSearchCV

X, Y = make_classification(24, 3, n_informative=2, n_redundant=0, random_state=0)
SITES = np.where((Y == 0) & (np.cumsum(Y == 0) <= 4), 3, np.arange(24) % 3)  # The last has one class.
SPLITS = {"rows": (LeaveOneOut(), None), "sites": (LeaveOneGroupOut(), SITES)}


def best_score(estimator, scoring, split, X=X, y=Y):
    cv, groups = SPLITS[split]
    search = SiftSearchCV(estimator, scoring=scoring, cv=cv, keep=[0, 1, 2], budget=1, random_state=0)
    return search.fit(X, y, groups).best_score_


def pooled(estimator, method, split, X=X, y=Y):
    cv, groups = SPLITS[split]
    return cross_val_predict(make_pipeline(StandardScaler(), estimator), X, y, cv=cv, groups=groups, method=method)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(
    ("estimator", "scoring", "function", "method"),
    [
        (SVC(), "roc_auc", metrics.roc_auc_score, "decision_function"),
        (SVC(), "f1", metrics.f1_score, "predict"),
        (LogisticRegression(), "average_precision", metrics.average_precision_score, "decision_function"),
        (LogisticRegression(), "balanced_accuracy", metrics.balanced_accuracy_score, "predict"),
        (LogisticRegression(), "recall", metrics.recall_score, "predict"),
        (
            LogisticRegression(),
            "precision_macro",
            lambda *both: metrics.precision_score(*both, average="macro"),
            "predict",
        ),
        (LogisticRegression(), "matthews_corrcoef", metrics.matthews_corrcoef, "predict"),
        (LogisticRegression(), "neg_log_loss", lambda *both: -metrics.log_loss(*both), "predict_proba"),
    ],
)
def test_splits_of_one_class_are_pooled(estimator, scoring, function, method, split):
    with pytest.warns(UserWarning, match="undefined in .* all the splits' test rows together"):
        found = best_score(estimator, scoring, split)
    assert found == pytest.approx(function(Y, pooled(estimator, method, split)), abs=1e-3)


@pytest.mark.parametrize("scoring", [None, "explained_variance"])
def test_a_share_of_the_variance_is_pooled_over_single_rows(scoring):
    X, y = make_regression(24, 3, noise=10, random_state=0)
    with pytest.warns(UserWarning, match="undefined in 24 of 24"):
        found = best_score(Ridge(), scoring, "rows", X, y)
    function = metrics.explained_variance_score if scoring else metrics.r2_score
    assert found == pytest.approx(function(y, pooled(Ridge(), "predict", "rows", X, y)), abs=1e-4)


@pytest.mark.filterwarnings("error:The score is undefined")
@pytest.mark.parametrize("scoring", ["accuracy", metrics.make_scorer(lambda y, called: float((y == called).sum()))])
def test_a_score_that_one_class_has_stays_the_mean_over_the_splits(scoring):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(model, X, Y, groups=SITES, cv=LeaveOneGroupOut(), scoring=scoring).mean()
    assert best_score(LogisticRegression(), scoring, "sites") == pytest.approx(expected)


def test_a_split_that_calls_no_row_positive_is_pooled():
    X, y = make_classification(60, 3, n_informative=2, n_redundant=0, weights=[0.8], class_sep=0.5, random_state=1)
    with pytest.warns(UserWarning, match="undefined in [1-5] of 6"):
        search = SiftSearchCV(LogisticRegression(), scoring="precision", cv=6, keep=[0, 1, 2], budget=1).fit(X, y)
    called = cross_val_predict(make_pipeline(StandardScaler(), LogisticRegression()), X, y, cv=6)
    assert search.best_score_ == pytest.approx(metrics.precision_score(y, called))


def own_auc(model, X, y):
    return metrics.roc_auc_score(y, model.decision_function(X))


@pytest.mark.filterwarnings("ignore:Only one class")
def test_a_function_of_the_model_leaves_such_splits_out_or_says_why_it_cannot():
    model = make_pipeline(StandardScaler(), LogisticRegression())
    by_site = cross_val_score(model, X, Y, groups=SITES, cv=LeaveOneGroupOut(), scoring=own_auc)
    with pytest.warns(UserWarning, match="undefined in 1 of 4 splits, so it leaves those out"):
        assert best_score(LogisticRegression(), own_auc, "sites") == pytest.approx(np.nanmean(by_site))
    with pytest.raises(ValueError, match="undefined on these folds"):
        best_score(LogisticRegression(), own_auc, "rows")


@pytest.mark.parametrize("seed", range(5))
def test_a_search_moves_away_from_more_components_than_there_are_columns(seed):
    X, y = make_regression(80, 12, n_informative=4, noise=5, random_state=seed)
    search = SiftSearchCV(PLSRegression(), {"n_components": randint(1, 31)}, budget=90, random_state=seed).fit(X, y)
    assert search.best_params_["n_components"] <= search.support_.sum()
    assert search.best_score_ > 0.9
