import pickle
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import clone, config_context
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine, make_circles
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GroupKFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from swarmsift import SiftSearchCV
from tests.support.tables import clinic

TABLE = clinic(150)
X, Y = TABLE.drop(columns=["patient_id", "outcome"]), TABLE.outcome
RANGES = {"C": stats.loguniform(0.1, 30), "gamma": [0.03, 0.3]}


def search(estimator=None, ranges=RANGES, **options):
    return SiftSearchCV(
        SVC() if estimator is None else estimator, ranges, **{"budget": 30, "random_state": 0} | options
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [SVC(), Ridge()])
def test_it_passes_scikit_learns_own_checks(estimator):
    results = check_estimator(search(estimator, {}, budget=4, cv=2, min_features=1), on_fail=None, on_skip=None)
    assert {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"} == {}


def test_it_takes_a_raw_frame_and_is_a_search_and_a_selector():
    fitted = search(scoring="roc_auc").fit(X, Y)
    chosen = list(fitted.get_feature_names_out())
    assert "glucose" in chosen
    assert chosen == list(X.columns[fitted.support_])
    assert fitted.transform(X).equals(X[chosen])
    assert set(fitted.predict(X)) == set(fitted.classes_) == {"ill", "well"}
    assert (fitted.best_estimator_.predict(X) == fitted.predict(X)).all()
    assert fitted.score(X, Y) > 0.85
    assert not hasattr(fitted, "predict_proba")
    rows = pd.DataFrame(fitted.cv_results_).sort_values("rank_test_score")
    assert len(rows) == 30
    assert (rows.params.iloc[0], rows.mean_test_score.iloc[0]) == (fitted.best_params_, fitted.best_score_)
    assert (pickle.loads(pickle.dumps(fitted)).decision_function(X) == fitted.decision_function(X)).all()
    assert not list(Path().iterdir())


def test_the_seed_decides_whatever_the_threads_dtypes_or_column_order():
    def scores(fitted):
        return fitted.cv_results_["mean_test_score"].tolist(), set(fitted.get_feature_names_out())

    first = search().fit(X, Y)
    typed = X.iloc[:, ::-1].astype({"ward": "category", "pressure": "Int64", "smoker": object})
    with config_context(transform_output="pandas"):
        assert scores(clone(first).set_params(n_jobs=2).fit(typed, Y)) == scores(first)
    assert scores(search(random_state=np.random.RandomState(1)).fit(X, Y)) != scores(first)


@pytest.mark.parametrize(
    ("estimator", "ranges", "scoring", "cv"),
    [
        (SVC(), RANGES, None, 3),
        (SVC(C=0.01, class_weight="balanced"), {}, "f1_macro", ShuffleSplit(2, random_state=0)),
        (SVC(kernel="poly"), {"degree": stats.randint(1, 4)}, "balanced_accuracy", 3),
        (SVC(), {"class_weight": [None, {"b": 0.01}]}, make_scorer(f1_score, average="micro"), 3),
        (AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), random_state=0), {"n_estimators": [3]}, None, 2),
        (LogisticRegression(), {"C": stats.expon()}, "neg_log_loss", 3),
        (LogisticRegression(), {"C": stats.uniform(0, 4)}, None, 2),
        (SVC(), {"C": [np.inf]}, None, 2),
        (make_pipeline(LogisticRegression()), {"logisticregression__C": [1]}, lambda m, X, y: m.score(X, y) ** 2, 3),
    ],
)
def test_scores_equal_cross_val_score_for_any_estimator_scoring_and_cv(estimator, ranges, scoring, cv):
    table, numbers = load_wine(return_X_y=True)
    labels = np.array(["c", "a", "b"])[numbers]
    results = search(estimator, ranges, searcher="random", budget=4, min_features=4, scoring=scoring, cv=cv)
    for row in pd.DataFrame(results.fit(table, labels).cv_results_).itertuples():
        model = make_pipeline(StandardScaler(), clone(estimator).set_params(**row.params))
        expected = cross_val_score(model, table[:, row.support], labels, cv=cv, scoring=scoring).mean()
        assert row.mean_test_score == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize(
    ("estimator", "ranges", "compiled"),
    [
        (SVC(C=3, gamma="auto"), {}, True),
        (SVC(), {"C": [1], "class_weight": [None, "balanced"]}, False),
        (SVC(kernel="linear"), {}, False),
        (SVC(tol=0.5), {}, False),
        (SVC(), {"kernel": ["rbf"]}, False),
        (SVC(class_weight={0: 2}), {}, False),
        (AdaBoostClassifier(n_estimators=3), {}, True),
        (AdaBoostClassifier(LogisticRegression(), n_estimators=2), {}, False),
    ],
)
def test_a_kernel_stands_in_only_for_settings_that_it_reproduces(estimator, ranges, compiled, monkeypatch):
    fits, fit = [], type(estimator).fit
    monkeypatch.setattr(type(estimator), "fit", lambda *given, **named: fits.append(1) or fit(*given, **named))
    search(estimator, ranges, budget=2, cv=2, refit=False, scoring="f1").fit(*load_breast_cancer(return_X_y=True))
    assert (not fits) == compiled


