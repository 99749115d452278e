"""Holds the kernels for logistic and ridge regression to scikit-learn."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from swarmsift.trainables.kernels import linear
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS, Model
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.target import Classes, Quantity

TEST_ROWS = 20
LOGISTIC_TOLERANCE = {"atol": 1e-4, "rtol": 1e-4}
RIDGE_TOLERANCE = {"atol": 1e-6, "rtol": 1e-6}


def generated(rng, rows, width, n_classes, gap=1):
    """Float32 values, of which the last `TEST_ROWS` rows have no label. The last class may have one row."""
    labels = rng.choice(n_classes - rng.integers(2), rows)
    labels[:n_classes] = range(n_classes)
    X = rng.normal(size=(rows + TEST_ROWS, width))
    X[:rows, 0] += gap * labels
    return X.astype(np.float32).astype(float), labels


@st.composite
def problems(draw):
    """Long or wide, perhaps separable, with constant, duplicate and unscaled columns, duplicate rows and weights."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, width = draw(st.sampled_from([(6, 1), (64, 4), (150, 31), (100, 33), (700, 5), (12, 15), (32, 70), (9, 40)]))
    X, y = generated(rng, rows, width, draw(st.integers(2, 5)), gap=draw(st.sampled_from([0, 1, 8])))
    if draw(st.booleans()):
        X = (X + 5) * 10 ** rng.uniform(-2, 2, width)
    if draw(st.booleans()):
        X[:, rng.integers(width)] = 3.0
    if draw(st.booleans()):
        X[:, -1], X[1] = X[:, 0], X[0]
    weights = rng.lognormal(size=rows) if draw(st.booleans()) else None
    return X.astype(np.float32).astype(float), y, weights


def by_column(X):
    return np.ascontiguousarray(X.T, np.float32)


def our_logistic(X, y, C, weights=None):
    train, test = by_column(X[: len(y)]), by_column(X[len(y) :])
    return linear.fit_and_decide(train, y, y.max() + 1, test, np.arange(X.shape[1]), C, weights)


def our_ridge(X, y, alpha, weights=None):
    train, test = by_column(X[: len(y)]), by_column(X[len(y) :])
    return linear.fit_and_predict(train, y, test, np.arange(X.shape[1]), alpha, weights)


def their_logistic(X, y, C, weights=None, solver="newton-cholesky"):
    X = X - X.mean(axis=0)  # This changes no score, and helps the solver.
    estimator = CLASSIFIERS["logistic"].estimator({"C": C, "solver": solver, "tol": 1e-12}, len(y), seed=0)
    return estimator.fit(X[: len(y)], y, weights).decision_function(X[len(y) :]).reshape(TEST_ROWS, -1)


def their_ridge(X, y, alpha, weights=None):
    return Ridge(alpha, solver="svd").fit(X[: len(y)], y, weights).predict(X[len(y) :])


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@given(problems(), st.sampled_from([0.001, 0.1, 1.0, 100.0]))
def test_logistic_decisions_equal_scikit_learns(problem, C):
    X, y, weights = problem
    np.testing.assert_allclose(our_logistic(X, y, C, weights), their_logistic(X, y, C, weights), **LOGISTIC_TOLERANCE)


@given(problems(), st.sampled_from([0.03, 1.0, 3000.0]), st.sampled_from([0.0, 1000.0]))
def test_ridge_predictions_equal_scikit_learns(problem, alpha, offset):
    X, labels, weights = problem
    y = labels + offset
    ours, theirs = our_ridge(X, y, alpha, weights), their_ridge(X, y, alpha, weights)
    np.testing.assert_allclose(ours - offset, theirs - offset, **RIDGE_TOLERANCE)


@pytest.mark.parametrize(("rows", "width", "n_classes"), [(600, 4, 100), (60, 2000, 8), (650, 1000, 2), (20_000, 6, 2)])
def test_large_shapes_agree(rows, width, n_classes):
    X, y = generated(np.random.default_rng(0), rows, width, n_classes, gap=0.1)
    theirs = their_logistic(X, y, 1.0, solver="newton-cg" if width > rows else "newton-cholesky")
    np.testing.assert_allclose(our_logistic(X, y, 1.0), theirs, **LOGISTIC_TOLERANCE)
    np.testing.assert_allclose(our_ridge(X, y * 1.0, 1.0), their_ridge(X, y, 1.0), **RIDGE_TOLERANCE)


