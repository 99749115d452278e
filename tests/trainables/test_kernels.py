"""Holds the compiled kernels to scikit-learn."""

import subprocess
import sys
import textwrap
import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.ensemble import AdaBoostClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from swarmsift.trainables.kernels import stumps, svm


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


def by_column(X):
    return np.ascontiguousarray(X.T, np.float32)


def our_svm(X, y, test, C, gamma, max_iterations=10**7, cache_bytes=2**26):
    columns = np.arange(X.shape[1])
    return svm.fit_and_decide(
        by_column(X), y, y.max() + 1, by_column(test), columns, float(C), float(gamma), max_iterations, cache_bytes
    )


def our_stumps(X, y, rounds, rate):
    cuts = stumps.find_cuts(by_column(X), y, y.max() + 1)
    return stumps.fit(by_column(X), y, cuts, np.arange(X.shape[1]), rounds, rate)


@given(problems(), st.sampled_from([1e-4, 0.1, 1, 30, 1000]), st.sampled_from([1e-5, 0.01, 0.3, 5, 1e4]))
def test_svm_decisions_agree_with_scikit_learn(problem, C, gamma):
    X, y, test = problem
    reference = SVC(C=C, gamma=gamma).fit(X, y)
    theirs, ours = reference.decision_function(test).reshape(len(test), -1), our_svm(X, y, test, C, gamma)
    tolerance = 0.01 if C <= 30 else 0.05
    if y.max() > 1:  # A pair's decision within the tolerance of 0 may cast its vote either way.
        pairs = reference.set_params(decision_function_shape="ovo").decision_function(test)
        clear = (np.abs(pairs) > tolerance).all(axis=1)
        theirs, ours = theirs[clear], ours[clear]
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=tolerance)


@given(problems(), st.sampled_from([0, 4000]))
def test_the_size_of_the_row_cache_changes_nothing(problem, cache_bytes):
    assert (our_svm(*problem, 50, 0.5, cache_bytes=cache_bytes) == our_svm(*problem, 50, 0.5)).all()


def test_a_huge_c_on_rows_with_opposite_labels_ends():
    X = np.random.default_rng(0).normal(size=(100, 2))
    labels = np.repeat([0, 1], 100)
    assert np.isfinite(our_svm(np.vstack([X, X + 1e-4]), labels, X, 1e15, 1, max_iterations=200_000)).all()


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


def test_compiled_kernels_are_loaded_from_disk():
    our_svm(np.eye(2), np.arange(2), np.eye(2), 1, 1)
    our_stumps(np.eye(2), np.arange(2), 1, 1.0)
    code = """
        from tests.trainables.test_kernels import *
        our_svm(np.eye(2), np.arange(2), np.eye(2), 1, 1), our_stumps(np.eye(2), np.arange(2), 1, 1.0)
        print([(len(f.stats.cache_hits), len(f.stats.cache_misses)) for f in (svm.fit_and_decide, stumps.fit)])
    """
    root = __file__.rpartition("tests")[0]
    assert subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], cwd=root) == b"[(1, 0), (1, 0)]\n"


def gini(weights, y, left):
    sides = [np.bincount(y[side], weights[side]) for side in (left, ~left) if side.any()]
    return sum(side.sum() - (side**2).sum() / side.sum() for side in sides)


@given(problems(), st.sampled_from([0.01, 0.5, 1.0, 2.5, 40.0]))
def test_each_stump_is_one_that_scikit_learn_could_choose_and_has_its_say(problem, rate):
    """scikit-learn breaks ties at random, so the rounds are checked one by one on its own weights."""
    X, y, _ = problem
    weights, n_classes = np.full(len(y), 1 / len(y)), y.max() + 1
    for column, threshold, left_class, right_class, say in our_stumps(X, y, 12, rate):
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
