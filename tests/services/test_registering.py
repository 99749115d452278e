"""`register` through each door, with the writer in its own process."""

from pathlib import Path

import mlflow
import pandas as pd

import swarmsift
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
