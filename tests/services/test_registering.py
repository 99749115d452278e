"""`register` through each door, with the writer in its own process."""

from pathlib import Path

import mlflow
import pandas as pd
import pytest

import swarmsift
from tests.support.processes import flags
from tests.support.tracking import default_store

STUDY = """
data = "table.csv"
target = "outcome"
model = "logistic"
budget = 6
outer = 2
engine = "inline"
register = "first"
"""


def test_the_name_comes_from_a_toml_python_or_an_option_and_is_remembered_until_it_is_cleared(table, cli):
    Path("mine.toml").write_text(STUDY)
    assert "models:/first/1" in cli("run", "mine.toml", "--out", "study").stderr
    before = swarmsift.predict("study", table).prediction.tolist()
    swarmsift.pick("study", max_features=1)
    assert "models:/second/1" in cli("sync", "study", "--register", "second").stderr
    assert "models:/third/1" in cli("pick", "study", "--register", "third").stderr
    swarmsift.resume("study", budget=7, register="fourth")
    assert "registered" not in cli("resume", "study", "--budget", 8, "--register", "").stderr

    versions = mlflow.MlflowClient(default_store()).search_model_versions()
    editions = sorted((one.tags["edition"], one.name) for one in versions)
    assert editions == [("1", "first"), ("2", "first"), ("2", "second"), ("3", "third"), ("4", "fourth")]
    assert mlflow.pyfunc.load_model("models:/first/1").predict(pd.read_csv(table)).prediction.tolist() == before


@pytest.mark.parametrize("name", ["what next?", "100%25 done"])
def test_a_first_study_in_a_working_directory_of_any_name_is_registered(name, cli, monkeypatch):
    Path(name).mkdir()
    monkeypatch.chdir(name)
    options = flags(engine="inline", model="logistic", budget=3, outer=0, out="study", register="iris")
    assert "models:/iris/1" in cli("run", "iris", *options).stderr
    assert len(swarmsift.predict("study", "iris")) == 150
    assert [path.name for path in Path.cwd().parent.iterdir()] == [name]
