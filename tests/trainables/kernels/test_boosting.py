"""Holds the boosting kernel to LightGBM."""

import subprocess
import sys
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import pytest

from swarmsift.trainables.kernels.binning import bin_columns
from swarmsift.trainables.kernels.boosting import boost
from swarmsift.trainables.kernels.boosting_settings import LIBRARY_SETTINGS, Settings
from tests.support.studies import result_of

TOLERANCE = 1e-9
# A build of the library that rounds otherwise breaks ties between splits otherwise, and its later trees then differ.
SHARE_OF_FITS_WITH_TIES = 0.05
N_TEST = 40


class Problem(NamedTuple):
    table: np.ndarray  # A row for each column: the training rows, then `N_TEST` test rows.
    is_category: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    n_classes: int
    weights: np.ndarray | None = None
    max_bin: int = 255
    seed: int = 0


def ours(problem, settings):
    table, is_category, columns, labels, n_classes, weights, max_bin, seed = problem
    bins = bin_columns(table[:, :-N_TEST], table[:, -N_TEST:], is_category, max_bin)
    return boost(bins, columns, labels, n_classes, weights, seed, settings)


def theirs(problem, settings):
    table, is_category, columns, labels, n_classes, weights, max_bin, seed = problem
    family = lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor
    model = family(**LIBRARY_SETTINGS, **settings._asdict(), max_bin=max_bin, random_state=seed)
    X, categories = table[columns].T, np.flatnonzero(is_category[columns]).tolist()
    model.fit(X[:-N_TEST], labels, sample_weight=weights, categorical_feature=categories)
    return model.booster_.predict(X[-N_TEST:], raw_score=True).reshape(N_TEST, -1)


def distance(problem, settings):
    return np.abs(ours(problem, settings)[-1] - theirs(problem, settings)).max()


def random_column(rng, length, is_category):
    if is_category:
        n_categories = rng.choice([1, 2, 3, 4, 8, 30, 2000])
        values = rng.choice(n_categories, length, p=rng.dirichlet(np.full(n_categories, 0.7))).astype(float)
        values[-1] = n_categories + 5  # Training lacks it.
    else:
        values = rng.normal(rng.choice([-5, 0, 0, 5]), 2, length).round(rng.choice([0, 1, 6]))
    values[rng.random(length) < rng.choice([0, 0, 0, 0.3, 0.8, 1])] = rng.choice([0, 0, 2])
    values[rng.random(length) < rng.choice([0, 0, 0, 0, 0.03, 0.3, 0.8, 1])] = np.nan
    values[-2] = np.nan
    return values


