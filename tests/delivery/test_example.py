import numpy as np
import pandas as pd
import pytest

from swarmsift.delivery.example import example_row
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.settings import FileSettings, TableSettings


@pytest.mark.parametrize("pattern", ["0.0000{}%", "{},5 kg", "${},000", "{}/03/2021", "{}e-12"])
def test_the_example_is_read_as_a_value_within_the_tables_range(pattern):
    table = pd.DataFrame({"x": [pattern.format(number) for number in np.arange(60) % 7 * 2 + 13], "y": [0, 1] * 30})
    dataset = load_dataset(table, TableSettings(target="y", numeric=["x"], independent=True))
    example = example_row(dataset.features, dataset.schema)
    (value,) = read_new_rows(example, FileSettings(), dataset.schema, ["x"], labelled=False).features.x
    assert dataset.features.x.min() < value < dataset.features.x.max()
    assert value not in set(dataset.features.x)
