"""What a user would run instead, on one thread. Each takes a Problem and returns an Answer."""

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from flaml import AutoML
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.quality import selectors
from benchmarks.quality.methods import OWN_CHOICE, SIZES, Answer, Prediction, cpu_time

FOREST_TREES = 200
# About 10 CPU seconds on a typical table. FLAML shares them out by its learners' speed, so runs can differ a little.
FLAML_ITERATIONS = 120
# Above this many columns, CatBoost's defaults take minutes.
WIDE = 100


def linear(problem):
    return _on_all_columns(problem, _linear_model(problem, problem.train))


def forest(problem):
    kind = RandomForestRegressor if problem.regression else RandomForestClassifier
    trees = kind(FOREST_TREES, random_state=problem.seed)
    return _on_all_columns(problem, make_pipeline(_encoder(problem.train), trees))


def catboost(problem):
    text = _text_columns(problem.train)
    # CatBoost refuses a gap in a category.
    types, gaps = dict.fromkeys(text, object), dict.fromkeys(text, "missing")
    train, test = (rows.astype(types).fillna(gaps) for rows in (problem.train, problem.test))
    problem = problem._replace(train=train, test=test)
    settings = {"rsm": 0.1, "border_count": 32} if problem.train.shape[1] > WIDE else {}
    kind = CatBoostRegressor if problem.regression else CatBoostClassifier
    model = kind(
        cat_features=text, random_seed=problem.seed, thread_count=1, verbose=0, allow_writing_files=False, **settings
    )
    return _on_all_columns(problem, model)


def flaml(problem):
    # Its own list, without CatBoost: it adds that only if it finds it, and only a time limit keeps it in bounds.
    learners = ["lgbm", "rf", "xgboost", "extra_tree", "xgb_limitdepth", "sgd"]
    if not problem.regression:
        learners.append("lrl1")
    model = AutoML(
        task=problem.task,
        metric=_flaml_metric(problem),
        estimator_list=learners,
        max_iter=FLAML_ITERATIONS,
        seed=problem.seed,
        n_jobs=1,
        verbose=0,
        mlflow_logging=False,
    )
    return _on_all_columns(problem, model)._replace(family=model.best_estimator)


def _flaml_metric(problem):
    if problem.regression:
        return "r2"
    # Its AUC fails on a fold that lacks a class, and log loss is its own default for many classes.
    return "roc_auc" if problem.target.nunique() == 2 else "log_loss"


def _on_all_columns(problem, model):
    started = cpu_time()
    model.fit(problem.train, problem.target)
    seconds = cpu_time() - started
    return Answer({OWN_CHOICE: _predict(problem, model, list(problem.train))}, seconds)


def _selecting_with(select):
    """Every selector's columns go to the same linear model. The time covers all sizes."""

    def method(problem):
        started = cpu_time()
        values, owners = _encode(problem.train)
        sizes = [min(size, len(set(owners))) for size in SIZES]
        predictions = {}
        for size, positions in zip(SIZES, select(values, owners, problem, sizes), strict=True):
            train = problem.train.iloc[:, positions]
            model = _linear_model(problem, train).fit(train, problem.target)
            predictions[size] = _predict(problem, model, list(train))
        return Answer(predictions, cpu_time() - started)

    return method


def _predict(problem, model, columns):
    predict = model.predict if problem.regression else model.predict_proba
    return Prediction(columns, predict(problem.test[columns]))


def _linear_model(problem, train):
    model = RidgeCV(np.geomspace(1e-3, 1e4, 15)) if problem.regression else LogisticRegression(max_iter=1000)
    return make_pipeline(_encoder(train), model)


def _text_columns(frame):
    return list(frame.select_dtypes(exclude="number"))


def _encoder(train):
    text = _text_columns(train)
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer([("numbers", numbers, train.columns.difference(text)), ("text", dummies, text)])


def _encode(train):
    """Standardised numbers and dummies that vary, and for each the position of the column that it came from."""
    text = _text_columns(train)
    blocks = [
        pd.get_dummies(column, dummy_na=True) if name in text else column.fillna(column.median()).to_frame()
        for name, column in train.items()
    ]
    values = np.hstack([block.to_numpy(float) for block in blocks])
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    varies = np.ptp(values, axis=0) > 0
    return StandardScaler().fit_transform(values[:, varies]), owners[varies]


# Cheapest first.
PEERS = {
    "linear": linear,
    "lasso": _selecting_with(selectors.lasso),
    "forward": _selecting_with(selectors.forward),
    "abess": _selecting_with(selectors.best_subset),
    "forest": forest,
    "catboost": catboost,
    "flaml": flaml,
}