@pytest.mark.parametrize("width", [5, 200])
def test_a_huge_column_does_not_drown_the_others(width):
    """At either size the column goes unpenalised, and scikit-learn can solve for the smaller."""
    X, y = generated(np.random.default_rng(0), 40, width, 3)
    large, huge = X.copy(), X.copy()
    large[:, 1] *= 2**15
    huge[:, 1] *= 2**40
    np.testing.assert_allclose(our_logistic(huge, y, 1.0), their_logistic(large, y, 1.0), **LOGISTIC_TOLERANCE)
    np.testing.assert_allclose(our_ridge(huge, y * 1.0, 1.0), their_ridge(large, y, 1.0), **RIDGE_TOLERANCE)


@pytest.mark.parametrize(("rows", "width"), [(700, 40), (60, 500)])
def test_threads_change_no_bit(rows, width):
    X, y = generated(np.random.default_rng(0), rows, width, 3)

    def answers(_):
        return our_logistic(X, y, 1.0).tobytes(), our_ridge(X, y * 1.0, 1.0).tobytes()

    with threadpool_limits(1):
        alone = answers(0)
    with threadpool_limits(4), ThreadPoolExecutor(3) as pool:
        assert set(pool.map(answers, range(6))) == {alone}


def arguments(X, y, **params):
    """For `decide` and `predict`, on half of the rows and columns."""
    target = Classes.numbered(y) if y.dtype.kind == "i" else Quantity(y)
    train_target, test_target = target.take(np.arange(0, len(y), 2)), target.take(np.arange(1, len(y), 2))
    fold = PreparedFold(
        by_column(X[::2]), by_column(X[1::2]), None, np.zeros(X.shape[1]), train_target, test_target, seed=0
    )
    return fold, (), np.arange(0, X.shape[1], 2), params


def wide_table(return_X_y):
    y = np.arange(90) % 3
    return np.random.default_rng(0).normal(0.2 * y[:, None], size=(90, 1000)), y


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, wide_table])
@pytest.mark.parametrize("prepare", [scale, np.asarray])
@pytest.mark.parametrize("params", [{"C": 0.001}, {"C": 100}, {"class_weight": "balanced"}])
def test_logistic_answers_as_the_model_delivered(load, prepare, params):
    X, y = load(return_X_y=True)
    model, task = CLASSIFIERS["logistic"], arguments(prepare(X), y, **params)
    np.testing.assert_allclose(model.decide(*task), Model.decide(model, *task), **LOGISTIC_TOLERANCE)
    fold, _, columns, params = task
    estimator, test = model.fit_fold(fold, columns, params)
    np.testing.assert_array_equal(model.labels_of(model.decide(*task), params), estimator.predict(test))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_delivered_model_is_at_the_optimum_on_badly_scaled_columns(n_classes):
    X, y = generated(np.random.default_rng(0), 200, 6, n_classes)
    X *= np.geomspace(0.01, 10_000, 6)
    theirs = their_logistic(X, y, 10.0)
    X[:, 0] += 1e6
    ours = CLASSIFIERS["logistic"].fit({"C": 10.0}, X[: len(y)], y, seed=0).decision_function(X[len(y) :])
    np.testing.assert_allclose(ours.reshape(theirs.shape), theirs, **LOGISTIC_TOLERANCE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_the_delivered_model_can_be_fitted_again_without_the_kernel(load):
    X, y = load(return_X_y=True)
    X = scale(X)
    delivered = CLASSIFIERS["logistic"].fit({"C": 0.5}, X, y, seed=0)
    assert not delivered.warm_start
    again = clone(delivered).fit(X, y)
    np.testing.assert_allclose(again.decision_function(X), delivered.decision_function(X), **LOGISTIC_TOLERANCE)


@pytest.mark.parametrize("scaled", [True, False])
def test_ridge_answers_as_the_model_delivered(scaled):
    model, task = REGRESSORS["ridge"], arguments(*load_diabetes(return_X_y=True, scaled=scaled), alpha=3)
    np.testing.assert_allclose(model.decide(*task), Model.decide(model, *task), **RIDGE_TOLERANCE)


@pytest.mark.parametrize(
    ("model", "load", "params"),
    [
        (CLASSIFIERS["logistic"], load_wine, {"fit_intercept": False}),
        (CLASSIFIERS["logistic"], load_breast_cancer, {"l1_ratio": 1, "solver": "saga", "tol": 0.01}),
        (CLASSIFIERS["logistic"], load_breast_cancer, {"C": np.inf}),
        (REGRESSORS["ridge"], load_diabetes, {"positive": True}),
        (REGRESSORS["ridge"], load_diabetes, {"alpha": 0}),
    ],
)
def test_other_parameters_go_through_scikit_learn(model, load, params):
    X, y = load(return_X_y=True)
    task = arguments(scale(X), y, **params)
    assert set(params) <= set(model.settable())
    np.testing.assert_array_equal(model.decide(*task), Model.decide(model, *task))
