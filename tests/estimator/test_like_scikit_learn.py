"""The arguments of scikit-learn's searches mean the same here."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, early_stopping, record_evaluation
from scipy import stats
from sklearn import config_context
from sklearn.datasets import make_classification, make_regression
from sklearn.exceptions import FitFailedWarning, UnsetMetadataPassedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor, RadiusNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from swarmsift import SiftSearchCV

X, Y = make_classification(90, 4, n_informative=2, n_redundant=0, class_sep=0.7, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(0, 9, 90).astype(float)
GROUPS = np.arange(90) // 3


def search(estimator, ranges=None, **options):
    return SiftSearchCV(estimator, ranges, **{"budget": 4, "cv": 3, "random_state": 0} | options)


def assert_same_as_grid_search(estimator, options, params, y=Y):
    """With all the columns as they are, a search has nothing of its own to add."""
    ours = search(estimator, min_features=4, budget=1, prepare=False, **options).fit(X, y, **params)
    theirs = GridSearchCV(estimator, {}, **{"cv": 3} | options).fit(X, y, **params)
    assert theirs.cv_results_.keys() <= ours.cv_results_.keys()
    for key, expected in theirs.cv_results_.items():
        if "_test_" in key or "_train_" in key:
            assert ours.cv_results_[key] == pytest.approx(expected), key
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert (ours.score(X, y), ours.multimetric_) == (theirs.score(X, y), theirs.multimetric_)


def two_scores(model, X, y):
    return {"right": model.score(X, y), "called": model.predict(X).mean()}


@pytest.mark.parametrize(
    ("estimator", "options", "params"),
    [
        (LogisticRegression(), {}, {"sample_weight": WEIGHTS}),
        (SVC(), {"scoring": "f1", "return_train_score": True}, {"sample_weight": WEIGHTS.tolist()}),
        (make_pipeline(StandardScaler(), SVC()), {"scoring": "roc_auc"}, {"svc__sample_weight": WEIGHTS}),
        (DecisionTreeClassifier(random_state=0), {}, {"check_input": True, "sample_weight": None}),
        (LogisticRegression(), {"scoring": ["f1", "neg_log_loss", "roc_auc"], "refit": "roc_auc"}, {}),
        (LogisticRegression(), {"scoring": two_scores, "refit": "called", "return_train_score": True}, {}),
        (LogisticRegression(), {"cv": GroupKFold(3)}, {"groups": GROUPS}),
        (RadiusNeighborsClassifier(outlier_label=-1), {}, {}),
        (RadiusNeighborsClassifier(outlier_label=9), {"scoring": "balanced_accuracy"}, {}),
    ],
)
def test_results_equal_those_of_a_grid_search(estimator, options, params):
    assert_same_as_grid_search(estimator, options, params)


def test_a_regressor_takes_a_target_of_true_and_false():
    fitted = search(Ridge(), min_features=4, budget=1, prepare=False).fit(X, Y == 1)
    assert fitted.best_score_ == pytest.approx(cross_val_score(Ridge(), X, Y == 1, cv=3).mean())


def test_a_survival_model_finds_the_column_that_bears_on_the_hazard():
    survival = pytest.importorskip("sksurv.linear_model")
    event_times, censoring_times = np.random.default_rng(0).exponential([np.exp(-2 * X[:, 2]), np.full(90, 2)])
    y = np.rec.fromarrays([event_times < censoring_times, np.minimum(event_times, censoring_times)], names="died,days")
    fitted = search(survival.CoxPHSurvivalAnalysis(), max_features=1, budget=1).fit(X, y)
    assert (fitted.get_support(indices=True).tolist(), fitted.n_features_) == ([2], 1)
    assert fitted.score(X, y) > 0.7


def test_listed_values_that_look_alike_stay_apart():
    tree, options = DecisionTreeClassifier(random_state=0), {"searcher": "random", "budget": 6, "min_features": 4}
    results = search(tree, {"max_features": [1, 1.0]}, prepare=False, **options).fit(X, Y).cv_results_
    assert {type(params["max_features"]) for params in results["params"]} == {int, float}
    for params, score in zip(results["params"], results["mean_test_score"], strict=True):
        assert score == pytest.approx(cross_val_score(tree.set_params(**params), X, Y, cv=3).mean())
    filled = make_pipeline(SimpleImputer(), tree)
    ranges = {"simpleimputer__fill_value": ["None"]}
    assert search(filled, ranges, budget=1).fit(X, Y).best_params_ == {"simpleimputer__fill_value": "None"}


def test_fits_on_threads_do_not_share_the_state_of_early_stopping():
    def scores(n_jobs):
        record = {}
        callbacks = [early_stopping(3, verbose=False), record_evaluation(record)]
        model = LGBMClassifier(learning_rate=0.3, min_child_samples=3, verbose=-1, n_jobs=1)
        fitted = search(model, scoring="neg_log_loss", searcher="random", budget=12, n_jobs=n_jobs)
        fitted.fit(X[:60], Y[:60], eval_X=X[60:], eval_y=Y[60:], callbacks=callbacks)
        assert record == fitted.best_estimator_.evals_result_
        return fitted.cv_results_["mean_test_score"].tolist()

    assert scores(n_jobs=4) == scores(n_jobs=1)


def test_several_outputs_work_too():
    assert_same_as_grid_search(KNeighborsClassifier(), {}, {}, np.column_stack([Y, X[:, 0] > 0]))
    table, outputs = make_regression(60, 6, n_informative=2, n_targets=2, random_state=0)
    fitted = search(Ridge(), max_features=2).fit(table, outputs)
    assert fitted.score(table, outputs) > 0.99


@pytest.mark.parametrize(("to_fit", "to_score"), [(True, True), (True, False), (False, True), ("other", True)])
def test_routed_weights_go_where_they_are_asked_for(to_fit, to_score):
    def by_site(truth, called, site):
        return float(np.mean((truth == called)[site % 2 == 0]))

    with config_context(enable_metadata_routing=True):
        scoring = {
            "f1": get_scorer("f1").set_score_request(sample_weight=to_score),
            "sites": make_scorer(by_site).set_score_request(site="groups"),
        }
        params = {"sample_weight": WEIGHTS, "groups": GROUPS} | ({"other": WEIGHTS[::-1]} if to_fit == "other" else {})
        estimator = LogisticRegression().set_fit_request(sample_weight=to_fit)
        assert_same_as_grid_search(estimator, {"scoring": scoring, "refit": "f1", "cv": GroupKFold(3)}, params)


def test_with_routing_on_weights_that_nobody_asked_for_are_refused():
    with config_context(enable_metadata_routing=True), pytest.raises(UnsetMetadataPassedError):
        search(SVC()).fit(X, Y, sample_weight=WEIGHTS)


def test_with_routing_on_it_works_inside_a_pipeline_in_cross_val_score():
    def scores(**params):
        scaler, model = StandardScaler(), LogisticRegression()
        if params:
            scaler.set_fit_request(sample_weight=False)
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        last = cross_val_score(make_pipeline(scaler, search(model)), X, Y, cv=2, params=params, error_score="raise")
        return [*last, *cross_val_score(make_pipeline(search(model), model), X, Y, cv=2, params=params)]

    expected = scores()
    with config_context(enable_metadata_routing=True):
        assert scores() == expected
        assert min(scores(sample_weight=WEIGHTS + 1)) > 0.6


@pytest.mark.parametrize("estimator", [SVC(), SVC(tol=1e-4), make_pipeline(StandardScaler(), SVC(gamma=0.3))])
def test_a_weight_of_two_is_the_row_given_twice(estimator):
    counts, rows = WEIGHTS.astype(int) % 3, np.arange(90)
    repeated, options = rows.repeat(counts), {"min_features": 4, "budget": 1}
    ranges = {"gamma": [0.3]} if isinstance(estimator, SVC) else {}
    weighted = search(estimator, ranges, cv=[(rows < 50, rows >= 50)], **options).fit(X, Y, sample_weight=counts)
    plain = search(estimator, ranges, cv=[(repeated < 50, repeated >= 50)], **options).fit(X[repeated], Y[repeated])
    assert weighted.best_score_ == pytest.approx(plain.best_score_)
    assert weighted.decision_function(X) == pytest.approx(plain.decision_function(X), abs=0.01)


def test_a_scorer_that_takes_no_weights_is_said_so():
    scorer = make_scorer(lambda truth, called: accuracy_score(truth, called))
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        assert_same_as_grid_search(LogisticRegression(), {"scoring": scorer}, {"sample_weight": WEIGHTS})


@pytest.mark.parametrize("cv", [3, np.int64(3)])
def test_any_whole_number_of_folds_keeps_groups_whole(cv):
    twins = np.random.default_rng(0).normal(size=(30, 4))[np.arange(90) % 30]
    fitted = search(KNeighborsClassifier(1), cv=cv, min_features=4, budget=np.int64(1))
    assert fitted.fit(twins, np.arange(90) % 2, groups=np.arange(90) % 30).best_score_ < 0.75


def test_each_dict_of_a_list_is_searched_with_its_own_parameters():
    ranges = [
        {"model": [SVC()], "model__gamma": stats.loguniform(0.1, 1)},
        {"model": [DecisionTreeClassifier()], "model__max_depth": range(1, 4), "scale": ["passthrough"]},
    ]
    fitted = search(Pipeline([("scale", StandardScaler()), ("model", SVC())]), ranges, budget=10).fit(X, Y)
    results = fitted.cv_results_
    assert {frozenset(params) for params in results["params"]} == set(map(frozenset, ranges))
    assert (results["param_model__gamma"].mask == ~results["param_model__max_depth"].mask).all()
    assert type(fitted.best_estimator_.named_steps["model"]) is type(fitted.best_params_["model"])
    assert len(pd.DataFrame(results)) == 10
    with pytest.warns(UserWarning, match="before it tried dict 2"):
        fitted.set_params(budget=1).fit(X, Y)


def test_a_budget_too_small_to_vary_a_parameter_is_said_so():
    ranges = {"C": stats.loguniform(0.1, 10), "tol": [0.001], "intercept_scaling": stats.expon()}
    with pytest.warns(UserWarning, match="tried a second value of C, a second value of intercept_scaling. Raise"):
        search(LogisticRegression(), ranges, n_iter=2).fit(X, Y)


def test_a_distribution_needs_only_rvs():
    class Coin:
        def rvs(self, random_state):
            return random_state.choice([0.5, 2.0])

    assert set(search(SVC(), {"C": Coin()}, searcher="random", budget=8).fit(X, Y).cv_results_["param_C"]) == {0.5, 2}


def test_several_metrics_leave_the_search_as_it_is_and_a_callable_may_choose():
    alone = search(SVC(), scoring="roc_auc").fit(X, Y).cv_results_
    scoring = {"auc": "roc_auc", "f1": "f1"}
    fitted = search(SVC(), scoring=scoring, refit=lambda results: results["n_features"].argmax()).fit(X, Y)
    assert fitted.cv_results_["mean_test_auc"].tolist() == alone["mean_test_score"].tolist()
    assert fitted.support_.all()
    assert not hasattr(fitted, "best_score_")
    expected = cross_val_score(make_pipeline(StandardScaler(), SVC()), X, Y, cv=3, scoring="f1").mean()
    assert fitted.cv_results_["mean_test_f1"][fitted.best_index_] == pytest.approx(expected)
    with pytest.raises(IndexError):
        fitted.set_params(refit=lambda results: 99).fit(X, Y)


def test_failed_candidates_are_reported_as_error_score_says():
    failing = search(KNeighborsClassifier(), {"n_neighbors": [3, 500]}, searcher="random", n_iter=6, error_score=-1)
    with pytest.warns(FitFailedWarning, match="of 6 candidates failed.*n_neighbors"):
        results = failing.fit(X, Y).cv_results_
    assert ((results["mean_test_score"] == -1) == (results["param_n_neighbors"] == 500)).all()
    with pytest.raises(ValueError, match=r"^Expected n_neighbors"):
        failing.set_params(error_score="raise").fit(X, Y)


def test_an_invalid_value_in_a_list_is_left_out_with_a_warning():
    outdated = search(DecisionTreeClassifier(), {"max_features": ["auto", "sqrt"]})
    with pytest.warns(FitFailedWarning, match="Got 'auto'"):
        assert set(outdated.fit(X, Y).cv_results_["param_max_features"]) == {"sqrt"}
    with pytest.raises(ValueError, match="Got 'auto'"):
        outdated.set_params(error_score="raise").fit(X, Y)


def test_a_message_names_the_parameter_and_no_option_of_the_command_line():
    with pytest.raises(ValueError, match="See min_features, max_features"):
        search(SVC(), min_features=9).fit(X, Y)


def test_a_split_that_a_scorer_leaves_undefined_for_any_candidate_is_said_so():
    def fickle(model, table, y):
        return np.nan if table.shape[1] == 1 and (y == Y[test]).all() else table.shape[1]

    _, test = next(StratifiedKFold(3).split(X, Y))
    with pytest.warns(UserWarning, match="1 other candidates leaves out splits"):
        search(LogisticRegression(), scoring=fickle).fit(X, Y)


def test_an_outlier_detector_scores_each_row():
    fitted = search(LocalOutlierFactor(novelty=True), scoring="accuracy", budget=1).fit(X, 2 * Y - 1)
    assert (fitted.score_samples(X) == fitted.best_estimator_.score_samples(X)).all()
    assert not hasattr(search(SVC()), "score_samples")


def test_a_callback_hears_of_each_candidate_and_the_refit():
    heard = []

    class Listener:
        def setup(self, estimator, context):
            heard.append("setup")

        def on_fit_task_begin(self, estimator, context, *, metadata):
            assert metadata["sample_weight"] is WEIGHTS

        def on_fit_task_end(self, estimator, context):
            heard.append(context.task_name)

        def teardown(self, estimator, context):
            heard.append("teardown")

    search(SVC(), n_jobs=2).set_callbacks(Listener()).fit(X, Y, sample_weight=WEIGHTS)
    assert heard == ["setup", *["candidate"] * 4, "search", "refit", "fit", "teardown"]


def test_a_notebook_shows_the_model_that_won():
    steps = search(Pipeline([("model", SVC())]), {"model": [LogisticRegression()]})
    assert "<div>SVC</div>" in steps._repr_html_()
    assert "<div>LogisticRegression</div>" in steps.fit(X, Y)._repr_html_()
    assert "SiftSearchCV" in SiftSearchCV()._repr_html_()


def test_the_best_estimator_shows_the_attributes_of_the_users_own():
    fitted = search(LogisticRegression(), {"C": [2]}).fit(X, Y)
    best = pickle.loads(pickle.dumps(fitted.best_estimator_))
    assert (best.C, best.coef_.shape, best.n_features_in_) == (2, (1, fitted.support_.sum()), 4)
    assert not any(hasattr(best, name) for name in ("transform", "sparsify", "nothing"))


def test_a_scorer_may_look_up_rows_by_the_index_of_y():
    y = pd.Series(Y, index=np.arange(90)[::-1])
    scorer = make_scorer(lambda truth, called: np.average(truth == called, weights=WEIGHTS[truth.index]))
    assert_same_as_grid_search(LogisticRegression(), {"scoring": scorer}, {}, y)


AUTOLOGGED = """
import mlflow, sklearn.datasets, sklearn.linear_model, sklearn.model_selection, swarmsift
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.sklearn.autolog(log_models=False, log_datasets=False)
X, y = sklearn.datasets.load_diabetes(return_X_y=True)
search = swarmsift.SiftSearchCV(sklearn.linear_model.Ridge(), budget=2, cv=2, n_jobs=2)
search.fit(X, y).score(X, y)
sklearn.model_selection.cross_val_score(search, X, y, cv=2)
sklearn.linear_model.Lasso().fit(X, y)
print(*mlflow.search_runs()["tags.estimator_name"])
"""


def test_autologging_makes_no_run_of_the_fits_and_is_on_again_afterwards():
    assert subprocess.check_output([sys.executable, "-c", AUTOLOGGED], text=True).splitlines()[-1] == "Lasso"
