import pandas as pd
from sklearn import config_context

import swarmsift
from tests.support.studies import study
from tests.support.tables import clinic


def test_scikit_learns_global_settings_change_no_answer():
    with config_context(transform_output="pandas", enable_metadata_routing=True):
        study(clinic(), model="logistic", keep="ward,pressure", budget=2, outer=0)
        predicted, explained = swarmsift.predict("study", clinic(20, seed=1)), swarmsift.explain("study")
    pd.testing.assert_frame_equal(predicted, swarmsift.predict("study", clinic(20, seed=1)))
    assert explained == swarmsift.explain("study")
