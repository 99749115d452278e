"""Holds the compiled kernels to scikit-learn."""

import os
import subprocess
import sys
import textwrap
import warnings
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import takewhile

import numpy as np
import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.ensemble import AdaBoostClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from swarmsift.trainables.kernels import stumps, svm
from swarmsift.trainables.kernels.ties import untied
from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS, Model
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.target import Classes, Quantity
from tests.support import ROOT
from tests.support.kernels import by_column, our_boosted_svm, our_stumps, our_svm, our_svr


@st.composite
def problems(draw, tied=True):
    """Training rows, their labels and test rows, with ties, constant columns and a rare class."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, width, n_classes = draw(st.integers(8, 200)), draw(st.integers(1, 9)), draw(st.integers(2, 4))
    labels = rng.choice(n_classes, rows, p=rng.dirichlet(np.ones(n_classes)))
    labels[:n_classes] = range(n_classes)
    X = rng.normal(size=(rows + 20, width))
    X[:rows, 0] += draw(st.sampled_from([0, 1, 8])) * labels
    if tied and draw(st.booleans()):
        X = X.round()
    if draw(st.booleans()):
        X[:, rng.integers(width)] = 3.0
    X = X.astype(np.float32)
    return X[:rows], labels, X[rows:]


def sample_weights(kind, y):
    if kind == "balanced":
        return untied(compute_sample_weight(kind, y), y)
    return np.random.default_rng(len(y)).lognormal(size=len(y)) if kind else None


WEIGHTS = st.sampled_from([None, "balanced", "random"])
GAMMAS = st.sampled_from([1e-5, 0.01, 0.3, 5, 1e4])


def is_clear(fitted, X, tolerance):
    """For each row, whether every pair's vote is certain: a decision near 0 may cast it either way."""
    pairs = copy(fitted).set_params(decision_function_shape="ovo", break_ties=False).decision_function(X)
    return (np.abs(pairs.reshape(len(X), -1)) > tolerance).all(axis=1)


@given(problems(), st.sampled_from([1e-4, 0.1, 1, 30, 1000]), GAMMAS, WEIGHTS)
def test_svm_decisions_agree_with_scikit_learn(problem, C, gamma, weighting):
    X, y, test = problem
    weights = sample_weights(weighting, y)
    reference = SVC(C=C, gamma=gamma).fit(X, y, sample_weight=weights)
    theirs = reference.decision_function(test).reshape(len(test), -1)
    ours = our_svm(X, y, test, C, gamma, weights=weights)
    tolerance = 0.01 if C <= 30 else 0.05
    clear = is_clear(reference, test, tolerance) | (y.max() == 1)
    np.testing.assert_allclose(ours[clear], theirs[clear], atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "C", "weighting"), [(300, 40, 1, None), (200, 8, 30, "balanced"), (2000, 9, 10, "random")]
)
def test_many_classes_agree_with_scikit_learn_whatever_the_cache_holds(n_rows, n_classes, C, weighting):
    """Most rows are of two classes, so that one pair is large enough to shrink, and a class may have one row."""
    rng = np.random.default_rng(0)
    y = np.where(rng.random(n_rows) < 0.6, rng.integers(2, size=n_rows), rng.integers(n_classes - 1, size=n_rows))
    y[:n_classes] = range(n_classes)
    centres = 2 * rng.normal(size=(n_classes, 13))
    X, test = ((centres[labels] + 2 * rng.normal(size=(len(labels), 13))).astype(np.float32) for labels in (y, y[:70]))
    weights = sample_weights(weighting, y)
    reference = SVC(C=C, gamma=0.02).fit(X, y, sample_weight=weights)
    ours = our_svm(X, y, test, C, 0.02, weights=weights)
    is_close = np.abs(copy(reference).set_params(decision_function_shape="ovo").decision_function(test)) < 0.002
    is_in_pair = sum(np.eye(n_classes)[side] for side in np.triu_indices(n_classes, 1))
    clear = is_close @ is_in_pair == 0  # For each row and class, whether all its votes are certain.
    assert clear.mean() > 0.5
    np.testing.assert_allclose(ours[clear], reference.decision_function(test)[clear], atol=0.01)
    assert (our_svm(X, y, test, C, 0.02, weights=weights, cache_bytes=0) == ours).all()


@given(problems(), st.sampled_from([1e-4, 0.1, 1, 30, 1000]), GAMMAS, st.sampled_from([0, 0.01, 0.3, 10]))
def test_svr_predictions_agree_with_scikit_learn(problem, C, gamma, epsilon):
    X, labels, test = problem
    y = scale(labels + (len(X) % 2) * np.sin(np.arange(len(X))))  # Half of the targets are full of ties.
    theirs = SVR(C=C, gamma=gamma, epsilon=epsilon).fit(X, y).predict(test)
    tolerance = 0.01 if C <= 30 else 0.05
    np.testing.assert_allclose(our_svr(X, y, test, C, gamma, epsilon), theirs, atol=tolerance, rtol=tolerance)


