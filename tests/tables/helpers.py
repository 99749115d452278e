import numpy as np
import pandas as pd

from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from tests.support.tables import save


def load_as_is(data, **options):
    return load_dataset(data, TableSettings.of({"target": "outcome"} | options))


def load(table, **options):
    """A frame goes through its CSV."""
    return load_as_is(table if isinstance(table, str) else save(table), **options)


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.features, other.features, check_exact=True)
    for part in ("labels", "groups", "times"):
        np.testing.assert_array_equal(getattr(one, part), getattr(other, part))
    assert (one.schema.classes, one.schema.left_out) == (other.schema.classes, other.schema.left_out)
