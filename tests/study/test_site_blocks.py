import numpy as np
import pytest

from swarmsift.study.site_blocks import site_blocks
from tests.support.studies import result_of
from tests.support.tables import clinic


@pytest.mark.parametrize(
    ("sizes", "blocks"),
    [
        ([50, 12, 30], [0, 1, 2]),
        ([30, 1, 50, 2], [0, 1, 1, 1]),
        ([30, 1, 50, 15], [0, 2, 1, 2]),
        ([5, 5, 5, 5, 5], [0, 0, 1, 1, 1]),
        ([50, 9], [0, 1]),
    ],
)
def test_only_sites_that_could_give_a_row_away_share_a_block(sizes, blocks):
    assert site_blocks(np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])).tolist() == blocks


def test_many_rows_of_one_subject_are_no_block():
    assert site_blocks([np.arange(40), np.full(25, 40), np.arange(41, 71)]).tolist() == [0, 0, 1]


def test_the_result_does_not_hold_the_error_of_a_sites_only_row():
    table = clinic(121).assign(centre=["Bern"] * 50 + ["Lyon"] * 40 + ["Oslo"] * 30 + ["Alone"])
    table["outcome"] = table.glucose + np.random.default_rng(0).normal(size=121) * 5
    result = result_of(table, sites="centre", model="ridge", metric="mae", budget=4)
    intervals = [*result.metrics.values(), result.baseline, result.linear, *(point.estimate for point in result.front)]
    assert len(result.outer_features) == 4
    assert {len(interval.folds) for interval in intervals} == {3}
    assert result.metrics["mae"].mean == pytest.approx(result.sites.overall.metrics["mae"].mean)