@given(problems(), st.sampled_from([1e-3, 1, 30]), GAMMAS, st.sampled_from([0.05, 0.7, 1.5]), WEIGHTS)
def test_boosted_svm_equals_scikit_learns_while_no_row_lies_on_a_boundary(problem, C, gamma, rate, weighting):
    X, y, test = problem
    weights = sample_weights(weighting, y)
    reference = AdaBoostClassifier(SVC(C=C * len(y), gamma=gamma, break_ties=True), n_estimators=4, learning_rate=rate)

    def is_certain(fitted, rows):
        if y.max() == 1:
            return is_clear(fitted, rows, 0.005)
        return is_clear(fitted, rows, 0.005) & (np.diff(np.sort(fitted.decision_function(rows)))[:, -1] > 0.002)

    try:
        reference.fit(X, y, sample_weight=weights)
    except ValueError:
        reject()
    rounds = len(list(takewhile(lambda fitted: is_certain(fitted, X).all(), reference)))
    assume(rounds and reference.estimator_weights_[0] > 1e-4)  # Else rounding says whether it beats chance.
    reference.set_params(n_estimators=rounds).fit(X, y, sample_weight=weights)
    clear = np.all([is_certain(fitted, test) for fitted in reference], axis=0)
    theirs = reference.decision_function(test).reshape(len(test), -1)
    ours = our_boosted_svm(X, y, test, C, gamma, rounds, rate, weights)
    np.testing.assert_allclose(ours[clear], theirs[clear], atol=1e-9)


def test_one_round_of_boosting_is_the_plain_svm_and_more_stay_far_above_the_majority():
    X, y = load_breast_cancer(return_X_y=True)
    problem = scale(X)[::2], y[::2], scale(X)[1::2], 1, 0.03
    assert (np.sign(our_boosted_svm(*problem, 1, 1.0)) == np.sign(our_svm(*problem))).all()
    assert np.mean((our_boosted_svm(*problem, 10, 1.0)[:, 0] > 0) == y[1::2]) > 0.9


def test_a_first_svm_no_better_than_chance_is_an_error():
    with pytest.raises(ValueError, match="no better than chance"):
        our_boosted_svm(np.zeros((4, 1)), np.arange(4) % 2, np.zeros((1, 1)), 1, 1, 3, 1.0)