def random_problem(rng, n_classes, n_train=None, width=None):
    """With gaps, ties, zeros, constant and empty columns, categories and a rare class."""
    n_train, width = n_train or rng.integers(30, 500), width or rng.integers(1, 16)
    is_category = rng.random(width) < 0.3
    table = np.array([random_column(rng, n_train + N_TEST, kind) for kind in is_category], np.float32)
    labels = rng.normal(size=width) @ np.sin(np.nan_to_num(table[:, :n_train], nan=1)) + rng.normal(size=n_train)
    if n_classes:
        labels = np.digitize(labels, np.quantile(labels, np.sort(rng.random(n_classes - 1))))
        labels[:n_classes] = range(n_classes)
    columns = rng.permutation(width)[: rng.integers(width // 2, width) + 1]
    weights = rng.uniform(0.2, 3, n_train) if rng.random() < 0.5 else None
    max_bin, seed = int(rng.choice([2, 4, 15, 63, 255, 400])), int(rng.integers(2**31))
    return Problem(table, is_category, columns, labels, n_classes, weights, max_bin, seed)


def random_settings(rng, extra_trees):
    return Settings(
        n_estimators=int(rng.integers(1, 25)),
        learning_rate=rng.uniform(0.02, 0.4),
        num_leaves=int(rng.choice([2, 3, 5, 12, 31])),
        min_child_samples=int(rng.choice([1, 3, 10, 20])),
        reg_lambda=rng.choice([0, 1, 10 ** rng.uniform(-6, 2)]),
        colsample_bytree=rng.choice([1, rng.uniform(0.05, 1)]),
        subsample=rng.choice([1, 0.995, 0.7, rng.uniform(0.3, 1)]),
        extra_trees=extra_trees,
        cat_smooth=rng.choice([1, 10, rng.uniform(0.5, 20)]),
        cat_l2=rng.choice([0, 10, rng.uniform(0, 20)]),
        min_data_per_group=int(rng.choice([1, 5, 20, 100])),
    )


@pytest.mark.parametrize("extra_trees", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_scores_are_the_librarys(n_classes, extra_trees):
    rng = np.random.default_rng([n_classes, extra_trees])
    distances = [distance(random_problem(rng, n_classes), random_settings(rng, extra_trees)) for _ in range(60)]
    assert np.mean(np.array(distances) <= TOLERANCE) >= 1 - SHARE_OF_FITS_WITH_TIES


@pytest.mark.parametrize("extra_trees", [False, True])
@pytest.mark.parametrize(("n_train", "width"), [(5000, 12), (80, 400)])
def test_long_and_wide_tables_get_the_librarys_scores(n_train, width, extra_trees):
    problem = random_problem(np.random.default_rng(0), 2, n_train, width)._replace(max_bin=255)
    settings = Settings(10, 0.1, 8, 10, 1.0, 0.5, 0.7, extra_trees, cat_smooth=2, min_data_per_group=5)
    assert distance(problem, settings) <= TOLERANCE


@pytest.mark.parametrize("extra_trees", [False, True])
def test_a_column_may_have_more_categories_than_max_bin(extra_trees):
    rng = np.random.default_rng(0)
    table = rng.integers(2000, size=(1, 10_000 + N_TEST)).astype(np.float32)
    labels = np.sin(table[0, :-N_TEST]) + rng.normal(size=10_000)
    problem = Problem(table, np.array([True]), np.array([0]), labels, 0)
    settings = Settings(10, min_child_samples=5, extra_trees=extra_trees, cat_smooth=2, min_data_per_group=1)
    assert np.ptp(ours(problem, settings)[-1]) > 0
    assert distance(problem, settings) <= TOLERANCE


def plain_problem(n_classes, n_train=120):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3, n_train + N_TEST)).astype(np.float32)
    labels = table[0, :n_train] + rng.normal(size=n_train)
    if n_classes:
        labels = labels.argsort().argsort() * n_classes // (n_train + 9)
    return Problem(table, np.zeros(3, bool), np.arange(3), labels, n_classes)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_each_round_is_the_library_with_that_many_trees_even_after_a_tree_that_cannot_split(n_classes):
    problem = plain_problem(n_classes)
    settings = Settings(12, min_child_samples=30, colsample_bytree=0.3, subsample=0.7, extra_trees=True)
    staged = ours(problem, settings)
    moved = np.diff(staged, axis=0).any(axis=1)
    assert moved.any() and not moved.all()
    for rounds, scores in enumerate(staged, 1):
        np.testing.assert_allclose(scores, theirs(problem, settings._replace(n_estimators=rounds)), 0, TOLERANCE)


@pytest.mark.parametrize("is_category", [False, True])
@pytest.mark.parametrize("value", [0, 3, np.nan])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_without_a_usable_column_scores_are_the_librarys_constant(n_classes, value, is_category):
    problem = plain_problem(n_classes)._replace(is_category=np.full(3, is_category))
    problem.table[:] = value
    assert distance(problem, Settings(3)) <= TOLERANCE


def test_a_class_that_training_lacks_is_never_predicted():
    three = ours(plain_problem(2)._replace(n_classes=3), Settings(5))
    assert np.isfinite(three).all() and (three[..., 2] < -30).all()
    assert set(three[-1].argmax(axis=1)) == {0, 1}
    assert (ours(plain_problem(2)._replace(labels=np.zeros(120, int)), Settings(5)) < -30).all()


def test_a_fit_gives_the_same_bits_each_time_and_leaves_the_bins_alone():
    rng = np.random.default_rng(0)
    table, is_category, columns, labels, n_classes, weights, _, seed = random_problem(rng, 3, 300, 12)
    bins = bin_columns(table[:, :-N_TEST], table[:, -N_TEST:], is_category, 63)
    before, settings = [array.copy() for array in bins], Settings(20, subsample=0.7, extra_trees=True)
    first, second = (boost(bins, columns, labels, n_classes, weights, seed, settings) for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert all(map(np.array_equal, bins, before))


def test_the_settings_load_without_numba():
    code = "import sys, swarmsift.trainables.kernels.boosting_settings; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("names", ["bc", "abc"])
def test_the_last_two_of_a_few_columns_show_their_interaction(names):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, len(names))).round(3), columns=list(names))
    table["outcome"] = (table.b * table.c > 0).astype(int)
    assert result_of(table, model="lightgbm", min_features=len(names), budget=2, outer=0).search_score > 0.9
