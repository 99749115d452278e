"""A stored study always predicts. tests/services has studies that another scikit-learn really made."""

import json
import re
import shutil
import sqlite3
import warnings
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import expon
from sklearn.metrics import f1_score, make_scorer
from sklearn.naive_bayes import GaussianNB

import swarmsift
from swarmsift import InputError, StudyError
from tests.support import ROOT
from tests.support.studies import study
from tests.support.tables import clinic, cohort, save

NEW = clinic(40, seed=1)
STORED = ROOT / "tests" / "stored"


def contents(folder="study"):
    """But for the files that SQLite keeps beside a journal that is read."""
    files = (file for file in Path(folder).rglob("*") if file.is_file() and not file.name.endswith(("-shm", "-wal")))
    return {file: file.read_bytes() for file in files}


def saved_with(version):
    file = Path("study/model/requirements.txt")
    file.write_text(re.sub(r"scikit-learn==\S+", f"scikit-learn=={version}", file.read_text()))


def edit_model(old, new):
    with zipfile.ZipFile("study/model/model.skops") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert old in files["schema.json"]
    with zipfile.ZipFile("study/model/model.skops", "w") as archive:
        for name, content in (files | {"schema.json": files["schema.json"].replace(old, new)}).items():
            archive.writestr(name, content)


def assert_refitted_alike(expected, reason, tolerance=1e-6):
    before = contents()
    with pytest.warns(UserWarning, match=f"{reason}.* fitted again"):
        found = swarmsift.predict("study", NEW)
    pd.testing.assert_frame_equal(found, expected, atol=tolerance)
    assert contents() == before


def three_classes(table):
    return table.assign(outcome=pd.cut(table.glucose + table.pressure.fillna(80), [0, 170, 200, 999]).astype(str))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (clinic(), {"model": "average", "budget": 6, "min_sensitivity": 0.8}),
        (clinic(), {"model": "logistic,naive-bayes", "searcher": "pso", "outliers": "iqr"}),
        (three_classes(clinic()), {"model": "svm", "metric": "balanced_accuracy", "calibrate": "winner"}),
        (clinic().assign(outcome=lambda rows: rows.glucose * 2), {"model": "ridge", "drop": "glucose"}),
        (clinic(), {"model": "logistic", "metric": make_scorer(f1_score), "params": {"C": expon()}}),
        (cohort()[0], {"model": "logistic", "duration": "years", "horizon": 5, "outliers": "iqr", "budget": 6}),
    ],
    ids=["average", "one of several families", "three classes", "quantity", "Python objects", "follow-up"],
)
def test_a_model_that_cannot_be_loaded_is_fitted_again_as_it_was(table, options):
    study(table, outer=0, **options)
    expected = swarmsift.predict("study", NEW)
    Path("study/model/model.skops").write_bytes(b"cut off")
    assert_refitted_alike(expected, "cannot be loaded")


def test_a_pick_is_refitted_and_so_is_a_study_that_is_being_extended():
    result = study(clinic(), model="logistic")
    assert swarmsift.pick("study", max_features=1).features != result.features
    expected = swarmsift.predict("study", NEW)
    Path("study/.reopened").touch()
    shutil.rmtree("study/model")
    assert_refitted_alike(expected, "cannot be loaded")


def test_a_journal_of_an_earlier_evaluator_is_calibrated_anew():
    study(clinic(), model="logistic", searcher="random", outer=0)
    expected = swarmsift.predict("study", NEW)
    with closing(sqlite3.connect("study/journal.sqlite")) as journal, journal:
        journal.execute("UPDATE outcomes SET evaluator = 0")
    shutil.rmtree("study/model")
    assert_refitted_alike(expected, "cannot be loaded")


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_released_study_is_refitted_to_the_model_that_it_holds(cli, stored):
    shutil.copytree(stored / "finished", "study")
    with warnings.catch_warnings(action="ignore"):  # Under another scikit-learn than its own, this is a refit too.
        expected = swarmsift.predict("study", NEW)
    saved_with("1.8.0")
    # The first release's calibration stopped a little short of its optimum.
    assert_refitted_alike(expected, r"saved with scikit-learn 1\.8\.0", tolerance=1e-4)
    ran = cli("evaluate", "study", save(NEW))
    assert (ran.code, "fitted again" in ran.stderr) == (0, True)


def test_another_versions_model_is_used_only_if_it_still_gives_its_recorded_answer():
    study(clinic(), model="logistic", outer=0)
    expected = swarmsift.predict("study", NEW)
    saved_with("1.8.0")
    with warnings.catch_warnings(action="error"):
        assert swarmsift.predict("study", NEW).equals(expected)
    file = Path("study/model/example_answer.json")
    record = json.loads(file.read_text())
    record["answer"]["probability_ill"] += 0.001
    file.write_text(json.dumps(record))
    assert_refitted_alike(expected, r"saved with scikit-learn 1\.8\.0")


def test_nothing_in_the_folder_is_run_without_trust():
    study(clinic(), model="logistic", outer=0)
    expected = swarmsift.predict("study", NEW)
    for file in Path("study/model/code").rglob("*.py"):
        file.write_text("raise SystemExit('this ran')")
    assert swarmsift.predict("study", NEW).equals(expected)
    edit_model(b'"StandardScaler"', b'"UnknownScaler"')
    with pytest.raises(InputError, match="--trust"):
        swarmsift.predict("study", NEW)
    saved_with("1.8.0")  # Whose own types may be unknown here.
    assert_refitted_alike(expected, r"saved with scikit-learn 1\.8\.0")


def test_what_cannot_be_fitted_again_is_used_if_it_loads_and_else_names_the_remedy():
    study(clinic(), model=GaussianNB(), outer=0)
    expected = swarmsift.predict("study", NEW, trust=True)
    saved_with("1.8.0")
    Path("study/model/example_answer.json").unlink()
    with pytest.raises(InputError, match="--trust"):
        swarmsift.predict("study", NEW)
    with pytest.warns(UserWarning, match="may differ from the study's"):
        assert np.allclose(swarmsift.predict("study", NEW, trust=True).probability_ill, expected.probability_ill)
    Path("study/model/model.pkl").write_bytes(b"cut off")
    with pytest.raises(StudyError, match=r"Python object.*requirements\.txt"):
        swarmsift.predict("study", NEW, trust=True)