@pytest.mark.parametrize(("width", "n_classes", "C"), [(2, 2, 100), (30, 2, 10), (30, 4, 1)])
def test_large_problems_agree_with_scikit_learn_whatever_the_cache_holds(width, n_classes, C):
    """Only these shrink, compute rows in batches, and evict the whole problem's rows for a part's."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=1600)
    X = (rng.normal(size=(len(y), width)) + 2 * y[:, None] / np.sqrt(width)).astype(np.float32)
    problem = X[100:], y[100:], X[:100], C, 0.3 / width
    ours, reference = our_svm(*problem), SVC(C=C, gamma=0.3 / width).fit(X[100:], y[100:])
    clear = is_clear(reference, X[:100], 0.01)
    np.testing.assert_allclose(ours.squeeze()[clear], reference.decision_function(X[:100])[clear], atol=0.01, rtol=0.01)
    numbers = X[100:], scale(y[100:]), X[:100], 1, 0.3 / width, 0.5
    predicted, reference = our_svr(*numbers), SVR(gamma=0.3 / width, epsilon=0.5).fit(*numbers[:2])
    np.testing.assert_allclose(predicted, reference.predict(X[:100]), atol=0.01)
    for cache_bytes in (0, 2**21):
        assert (our_svm(*problem, cache_bytes=cache_bytes) == ours).all()
        assert (our_svr(*numbers, cache_bytes=cache_bytes) == predicted).all()


@given(problems(), st.sampled_from([0, 20_000]))
def test_neither_the_size_of_the_row_cache_nor_what_it_held_changes_anything(problem, cache_bytes):
    ours = our_svm(*problem, 50, 0.5, cache_bytes=cache_bytes)
    svm._thread.memory.fill(np.nan)
    assert (our_svm(*problem, 50, 0.5, cache_bytes=cache_bytes) == ours).all()
    assert (our_svm(*problem, 50, 0.5) == ours).all()


def test_threads_do_not_disturb_each_other():
    X, y = load_breast_cancer(return_X_y=True)
    X = scale(X)

    def decide(gamma):
        return our_svm(X, y, X, 10, gamma)

    gammas = np.geomspace(1e-3, 1, 40)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(decide, gammas)), list(map(decide, gammas)))


@pytest.mark.parametrize("shift", [0, 1e-4])
def test_a_huge_c_on_rows_with_opposite_labels_ends(shift):
    test = np.random.default_rng(0).normal(size=(100, 2))
    X, y = np.vstack([test, test + shift]), np.repeat([0, 1], 100)
    assert np.isfinite(our_svm(X, y, test, 1e15, 1, max_iterations=200_000)).all()
    assert np.isfinite(our_svr(X, 2.0 * y - 1, test, 1e15, 1, 0.1, max_iterations=200_000)).all()


def test_kernel_memory_is_bounded_whatever_the_row_count():
    code = """
        import resource, numpy as np
        from swarmsift.trainables.kernels import svm
        X = np.random.default_rng(0).normal(size=(4, 20_000)).astype(np.float32)
        y = np.arange(20_000) % 2
        rest = X[:, :9].copy(), np.arange(4), 1.0, 1.0, 10**4, 2**25
        fit = lambda n: svm.fit_and_decide(X[:, :n].copy(), y[:n], 2, *rest)
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        fit(50); before = peak(); fit(20_000); print(peak() - before)
    """
    grown = int(subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)]))
    megabytes = grown / (2**20 if sys.platform == "darwin" else 2**10)
    assert megabytes < 50  # The whole kernel matrix is 1,600.


def test_kernels_loaded_from_disk_give_the_same_bits_as_when_they_were_compiled(tmp_path):
    command = [sys.executable, "-c", "from tests.support.kernels import *; print_cache_hits_and_every_bit()"]
    options = {"cwd": ROOT, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    compiled, loaded = (subprocess.check_output(command, **options).splitlines() for _ in range(2))
    assert (compiled[0], loaded[0]) == ("[0, 0]", "[1, 1]")
    assert compiled[1] == loaded[1]


def gini(weights, y, left):
    sides = [np.bincount(y[side], weights[side]) for side in (left, ~left) if side.any()]
    return sum(side.sum() - (side**2).sum() / side.sum() for side in sides)


@given(problems(), st.sampled_from([0.01, 0.5, 1.0, 2.5, 40.0]), WEIGHTS)
def test_each_stump_is_one_that_scikit_learn_could_choose_and_has_its_say(problem, rate, weighting):
    """scikit-learn breaks ties at random, so the rounds are checked one by one on its own weights."""
    X, y, _ = problem
    given_weights, n_classes = sample_weights(weighting, y), y.max() + 1
    weights = np.full(len(y), 1 / len(y)) if weighting is None else given_weights / given_weights.sum()
    for column, threshold, left_class, right_class, say in our_stumps(X, y, 12, rate, given_weights):
        weights = weights.clip(np.finfo(float).eps)
        tree = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X, y, sample_weight=weights)
        left = X[:, int(column)].astype(float) <= threshold
        assert gini(weights, y, left) == pytest.approx(gini(weights, y, tree.apply(X) == 1), abs=1e-10)
        for side, label in ((left, left_class), (~left, right_class)):
            totals = np.bincount(y[side], weights[side], n_classes)
            assert totals[int(label)] == pytest.approx(totals.max(), abs=1e-12)
        wrong = np.where(left, left_class, right_class) != y
        error = np.average(wrong, weights=weights)
        expected = rate * (np.log((1 - error) / error) + np.log(n_classes - 1)) if error else 1
        assert say == pytest.approx(expected, rel=1e-7, abs=1e-9)
        with np.errstate(over="ignore", invalid="ignore"):
            weights = np.exp(np.log(weights) + expected * wrong)
            weights /= weights.sum()


@given(problems(tied=False), st.sampled_from([0.05, 0.7, 1.5]), st.sampled_from([1, 15]))
def test_adaboost_decisions_equal_scikit_learns_where_it_meets_no_tie(problem, rate, rounds):
    X, y, test = problem
    assume(len(y) > 60 and np.bincount(y).min() > 8 and X.std(axis=0).any())
    fits = [AdaBoostClassifier(n_estimators=rounds, learning_rate=rate, random_state=s).fit(X, y) for s in range(4)]
    theirs = [fit.decision_function(test).reshape(len(test), -1) for fit in fits]
    assume(all(np.allclose(other, theirs[0]) for other in theirs))
    fitted = our_stumps(X, y, rounds, rate)
    # Its seeds do not reveal a tie between two thresholds of one column, which rounding settles.
    assume(np.allclose(fitted[0, 1], fits[0][0].tree_.threshold[0]))
    np.testing.assert_allclose(stumps.decide(fitted, y.max() + 1, by_column(test)), theirs[0], atol=1e-9)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_both_kernels_agree_on_real_tables(load):
    X, y = load(return_X_y=True)
    X = scale(X).astype(np.float32)
    theirs = SVC(C=10, gamma=0.05).fit(X[::2], y[::2]).decision_function(X[1::2])
    np.testing.assert_allclose(our_svm(X[::2], y[::2], X[1::2], 10, 0.05).squeeze(), theirs, atol=2e-3)
    theirs = AdaBoostClassifier(n_estimators=150, learning_rate=0.5, random_state=0).fit(X, y).decision_function(X)
    ours = stumps.decide(our_stumps(X, y, 150, 0.5), y.max() + 1, by_column(X))
    np.testing.assert_allclose(ours.squeeze(), theirs, atol=1e-9)


def test_svr_and_weighted_adaboost_agree_on_real_tables():
    X, y = (scale(part) for part in load_diabetes(return_X_y=True))
    theirs = SVR(C=10, gamma=0.05).fit(X[::2], y[::2]).predict(X[1::2])
    np.testing.assert_allclose(our_svr(X[::2], y[::2], X[1::2], 10, 0.05, 0.1), theirs, atol=5e-3)
    X, y = load_breast_cancer(return_X_y=True)
    weights = sample_weights("balanced", y)
    theirs = AdaBoostClassifier(n_estimators=30, random_state=0).fit(X, y, weights).decision_function(X)
    np.testing.assert_allclose(stumps.decide(our_stumps(X, y, 30, 1.0, weights), 2, by_column(X))[:, 0], theirs)


def kernel_and_delivered(model, X, y, **params):
    target = Classes.numbered(y) if y.dtype.kind == "i" else Quantity(y)
    train_target, test_target = target.take(np.arange(0, len(y), 2)), target.take(np.arange(1, len(y), 2))
    fold = PreparedFold(
        by_column(X[::2]), by_column(X[1::2]), None, np.zeros(X.shape[1]), train_target, test_target, seed=0
    )
    arguments = fold, model.index(fold), np.arange(0, X.shape[1], 2), params
    return model.decide(*arguments), Model.decide(model, *arguments)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    ("model", "params"),
    [("svm", {}), ("adaboost", {"n_estimators": 9}), ("boosted-svm", {"n_estimators": 3, "learning_rate": 0.5})],
)
def test_a_model_decides_as_the_one_delivered(model, params, class_weight, load):
    X, y = load(return_X_y=True)
    ours, theirs = kernel_and_delivered(CLASSIFIERS[model], scale(X), y, class_weight=class_weight, **params)
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


@pytest.mark.parametrize("C", np.linspace(0.1, 0.3, 10))
def test_balanced_classes_with_a_small_c_get_the_delivered_intercept(C):
    """Any intercept from -1 to 1 is then optimal, and libsvm's rounding would choose."""
    X, y = load_breast_cancer(return_X_y=True)
    ours, theirs = kernel_and_delivered(CLASSIFIERS["svm"], scale(X), y, C=C, gamma=1e-4, class_weight="balanced")
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


