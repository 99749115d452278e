from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.explanation.columns import ColumnValues
from swarmsift.explanation.curves import Curves
from swarmsift.tables.schema import Column


def values_of(cells, weights=None, groups=None, name="x"):
    is_text = any(isinstance(cell, str) for cell in cells)
    column, cells = Column(name=name, kind="category" if is_text else "number"), pd.Series(cells, dtype=object)
    weights, groups = (
        np.ones(len(cells)) if weights is None else weights,
        np.arange(len(cells)) if groups is None else groups,
    )
    return ColumnValues(column, cells if is_text else cells.astype(float), weights, groups)


def curves_of(predict, table, weights):
    model = SimpleNamespace(predict=lambda rows: np.asarray(predict(rows), float)[:, None])
    return Curves(model, table, weights, seed=0).of([values_of(table[name], weights, name=name) for name in table])


@pytest.mark.parametrize("rows", [400, 5000])
def test_a_curve_is_the_mean_prediction_over_the_weighted_rows(rows):
    table = pd.DataFrame({"dose": np.linspace(0, 100, rows), "flag": np.arange(rows) % 2.0})
    table.loc[::10, "dose"] = np.nan
    dose, flag = curves_of(lambda rows: rows.dose.fillna(200) + 1000 * rows.flag, table, 1 + 2 * table.flag.to_numpy())
    assert [point.predicted[0] for point in dose.points] == pytest.approx(
        [one.value + 750 for one in dose.points], abs=40
    )
    assert dose.gap[0] - dose.points[0].predicted[0] == pytest.approx(200 - dose.points[0].value)
    assert (dose.kind, dose.points[0].value, dose.points[-1].value) == ("range", 5, 95)
    assert (flag.kind, flag.gap, [point.value for point in flag.points]) == ("values", None, [0, 1])


def test_rare_categories_share_one_nameless_point():
    table = pd.DataFrame({"job": pd.Series(["nurse"] * 9 + ["clerk"] * 20 + ["mayor", "bishop"], dtype=object)})
    pay = {"nurse": 1, "clerk": 2, "mayor": 10, "bishop": 20}
    (curve,) = curves_of(lambda rows: rows.job.map(pay), table, np.ones(31))
    assert [(point.value, point.predicted) for point in curve.points] == [("clerk", [2]), ("nurse", [1])]
    assert curve.other_categories == [15]


def test_one_subjects_category_is_rare_however_many_rows_it_has_but_one_sites_is_not():
    cells = ["mayor"] * 10 + ["clerk"] * 490
    assert values_of(cells, groups=np.arange(500) // 10).common == ["clerk"]
    assert values_of(cells, groups=np.arange(500) // 100).common == ["clerk", "mayor"]


@given(st.integers(0, 10**6), st.integers(20, 200), st.sampled_from([1e-6, 1, 1e6]), st.sampled_from([0, 0.6, 0.97]))
def test_a_grid_holds_no_rows_own_value_and_stays_clear_of_the_furthest_rows(seed, rows, scale, share_of_zeros):
    rng = np.random.default_rng(seed)
    cells = scale * rng.lognormal(size=rows) * (rng.random(rows) > share_of_zeros)
    cells[:4] = 1e4 * scale * rng.uniform(1, 2, 4)
    column = values_of(cells)
    assert set(column.grid) & set(cells) <= {0}
    assert max(column.grid) < 1e3 * scale
    assert column.centre in column.grid


@pytest.mark.parametrize("cells", [[np.nan] * 9, [3.5] * 9, [np.nan] * 8 + [2]])
def test_a_column_with_one_value_or_none_has_one_point(cells):
    assert len(values_of(cells).grid) == 1
