"""Signals that lie between near twins."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import swarmsift
from swarmsift.trainables.preparation import ColumnKind
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.selection import combined_ranking, forward_ranking
from swarmsift.trainables.selection.differences import leading_features
from swarmsift.trainables.selection.ranks import RankedRows
from swarmsift.trainables.target import Classes, Quantity
from tests.support.studies import study

ROWS = 300


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def ranked(table, target, weights=None, subjects=None):
    table = np.asarray(table, np.float32)
    target = Quantity(target) if target.dtype.kind == "f" else Classes.numbered(target.astype(int))
    target = replace(target, weights=weights)
    kinds = np.full(len(table), ColumnKind.NUMBER)
    fold = PreparedFold(table, table[:, :0], np.arange(len(table)), kinds, target, target, seed=0, subjects=subjects)
    return RankedRows(fold)


def leading(rows):
    return leading_features(rows, forward_ranking.rank(rows))


def before_and_after(rng):
    """Column 5 is column 4 plus a small change, and only the change matters."""
    x, change = rng.normal(size=(100, ROWS)), rng.normal(size=ROWS)
    x[5] = x[4] + 0.1 * change
    return x, change + 0.5 * rng.normal(size=ROWS)


@pytest.mark.parametrize("as_classes", [False, True])
def test_a_measurement_before_and_after_leads_the_ranking(rng, as_classes):
    x, target = before_and_after(rng)
    rows = ranked(x, target > 0 if as_classes else target)
    assert set(combined_ranking.rank(rows)[:2]) == {4, 5}
    kept_first = combined_ranking.rank(rows, kept=np.arange(100) == 9)
    assert (kept_first[0], set(kept_first[1:3]), len(kept_first)) == (9, {4, 5}, 100)


def test_twins_that_share_a_signal_are_left_to_the_rankings(rng):
    x, _ = before_and_after(rng)
    assert leading(ranked(x, x[4] + x[7] + 0.5 * rng.normal(size=ROWS))) == []


def test_twins_that_differ_in_one_odd_row_are_left_too(rng):
    x, target = rng.normal(size=(20, ROWS)), rng.normal(size=ROWS)
    x[5] = x[4]
    x[5, 0] += 1
    target[0] = 30
    assert leading(ranked(x, target)) == []


def test_a_few_subjects_are_not_learnt_by_heart(rng):
    subjects = np.arange(12).repeat(25)
    x = rng.normal(size=(12, 12))[:, subjects] + rng.normal(0, 0.01, (12, ROWS))
    assert leading(ranked(x, rng.normal(size=12)[subjects], subjects=subjects)) == []


def test_rows_count_by_their_weights(rng):
    x, target = before_and_after(rng)
    target[150:] = 5 * rng.normal(size=150)
    assert leading(ranked(x, target)) == []
    assert set(leading(ranked(x, target, np.repeat([1, 0.001], 150)))) >= {4, 5}


def test_a_few_wavelengths_of_a_spectrum_give_its_concentration(rng):
    concentration, baseline = rng.normal(size=(2, ROWS, 1))
    peak = np.exp(-np.square(np.linspace(-3, 3, 30)))
    table = pd.DataFrame(baseline + 0.02 * concentration * peak + rng.normal(0, 0.001, (ROWS, 30))).add_prefix("w")
    table["outcome"] = concentration[:, 0] + rng.normal(0, 0.2, ROWS)
    result = study(table[:150], model="ridge", budget=150, outer=0, max_features=3, independent=True)
    assert r2_score(table.outcome[150:], swarmsift.predict(result.folder, table[150:]).prediction) > 0.85
