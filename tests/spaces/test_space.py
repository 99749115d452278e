import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.spaces import Choice, Range, SearchSpace

PARAMETERS = [
    Range(0.1, 1000, log=True),
    Range(-5, 5),
    Range(1000, 1001),
    Range(1, 7, integer=True),
    Range(1, 500, log=True, integer=True),
    Range(2, 2),
]


@given(st.sampled_from(PARAMETERS), st.floats(0, 1))
def test_a_decoded_value_is_in_range_and_survives_encoding(parameter, gene):
    value = parameter.decode(gene)
    assert parameter.low <= value <= parameter.high
    assert isinstance(value, int if parameter.integer else float)
    assert parameter.decode(parameter.encode(value)) == value


@pytest.mark.parametrize("parameter", [Range(1, 4, integer=True), Choice((1, 2, 3, 4))])
def test_each_of_a_few_values_gets_an_equal_share(parameter):
    values = [parameter.decode(gene) for gene in (np.arange(400) + 0.5) / 400]
    assert np.bincount(values).tolist() == [0, 100, 100, 100, 100]
    assert parameter.decode(1.0) == 4


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(5, 12), st.floats(0, 1))
def test_repair_changes_as_few_bits_as_the_limits_allow(seed, smallest, largest, density):
    rng = np.random.default_rng(seed)
    space = SearchSpace("abcdefghijkl", keep="bk", min_features=smallest, max_features=largest)
    masks = rng.random((10, 12)) < density
    repaired = space.repair(masks, rng.random(masks.shape))
    wanted = masks | space.kept
    assert repaired[:, [1, 10]].all()
    assert repaired.sum(axis=1).tolist() == wanted.sum(axis=1).clip(smallest, largest).tolist()
    assert (repaired ^ wanted).sum() == np.abs(repaired.sum(axis=1) - wanted.sum(axis=1)).sum()


@pytest.mark.parametrize(
    "limits", [{"min_features": 4}, {"min_features": 3, "max_features": 2}, {"keep": "ab", "max_features": 1}]
)
def test_limits_that_conflict_are_refused(limits):
    with pytest.raises(ValueError, match="features"):
        SearchSpace("abc", **limits)
