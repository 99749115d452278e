"""What a user's estimator gets: the chosen columns, in the user's order, with its settings still on the right ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn import clone, config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from swarmsift import SiftSearchCV
from swarmsift.estimator import columns
from swarmsift.trainables.per_column import Layout, narrowed_settings
from tests.support.tables import clinic

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.FitFailedWarning")

TABLE = clinic(120)
X, Y = TABLE[["ward", "smoker", "pressure", "noise 1", "glucose"]], TABLE.outcome
TYPED = X.astype({"ward": "category", "smoker": "category"})
RNG = np.random.default_rng(0)
HOUSES = pd.DataFrame(RNG.normal(size=(150, 3)), columns=["size", "noise", "age"])
PRICES = HOUSES["size"] - HOUSES["age"]
SMALL_LIGHTGBM = {"n_estimators": 15, "learning_rate": 0.3, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}


def search(estimator, ranges=None, **options):
    return SiftSearchCV(estimator, ranges, **{"budget": 5, "cv": 2, "random_state": 0} | options)


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeRegressor(monotonic_cst=[1, 0, -1]),
        make_pipeline(StandardScaler(), DecisionTreeRegressor(monotonic_cst=[1, 0, -1])),
        make_pipeline(
            make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough"),
            DecisionTreeRegressor(monotonic_cst=[-1, 1, 0]),
        ),
        HistGradientBoostingRegressor(
            monotonic_cst={"size": 1, "age": -1, "noise": 1}, max_iter=8, learning_rate=0.5, min_samples_leaf=5
        ),
        LGBMRegressor(monotone_constraints=[1, 0, -1], interaction_constraints=[[0, 1], [2]], **SMALL_LIGHTGBM),
        LGBMRegressor(monotone_constraints="1,0,-1", **SMALL_LIGHTGBM),
    ],
)
def test_monotone_constraints_stay_with_their_columns(estimator):
    fitted = search(estimator, max_features=2, budget=2).fit(HOUSES, PRICES)
    assert list(fitted.get_feature_names_out()) == ["size", "age"]
    assert fitted.best_score_ > 0.6
    assert (fitted.predict(HOUSES.assign(size=HOUSES["size"] + 1, age=HOUSES.age - 1)) >= fitted.predict(HOUSES)).all()


def test_a_searched_constraint_stays_with_its_column_beside_one_hot_ones():
    table = HOUSES.assign(noise=np.resize(["a", "b", "c"], 150))
    fitted = search(DecisionTreeRegressor(), {"monotonic_cst": [(1, 0, -1)]}, min_features=3).fit(table, PRICES)
    tree = fitted.best_estimator_[-1]
    assert list(tree.feature_names_in_) == ["size", "noise_a", "noise_b", "noise_c", "age"]
    assert (tree.monotonic_cst, fitted.best_params_) == ((1, 0, 0, 0, -1), {"monotonic_cst": (1, 0, -1)})
    assert fitted.best_score_ > 0.6


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("monotone_constraints", "(1,0,-1)", "(1,-1)"),
        ("monotone_constraints", {1: 1, 2: -1}, {1: -1}),
        ("interaction_constraints", "[[0,1],[2]]", "[[0],[1]]"),
        ("interaction_cst", [{1}, (0, 2)], [[0, 1]]),
        ("categorical_features", [False, True, True], [1]),
        ("model__cat_features", np.array(["b", "c"]), ["c"]),
        ("cat_features", [-1], [1]),
    ],
)
def test_each_way_to_speak_of_columns_is_rewritten(name, given, expected):
    assert narrowed_settings({name: given}, Layout(["a", "b", "c"], np.array([0, 2]))) == {name: expected}


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (DecisionTreeRegressor(monotonic_cst=[1, -1]), "2 values for 3 columns"),
        (make_pipeline(PCA(), DecisionTreeRegressor(monotonic_cst=[1, 0, -1])), "goes by position"),
        (LGBMRegressor(monotone_constraints="size:1"), "as a list or a dict"),
        (make_pipeline(make_column_transformer(("passthrough", ["sise"])), DecisionTreeRegressor()), "'sise'"),
    ],
)
def test_a_setting_that_cannot_follow_its_column_is_refused(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        search(estimator).fit(HOUSES, PRICES)


def pipeline_of(numbers, wards, smokers):
    branches = [
        ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        ("wards", OneHotEncoder(), wards),
        ("smokers", OrdinalEncoder(categories=[["no", "yes"]] * len(smokers)), smokers),
    ]
    return make_pipeline(ColumnTransformer(branches), LogisticRegression())


@pytest.mark.parametrize(
    ("estimator", "table"),
    [
        (pipeline_of(["pressure", "noise 1", "glucose"], ["ward"], ["smoker"]), X),
        (pipeline_of(slice(2, None), [0], [1]), X.to_numpy()),
        (pipeline_of(make_column_selector(dtype_include="number"), slice("ward", "ward"), [1]), X),
        (pipeline_of(["pressure", "noise 1", "glucose"], ["ward"], ["smoker"]), pl.from_pandas(X)),
    ],
)
def test_a_column_transformer_scores_as_one_written_for_the_subset(estimator, table):
    fitted = search(estimator, searcher="random", budget=2, max_features=3, keep=[4]).fit(table, Y)
    for support, score in zip(fitted.cv_results_["support"], fitted.cv_results_["mean_test_score"], strict=True):
        parts = (["pressure", "noise 1", "glucose"], ["ward"], ["smoker"])
        own = pipeline_of(*([name for name in part if name in X.columns[support]] for part in parts))
        assert score == pytest.approx(cross_val_score(own, X, Y, cv=2).mean())
    assert (clone(fitted.best_estimator_).fit(table, Y).predict(table) == fitted.predict(table)).all()


def test_columns_that_a_column_transformer_drops_are_never_chosen_and_free_text_reaches_it():
    table = X.assign(note=[f"patient {number} seems {word}" for number, word in enumerate(Y)], dose=np.inf)
    branches = make_column_transformer((CountVectorizer(), "note"), (SimpleImputer(), ["noise 1"]))
    fitted = search(make_pipeline(branches, LogisticRegression()), budget=2).fit(table, Y)
    assert set(table.columns[np.any(fitted.cv_results_["support"], axis=0)]) == {"note", "noise 1"}
    assert fitted.score(table, Y) == 1


def test_lightgbm_gets_its_own_categories_and_validation_rows():
    fitted = search(LGBMClassifier(**SMALL_LIGHTGBM), keep=["smoker"], max_features=3, budget=3)
    fitted.fit(TYPED, Y, eval_set=[(TYPED[:40], Y[:40])], categorical_feature=["ward", "smoker"])
    booster = fitted.best_estimator_[-1]
    assert booster.feature_name_ == [name.replace(" ", "_") for name in fitted.get_feature_names_out()]
    assert ["no", "yes"] in booster.booster_.pandas_categorical
    assert booster.evals_result_


def test_lightgbm_gets_the_categories_of_a_polars_frame():
    table = pl.from_pandas(TYPED)
    fitted = search(LGBMClassifier(**SMALL_LIGHTGBM), keep=["smoker", "glucose"], max_features=2, budget=1).fit(
        table, Y
    )
    assert sorted(*fitted.best_estimator_.booster_.pandas_categorical) == ["no", "yes"]
    assert (fitted.predict(table[::-1]) == fitted.predict(TYPED)[::-1]).all()


@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(lambda frame: frame.fill_nan(0)),
        make_column_transformer((StandardScaler(), ["glucose"]), remainder="passthrough").set_output(
            transform="polars"
        ),
    ],
)
def test_lightgbm_gets_the_categories_that_a_pipeline_hands_on_in_a_polars_frame(step):
    table, model = pl.from_pandas(TYPED), make_pipeline(step, LGBMClassifier(**SMALL_LIGHTGBM))
    fitted = search(model, keep=["smoker", "glucose"], max_features=2, budget=1).fit(table, Y)
    assert sorted(*fitted.best_estimator_.named_steps["lgbmclassifier"].booster_.pandas_categorical) == ["no", "yes"]
    assert fitted.score(table, Y) > 0.7
    assert len(model) == 2


def test_lightgbm_takes_validation_rows_in_a_polars_frame():
    table, ill = pl.from_pandas(TYPED), (Y == "ill").to_numpy(int)
    fitted = search(LGBMClassifier(**SMALL_LIGHTGBM), keep=["smoker"], budget=1)
    assert fitted.fit(table, ill, eval_X=table[:40], eval_y=ill[:40]).best_estimator_.evals_result_


def test_infinity_is_refused_only_if_the_estimator_cannot_take_it():
    table = HOUSES.assign(noise=np.where(HOUSES.index == 7, np.inf, HOUSES.noise))
    clipping = make_pipeline(FunctionTransformer(lambda frame: frame.clip(-9, 9)), DecisionTreeRegressor())
    assert search(clipping, min_features=3, budget=1).fit(table, PRICES).best_score_ > 0.6
    for estimator in (DecisionTreeRegressor(), make_pipeline(StandardScaler(), DecisionTreeRegressor())):
        with pytest.raises(ValueError, match="'noise' of X holds infinity"):
            search(estimator).fit(table, PRICES)


def test_catboost_gets_its_own_categories():
    catboost = pytest.importorskip("catboost")
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(iterations=5, cat_features=["ward", "smoker"], **quiet)
    fitted = search(model, {"depth": [2]}, keep=["smoker", "glucose"], max_features=2, budget=1)
    fitted.fit(X.fillna({"ward": "none"}), Y)
    assert fitted.best_estimator_[-1].feature_names_ == ["smoker", "glucose"]
    assert fitted.best_estimator_[-1].get_cat_feature_indices() == [0]


class Witness(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.table_, self.classes_ = X, np.unique(y)
        return self

    def predict(self, X):
        return np.resize(self.classes_, X.shape[0])


class ArrayWitness(Witness):
    def fit(self, X, y):
        return super().fit(X[:, :].astype(float), y)


def table_seen(estimator, table, **options):
    return search(estimator, keep=[0, 2], max_features=2, budget=1, **options).fit(table, Y).best_estimator_[-1].table_


def test_an_own_estimator_gets_the_richest_table_that_it_can_use():
    pd.testing.assert_frame_equal(table_seen(Witness(), TYPED), TYPED[["ward", "pressure"]])
    assert table_seen(Witness(), pl.from_pandas(X)).equals(pl.from_pandas(X[["ward", "pressure"]]))
    assert list(table_seen(Witness(), TYPED, prepare=True)) == ["ward_east", "ward_north", "ward_west", "pressure"]
    assert table_seen(ArrayWitness(), TYPED).std(axis=0)[-1] == pytest.approx(1)
    numbers = X[["pressure", "noise 1", "glucose"]]
    assert table_seen(Witness(), numbers).mean().to_dict() == pytest.approx({"pressure": 0, "glucose": 0})
    pd.testing.assert_frame_equal(table_seen(Witness(), numbers, prepare=False), numbers[["pressure", "glucose"]])
    assert sparse.issparse(table_seen(Witness(), sparse.coo_array(numbers.fillna(0))))


@pytest.mark.parametrize("estimator", [make_pipeline(StandardScaler(), SVC()), LGBMClassifier(**SMALL_LIGHTGBM)])
def test_an_estimator_that_cannot_take_text_gets_it_encoded(estimator):
    fitted = search(estimator, min_features=5, budget=1).fit(X, Y)
    assert "smoker_yes" in fitted.best_estimator_["prepare"].get_feature_names_out()
    assert fitted.score(X, Y) > 0.8


def test_a_step_that_refuses_scaled_columns_gets_them_as_given():
    model = make_pipeline(SelectKBest(chi2, k=1), LogisticRegression())
    fitted = search(model, min_features=8, budget=1).fit(COUNTS, Y)
    assert fitted.best_score_ == pytest.approx(cross_val_score(model, COUNTS, Y, cv=2).mean())


def test_a_category_may_spell_the_name_of_another_column():
    table = X[["smoker", "glucose"]].rename(columns={"glucose": "smoker_yes"})
    fitted = search(LogisticRegression(), min_features=2, budget=1).fit(table, Y)
    assert list(fitted.best_estimator_[:-1].get_feature_names_out()) == ["smoker_no", "smoker_yes_", "smoker_yes"]


def test_kept_columns_may_be_a_set_and_prices_a_series():
    prices = pd.Series(1, X.columns)
    fitted = search(SVC(), keep={"ward", "smoker"}, costs=prices, max_cost=2, budget=1).fit(X, Y)
    assert list(fitted.get_feature_names_out()) == ["ward", "smoker"]


def test_a_step_may_read_columns_by_name():
    model = make_pipeline(FunctionTransformer(lambda frame: frame[["glucose"]] > 100), LogisticRegression())
    fitted = search(model, keep=["glucose"], budget=2).fit(X, Y)
    assert fitted.best_score_ == pytest.approx(cross_val_score(model, X, Y, cv=2).mean())


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_any_frame_gives_what_one_of_pandas_does(convert):
    table = convert(X)
    fitted, expected = (search(SVC(), keep=["ward"]).fit(one, Y) for one in (table, X))
    assert fitted.cv_results_["mean_test_score"].tolist() == expected.cv_results_["mean_test_score"].tolist()
    assert list(fitted.get_feature_names_out()) == list(expected.get_feature_names_out())
    assert fitted.transform(table).equals(table.select(list(expected.get_feature_names_out())))
    assert (fitted.predict(table) == expected.predict(X)).all()


COUNTS = np.random.default_rng(1).poisson(0.3 + 3 * np.outer(Y == "ill", np.arange(8) == 5))


@pytest.mark.parametrize("estimator", [LogisticRegression(), MultinomialNB()])
@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_matrix_gives_what_its_dense_form_does(estimator, convert):
    fitted, expected = (search(estimator, min_features=3, budget=2).fit(one, Y) for one in (convert(COUNTS), COUNTS))
    assert fitted.cv_results_["mean_test_score"] == pytest.approx(expected.cv_results_["mean_test_score"])
    assert fitted.score(convert(COUNTS), Y) == expected.score(COUNTS, Y) > 0.7
    assert (fitted.transform(convert(COUNTS)).toarray() == expected.transform(COUNTS)).all()


def test_of_a_huge_sparse_matrix_only_the_fullest_columns_are_made_dense(monkeypatch):
    monkeypatch.setattr(columns, "MOST_SPARSE_CELLS", len(Y))
    with pytest.warns(UserWarning, match="only the 1 with the fewest zeros"):
        fitted = search(LogisticRegression(), keep=[0], min_features=2).fit(sparse.csr_array(COUNTS), Y)
    assert fitted.get_support(indices=True).tolist() == [0, 5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_global_settings_reach_the_fits_on_other_threads_and_break_none_of_our_own_steps(output):
    by_name = make_column_transformer(("passthrough", ["glucose"]))
    numbers = X[["noise 1", "glucose"]]
    with config_context(transform_output=output):
        named = search(make_pipeline(StandardScaler(), by_name, SVC()), keep=["glucose"], n_jobs=2, budget=2)
        assert named.fit(numbers, Y).score(numbers, Y) > 0.7
        plain = search(LogisticRegression(), budget=2).fit(X, Y)
        predicted = plain.predict(X)
        assert type(plain.transform(X)).__module__.startswith(output)
    assert (plain.predict(X) == predicted).all()