def test_a_generator_of_grouped_splits_gives_the_same_as_a_list_and_groups_are_never_ignored():
    groups = np.arange(150) // 3
    from_list = search(cv=list(GroupKFold(3).split(X, Y, groups))).fit(X, Y)
    for other in (search(cv=GroupKFold(3).split(X, Y, groups)).fit(X, Y), search(cv=GroupKFold(3)).fit(X, Y, groups)):
        assert other.cv_results_["mean_test_score"].tolist() == from_list.cv_results_["mean_test_score"].tolist()
    rng = np.random.default_rng(0)
    twins, labels = rng.normal(size=(50, 8))[groups], (groups % 2)
    for cv in (None, 3):
        assert search(cv=cv, ranges={"gamma": [5]}, min_features=8).fit(twins, labels, groups=groups).best_score_ < 0.75


@pytest.mark.parametrize("cv", [LeaveOneOut(), TimeSeriesSplit(3)])
def test_unusual_splitters_work(cv):
    assert search(cv=cv, budget=3).fit(X[:40], Y[:40]).n_splits_ == cv.get_n_splits(X[:40])


def test_it_nests_in_a_pipeline_and_in_cross_val_score():
    table, target = load_diabetes(return_X_y=True, as_frame=True)
    selector = search(Ridge(), {"alpha": [1]}, max_features=3, keep=["sex"], budget=10)
    assert cross_val_score(make_pipeline(selector, Ridge(0.01)), table, target, cv=3).mean() > 0.35
    assert cross_val_score(search(budget=10), X, Y, cv=3, scoring="roc_auc").mean() > 0.8
    assert "sex" in selector.fit(table, target).get_feature_names_out()


