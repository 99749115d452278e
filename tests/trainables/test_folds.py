from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.trainables.folds import TEST, TRAIN, Splitter, TooFewRowsError, rows_of
from swarmsift.trainables.outliers import inliers
from swarmsift.trainables.target import Classes, Quantity


def every_split(scopes):
    for scope in scopes:
        yield rows_of(scope.outer)
        for partition in range(len(scope.inner)):
            yield from scope.splits(partition)


@pytest.mark.parametrize("protocol", [{}, {"repeats": 2}, {"holdout": 0.3}])
@pytest.mark.parametrize("n_groups", [40, 400])
@pytest.mark.parametrize("quantity", [False, True])
def test_groups_stay_whole_and_inner_folds_never_see_held_out_rows(protocol, n_groups, quantity):
    rng = np.random.default_rng(0)
    groups, labels = rng.integers(n_groups, size=600), rng.normal(size=600) if quantity else rng.integers(2, size=600)
    splitter = Splitter(Quantity(labels) if quantity else Classes.numbered(labels), groups)
    scopes = splitter.scopes(3, outer=2, seed=1, **protocol)
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in every_split(scopes))
    assert (sum(scope.outer == TEST for scope in scopes) == 1).all()
    assert all(((scope.inner > 0) == (scope.outer == TRAIN)).all() for scope in scopes)
    assert (scopes[0].inner == splitter.scopes(3, outer=0, seed=1, **protocol)[0].inner).all()


def test_a_holdout_is_one_stratified_split_and_repeats_differ():
    labels = (np.arange(155) < 32).astype(int)
    (scope,) = Splitter(Classes.numbered(labels), np.arange(155)).scopes(5, outer=0, seed=0, repeats=2, holdout=0.3)
    (train, test), (_, other) = scope.splits()
    assert (len(train), len(test), labels[test].sum()) == (108, 47, 10)
    assert set(test) != set(other)


@given(st.integers(0, 10**6), st.integers(5, 300), st.sampled_from([None, 0.3]))
def test_with_times_all_training_rows_come_before_all_test_rows(seed, n_dates, holdout):
    rng = np.random.default_rng(seed)
    times, groups = rng.integers(n_dates, size=200).astype(float), rng.integers(600, size=200)
    try:
        scopes = Splitter(Quantity(rng.normal(size=200)), groups, times).scopes(3, outer=3, seed=0, holdout=holdout)
    except TooFewRowsError:
        assert n_dates < 40
        return
    for train, test in list(every_split(scopes))[1:]:
        assert times[train].max() < times[test].min()
        assert set(groups[train]).isdisjoint(groups[test])


def test_outliers_leave_the_training_rows_only():
    rng = np.random.default_rng(0)
    numbers = np.column_stack([rng.uniform(size=100), np.arange(100) >= 95, np.full(100, np.nan)])
    numbers[:4, 0], target = 50, Classes.numbered(np.arange(100) % 2)
    scopes = Splitter(target, np.arange(100), inliers=partial(inliers, numbers, target)).scopes(3, outer=4, seed=0)
    assert rows_of(scopes[0].outer)[0].tolist() == list(range(4, 100))  # A rare flag or a gap is no outlier.
    assert (sum(scope.outer == TEST for scope in scopes) == 1).all()
    assert not any(scope.inner[..., :4].any() or (scope.outer[:4] == TRAIN).any() for scope in scopes)
