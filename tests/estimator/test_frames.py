import pandas as pd

from swarmsift.estimator.frames import PlainFrame
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from tests.support.tables import clinic


def test_columns_are_typed_as_in_a_study_but_none_is_left_out():
    table = clinic().assign(code=["007", "010"] * 60, dose=["5 mg", "7.5 mg"] * 60, answer=["Yes", "yes", "no"] * 40)
    features = PlainFrame().fit_transform(table.drop(columns="outcome"))
    expected = load_dataset(table, TableSettings(target="outcome")).features
    pd.testing.assert_frame_equal(features.drop(columns="patient_id"), expected)