def test_mistakes_are_value_errors_that_name_the_cause():
    for broken, cause in [
        (search(ranges={"gama": [1]}), "Did you mean 'gamma'"),
        (search(scoring=["accuracy", "f1"]), "refit must be set"),
        (search(scoring="neg_log_loss"), "predict_proba"),
        (search(keep=[99]), "keep does not fit"),
        (search(cv=[([0, 0, 1, 2], [3, 4])]), "repeats a row"),
        (search(costs={"glucos": 1}), "Did you mean 'glucose'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            broken.fit(X, Y)


def test_by_default_it_loads_neither_ray_nor_mlflow():
    code = (
        "import sys, swarmsift, sklearn.svm, sklearn.datasets\n"
        "swarmsift.SiftSearchCV(sklearn.svm.SVC(), budget=5).fit(*sklearn.datasets.load_iris(return_X_y=True))\n"
        "assert not {'ray', 'mlflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_one_argument_runs_it_on_ray_and_one_logs_it():
    from mlflow import MlflowClient

    uri = f"sqlite:///{Path.cwd()}/mlflow.db"
    on_ray, inline = search(address="local", n_jobs=1, tracking_uri=uri).fit(X, Y), search().fit(X, Y)
    assert on_ray.cv_results_["mean_test_score"].tolist() == inline.cv_results_["mean_test_score"].tolist()
    client = MlflowClient(uri)
    (run,) = client.search_runs([client.get_experiment_by_name("swarmsift").experiment_id], "tags.kind = 'study'")
    assert (run.info.status, run.data.metrics["search_score"]) == ("FINISHED", inline.best_score_)
    assert {file.path for file in client.list_artifacts(run.info.run_id)} == {"result.json", "candidates.csv"}


def test_a_cell_that_an_estimators_error_quotes_stays_out_of_the_store():
    table = pd.DataFrame({"glucose": X.glucose, "surname": np.resize(["Quillfeather", "Oddsocks"], len(X))})
    options = {"prepare": False, "searcher": "random", "budget": 8, "tracking_uri": f"sqlite:///{Path.cwd()}/mlflow.db"}
    with pytest.warns(Warning, match="Quillfeather|Oddsocks"):
        SiftSearchCV(LogisticRegression(), {"C": [0.1, 1]}, random_state=0, **options).fit(table, Y)
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"ValueError" in stored
    assert b"Quillfeather" not in stored
    assert b"Oddsocks" not in stored


def test_a_store_that_fails_costs_a_warning_and_the_fit_stands():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://me:s3cret@127.0.0.1:{closed.getsockname()[1]}"
        with pytest.warns(UserWarning, match=r"(?s)MLflow at .* is behind.*The search itself is whole") as warned:
            fitted = search(tracking_uri=down).fit(X, Y)
    assert not [warning for warning in warned if "s3cret" in str(warning.message)]
    untracked = search().fit(X, Y)
    assert fitted.cv_results_["mean_test_score"].tolist() == untracked.cv_results_["mean_test_score"].tolist()
    assert (fitted.decision_function(X) == untracked.decision_function(X)).all()
    assert not list(Path().iterdir())


def test_dates_of_any_type_are_numbers_and_raw_timestamps_keep_their_detail():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(X.glucose.round(), "D")
    for column in (days, days.dt.date, days.dt.to_period("D")):
        assert search(budget=3, keep=[True]).fit(pd.DataFrame({"day": column}), Y).best_score_ > 0.7
    assert search(Ridge(), {}, budget=1, scaler="none").fit(X[["glucose"]] + 1.7e9, X.glucose).best_score_ > 0.99


def test_even_a_short_search_tries_each_kernel():
    rows, labels = make_circles(100, noise=0.05, factor=0.4, random_state=0)
    fitted = SiftSearchCV(SVC(), {"kernel": ["linear", "rbf"]}, budget=10, random_state=0).fit(rows, labels)
    assert fitted.best_params_ == {"kernel": "rbf"}


def test_a_scorer_of_probabilities_gets_those_of_the_estimator_itself():
    rows, labels = load_wine(return_X_y=True)
    model, options = AdaBoostClassifier(n_estimators=3, random_state=0), {"scoring": "neg_log_loss", "cv": 3}
    fitted = SiftSearchCV(model, budget=2, min_features=13, **options).fit(rows, labels)
    assert fitted.best_score_ == pytest.approx(cross_val_score(model, rows, labels, **options).mean(), abs=0.01)


def test_groups_reach_it_through_metadata_routing():
    with config_context(enable_metadata_routing=True):
        routed = {"groups": np.arange(len(Y)) // 10}
        assert cross_val_score(search(cv=GroupKFold(2)), X, Y, cv=GroupKFold(2), params=routed).mean() > 0.6


def test_numbers_in_a_list_with_words_stay_numbers():
    rows = X[["glucose", "smoker"]].to_numpy().tolist()
    assert search(min_features=2).fit(rows, Y).transform(rows).tolist() == rows
