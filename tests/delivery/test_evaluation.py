"""The frozen model on a new table whose rows come in groups."""

import numpy as np
import pandas as pd
import pytest

import swarmsift
from tests.support.studies import study
from tests.support.tables import clinic, save


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("sites")
    patients = [f"{n:07}" if n % 2 else f"P{n:03}" for n in range(240)]
    table = clinic(240).assign(patient_id=patients, site=np.repeat(list("ABCDEF"), 40))
    return study(save(table, root / "table.csv"), root / "study", groups="site", outer=0).folder


def auc(folder, table):
    return swarmsift.evaluate(folder, table, report=False).metrics["roc_auc"]


@pytest.mark.parametrize("sites", ["Y", "YZ"])
def test_intervals_on_few_sites_are_no_narrower_than_those_of_rows(folder, sites):
    new = clinic(100, seed=1)
    with pytest.warns(UserWarning, match="By 'site', the rows form .* resampling rows"):
        found = auc(folder, new.assign(site=np.resize(list(sites), 100)))
    by_rows = auc(folder, new)
    assert found.low <= by_rows.low < by_rows.high <= found.high


def test_repeated_patients_of_a_single_site_are_still_drawn_whole(folder):
    once = clinic(60, seed=1)
    with pytest.warns(UserWarning, match="one group"):
        found = auc(folder, pd.concat([once] * 5).assign(site="Z"))
    assert found.low == pytest.approx(auc(folder, once).low, abs=0.01)


def test_training_patients_are_found_however_their_identifier_is_spelt(folder):
    new = clinic(6, seed=1).assign(patient_id=["1", "3.0", "p002", "P004", "", "999"])
    assert swarmsift.evaluate(folder, new).identifiers_in_training == {"patient_id": 4}
