"""Studies that cross between the oldest libraries that are allowed and the newest, and an old SQLite."""

import json
import re
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.support.environments import other, run_in
from tests.support.tables import clinic, save

MODELS = ["random-forest", "adaboost", "hist-gradient-boosting", "average"]
MAKE = """
import sys, sklearn, swarmsift
print(sklearn.__version__)
for model in sys.argv[2:]:
    folder = f"{sys.argv[1]}-{model}"
    options = dict(searcher="random", budget=2, folds=2, outer=0, engine="inline", tracking_uri="none")
    swarmsift.run("table.csv", target="outcome", model=model, keep="glucose,smoker,ward", out=folder, **options)
    swarmsift.predict(folder, "new.csv").to_csv(f"{folder}.csv")
"""
OPEN = """
import json, sys, warnings
from swarmsift import predict
notes = {}
for folder in sys.argv[1:]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        predict(folder, "new.csv").to_csv(f"{folder}-elsewhere.csv")
    notes[folder] = [str(warning.message) for warning in caught]
print(json.dumps(notes))
"""
ON_OLD_SQLITE = """
import sqlite3, pandas, swarmsift
from sklearn.naive_bayes import GaussianNB
options = dict(model="naive-bayes", searcher="random", budget=6, outer=2, engine="inline", tracking_uri="none")
swarmsift.run("table.csv", target="outcome", out="study", **options)
print(sqlite3.sqlite_version, swarmsift.resume("study", budget=8).proposals)
table = pandas.read_csv("table.csv")
search = swarmsift.SiftSearchCV(GaussianNB(), budget=6, searcher="random", tracking_uri="sqlite:///mlflow.db")
search.fit(table[["glucose", "pressure"]], table.outcome)
"""


@pytest.fixture(autouse=True)
def tables():
    save(clinic(200))
    save(clinic(100, seed=1), "new.csv")


@pytest.mark.parametrize(("maker", "opener"), [("oldest", "newest"), ("newest", "oldest")])
def test_a_study_predicts_under_another_scikit_learn(maker, opener):
    made_with = run_in(maker, "-c", MAKE, maker, *MODELS).stdout.strip()
    notes = json.loads(run_in(opener, "-c", OPEN, *(f"{maker}-{model}" for model in MODELS)).stdout)
    for folder, own in notes.items():
        assert all(f"saved with scikit-learn {made_with}" in note and "fitted again" in note for note in own), own
        there, here = (pd.read_csv(f"{folder}{ending}.csv") for ending in ("", "-elsewhere"))
        # Another version may draw a forest's rows anew. A model that is used without a note has no such leeway.
        assert (there.probability_ill - here.probability_ill).abs().mean() < (0.05 if own else 1e-6)
    assert notes[f"{maker}-random-forest"], "these two versions can load each other's forests: choose others"


def test_a_default_run_on_the_newest_libraries_shows_no_warning():
    commands = [
        ["run", "table.csv", "--target", "outcome", "--budget", 30, "--outer", 2, "--workers", 1, "--out", "study"],
        ["predict", "study", "new.csv"],
        ["evaluate", "study", "new.csv"],
    ]
    for command in commands:
        assert not re.search(r"\wWarning|deprecated", run_in("newest", "-m", "swarmsift", *command).stderr)
    assert json.loads(Path("study/result.json").read_text())["failed_candidates"] == 0


def test_studies_run_and_resume_on_sqlite_3_30_and_say_that_mlflows_store_needs_more():
    old = other("sqlite-3.30.1") / "lib" / "libsqlite3.so.0"
    # This Python was built for a later one, and starts only if that stands behind for the functions that are new.
    later = next(file.path for file in psutil.Process().memory_maps() if "sqlite3.so" in file.path)
    ran = run_in("oldest", "-c", ON_OLD_SQLITE, LD_PRELOAD=f"{old}:{later}")
    assert ran.stdout.split() == ["3.30.1", "8"]
    assert "MLflow requires SQLite >= 3.31" in ran.stderr
