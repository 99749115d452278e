"""The rankings, on tables whose true columns are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import rankdata, zscore
from threadpoolctl import threadpool_limits

from swarmsift.trainables.preparation import ColumnKind
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.selection.relevance import relevance
from swarmsift.trainables.selection.rules import RANKINGS
from swarmsift.trainables.target import Classes, Quantity


@pytest.fixture(params=RANKINGS)
def rank(request):
    def order_of(table, target, owner=None, kept=None, weights=None):
        table, owner = np.asarray(table, np.float32), np.arange(len(table)) if owner is None else np.array(owner)
        target = Quantity(target) if target.dtype.kind == "f" else Classes.numbered(target.astype(int))
        target = replace(target, weights=weights)
        kinds = np.where(np.bincount(owner)[owner] > 1, ColumnKind.LEVEL, ColumnKind.NUMBER)
        fold = PreparedFold(table, table[:, :0], owner, kinds, target, target, seed=0)
        order = RANKINGS[request.param](RankedRows(fold), kept).tolist()
        assert sorted(order) == list(range(owner.max() + 1))
        return order

    return order_of


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_slopes_bends_and_pairs_lead(rank, rng, classes):
    x = rng.normal(size=(80, 600))
    target = x[10] + 0.8 * x[20] ** 2 + 1.5 * x[30] * x[40] + 0.3 * rng.normal(size=600)
    if classes:
        target = target.argsort().argsort() * classes // 600
    assert set(rank(x, target)[:5]) > {10, 20, 30, 40}  # One column of noise may be lucky.


def test_a_strong_column_does_not_drown_a_weak_one(rank, rng):
    x = rng.uniform(size=(200, 300))
    assert rank(x, 10 * x[50] + x[60] + 0.1 * rng.normal(size=300))[:2] == [50, 60]


def test_a_twin_falls_behind_a_weaker_column_that_adds_something(rank, rng):
    x = rng.normal(size=(30, 400))
    x[1] = x[0] + 0.1 * x[1]
    target = 2 * x[0] + x[2] > rng.logistic(size=400)
    assert rank(x, target)[:2] in ([0, 2], [1, 2])
    assert rank(x, target, kept=np.arange(30) == 1)[:2] == [1, 2]


def test_many_copies_do_not_thin_out_the_strongest_signal(rank, rng):
    x = rng.normal(size=(30, 400))
    x[:10] = x[0] + 0.05 * rng.normal(size=(10, 400))
    assert rank(x, 2 * x[0] + x[20] > rng.logistic(size=400))[0] < 10


def test_a_category_counts_once_and_gains_nothing_from_its_width(rank, rng):
    x, useful, useless = rng.normal(size=(10, 500)), rng.integers(4, size=500), rng.integers(50, size=500)
    table = np.vstack([x, useful == np.arange(4)[:, None], useless == np.arange(50)[:, None]])
    target = 0.7 * x[3] + 2 * (useful % 2) - 1 > rng.logistic(size=500)
    assert set(rank(table, target, [*range(10), *[10] * 4, *[11] * 50])[:2]) == {3, 10}


def test_a_column_that_marks_a_class_of_one_row_does_not_lead(rank, rng):
    x, target = rng.normal(size=(20, 200)), np.arange(200) % 2
    target[:3] = 2, 3, 3
    x[5] += target == 1
    x[6] = target == 2
    assert rank(x, target)[0] == 5


def test_outliers_and_units_change_nothing(rank, rng):
    x = rng.normal(size=(12, 100))
    target = x[0] > rng.logistic(size=100)
    assert rank(x, target) == rank(np.exp(5 * x), target)


def test_constant_columns_come_last(rank, rng):
    x = rng.normal(size=(8, 50))
    x[[0, 4]] = 7
    assert set(rank(x, x[1] > 0)[-2:]) == {0, 4}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("table", [[[1, 2, 3]], [[0, 0, 0]], [[0, 0, 0], [1, 1, 1]], [[0, 1, 1], [0, 1, 1]]])
@pytest.mark.parametrize("target", [[0, 1, 1], [0, 1, 2], [0, 0, 0], [1.5, 1.5, 1.5], [0.1, 0.2, 9.0]])
def test_tiny_and_flat_tables_are_ranked(rank, table, target):
    assert len(rank(table, np.array(target))) == len(table)


def test_a_few_true_columns_lead_20_000(rank):
    x, target = np.random.default_rng(0).normal(size=(20_000, 100)), np.arange(100) % 2
    x[[5, 9_000, 19_999]] += 1.6 * target
    assert set(rank(x, target)[:3]) == {5, 9_000, 19_999}


def test_a_long_table_is_sampled_without_losing_its_rare_class(rank):
    x, target = np.random.default_rng(0).normal(size=(20, 100_000)), np.arange(100_000) < 15
    x[7] += 2 * target
    assert rank(x, target)[0] == 7


def test_noise_stays_under_the_floor(rng):
    table = zscore(rankdata(rng.normal(size=(301, 200)), axis=1), axis=1).astype(np.float32)
    assert relevance(table[1:], table[:1], np.arange(300)).chance.mean() < 0.15


def test_the_number_of_blas_threads_changes_nothing(rank, rng):
    x = rng.normal(size=(300, 500))
    orders = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            orders.append(rank(x, x[0] + x[1] * x[2] > 0))
    assert orders[0] == orders[1]


@pytest.mark.parametrize("rank", ["forward", "combined"], indirect=True)
def test_a_column_that_only_helps_beside_another_beats_a_proxy_that_adds_nothing(rank, rng):
    signal, nuisance, *noise = rng.normal(size=(8, 500))
    measured = signal + nuisance
    proxies = [measured + 0.7 * own for own in noise[:3]]
    assert set(rank([measured, nuisance, *proxies, *noise[3:]], signal + 0.1 * noise[5])[:2]) == {0, 1}


@pytest.mark.parametrize("rank", ["forward", "combined"], indirect=True)
def test_a_rare_flag_that_meets_a_rare_class_does_not_beat_a_broad_signal(rank, rng):
    target = np.arange(700) < 40
    flag, broad = np.arange(700) < 2, zscore(rng.normal(size=700)) + 0.95 * target
    assert rank([flag, broad, *rng.normal(size=(5, 700))], target)[0] == 1


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_slopes_bends_and_pairs_of_the_heavy_rows_lead(rank, rng, classes):
    x, is_heavy = rng.normal(size=(50, 1200)), np.arange(1200) < 600
    target = np.where(is_heavy, x[10] + 0.8 * (x[20] ** 2 - 1) + 1.5 * x[30] * x[40], 3 * x[5]) + 0.3 * x[0]
    if classes:
        target = target.argsort().argsort() * classes // 1200
    assert rank(x[1:], target)[0] == 4
    assert set(rank(x[1:], target, weights=np.where(is_heavy, 2, 0.002))[:5]) > {9, 19, 29, 39}


def test_columns_are_twins_by_the_heavy_rows(rank, rng):
    x, is_heavy = rng.normal(size=(30, 800)), np.arange(800) < 400
    x[1, is_heavy] = x[0, is_heavy] + 0.1 * x[1, is_heavy]
    target = 2 * x[0] + x[2] > rng.logistic(size=800)
    assert rank(x, target, weights=np.where(is_heavy, 2, 0.002))[:2] in ([0, 2], [1, 2])


@pytest.mark.filterwarnings("error")
def test_constant_columns_come_last_however_uneven_the_weights(rank, rng):
    x = rng.normal(size=(8, 3000))
    x[[0, 4]] = 7
    assert set(rank(x, x[1] > 0, weights=rng.lognormal(0, 6, 3000))[-2:]) == {0, 4}


def ranked_rows(table, labels, weights):
    table, owner = table.astype(np.float32), np.arange(len(table))
    target = replace(Classes.numbered(labels.astype(int)), weights=weights)
    return RankedRows(PreparedFold(table, table[:, :0], owner, np.zeros(len(table)), target, target, seed=0))


def test_whole_number_weights_give_the_ranks_of_repeated_rows(rng):
    x, labels, counts = rng.normal(size=(5, 80)).round(1), np.arange(80) % 3, rng.integers(1, 5, 80)
    repeated = ranked_rows(x.repeat(counts, axis=1), labels.repeat(counts), None)
    weighted = ranked_rows(x, labels, counts.astype(float))
    np.testing.assert_allclose(weighted.table.repeat(counts, axis=1), repeated.table, atol=1e-5)
    np.testing.assert_allclose(weighted.targets.repeat(counts, axis=1), repeated.targets, atol=1e-5)


def test_uneven_weights_do_not_lift_noise_above_the_floor(rng):
    rows = ranked_rows(rng.normal(size=(300, 400)), np.arange(400) % 2, rng.lognormal(0, 1.2, 400))
    assert rows.relevance.chance.mean() < 0.15


def test_the_light_cases_of_a_case_control_sample_keep_their_evidence(rng):
    x, is_case = rng.normal(size=(50, 400)), np.arange(400) % 2 == 1
    x[7] += 0.7 * is_case
    plain, weighted = (ranked_rows(x, is_case, weights).relevance for weights in (None, np.where(is_case, 0.02, 2)))
    assert weighted.chance[7] == pytest.approx(plain.chance[7], abs=0.05)
    assert weighted.chance.argmax() == 7