@pytest.mark.parametrize("C", np.geomspace(0.05, 0.5, 10))
def test_boosting_after_a_round_that_names_one_class_goes_as_in_the_delivered_model(C):
    X, y = load_breast_cancer(return_X_y=True)
    params = {"C": C, "gamma": 1e-3, "n_estimators": 2}
    ours, theirs = kernel_and_delivered(CLASSIFIERS["boosted-svm"], scale(X)[200:400], y[200:400], **params)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("spread", [0, 1e-6, 1e6])
def test_svr_answers_in_the_targets_units(spread):
    X, y = load_diabetes(return_X_y=True)
    ours, theirs = kernel_and_delivered(REGRESSORS["svr"], scale(X), 0.1 + spread * scale(y))
    np.testing.assert_allclose(ours, theirs, atol=2e-3 * spread, rtol=1e-12)


@pytest.mark.parametrize(
    ("X", "y", "rate"),
    [
        ([0, 1, 2, 3], [0, 0, 1, 1], 1.0),  # A perfect stump.
        ([0, 0, 0, 0], [0, 0, 1, 1], 1.0),  # No better than chance.
        ([0, 5e-8, 1, 1, 1], [0, 1, 1, 1, 1], 1.0),  # Too close to cut.
        ([0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 1, 0], 1000.0),  # The weights overflow.
    ],
)
def test_boosting_ends_where_scikit_learn_ends_it(X, y, rate):
    X, y = np.array(X, np.float32)[:, None], np.array(y)
    try:
        with warnings.catch_warnings(action="ignore"):
            theirs = AdaBoostClassifier(n_estimators=3, learning_rate=rate).fit(X, y)
        says = theirs.estimator_weights_[: len(theirs)]
    except ValueError:
        says = []
    np.testing.assert_allclose(our_stumps(X, y, 3, rate)[:, 4], says, atol=1e-9)
