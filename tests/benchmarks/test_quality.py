"""The quality benchmark gives every method the same unseen rows, and reports what it measured."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.quality import cache, frames
from benchmarks.quality.methods import Problem
from benchmarks.quality.peers import PEERS
from benchmarks.quality.suites import splits
from benchmarks.quality.summary import summarise
from tests.support import ROOT


@pytest.mark.parametrize("name", frames.SOURCES)
def test_a_raw_table_splits_into_separate_rows_with_every_class(name):
    [(train, test, target, task)] = splits(name, seed=0)
    assert len(train) <= 700
    assert train.index.intersection(test.index).empty
    assert train[target].notna().all()
    if task == "classification":
        assert set(train[target]) == set(test[target])
        assert train[target].nunique() >= 2


@pytest.mark.parametrize("task", ["two classes", "three classes", "regression"])
@pytest.mark.parametrize("method", ["lasso", "forward", "abess"])
def test_a_selector_counts_a_category_as_one_column(method, task):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(500, 12))).add_prefix("x").assign(site=rng.choice(list("abcd"), 500))
    amount = frame["x3"] + frame["x7"] + frame["site"].map({"a": -2, "b": -1, "c": 1, "d": 2}) + rng.normal(size=500)
    frame.loc[::20, "x3"] = np.nan
    if task == "regression":
        problem = Problem(frame, amount, frame, "regression", 0)
    else:
        classes = pd.qcut(amount, 2 if task == "two classes" else 3, labels=False)
        problem = Problem(frame, classes, frame, "classification", 0)
    predictions = PEERS[method](problem).predictions
    assert set(predictions[3].columns) == {"x3", "x7", "site"}
    assert [len(predictions[size].columns) for size in (5, 10)] == [5, 10]


def test_the_summary_compares_table_by_table_and_gives_no_mean_of_a_part():
    figures = {
        "linear": {"a": (0.9, 1), "b": (0.6, 1)},
        "forest": {"a": (0.7, 1), "b": (0.8, 1)},
        "catboost": {"a": (0.8, 1), "b": (0.8, 3)},
        "ours": {"a": (0.85, 3), "b": (0.75, 3)},
        "partial": {"a": (0.99, 1)},
    }
    results = {
        (table, 0, method): [{"score_own": score, "share_own": 0.5, "cpu_seconds": seconds}]
        for method, tables in figures.items()
        for table, (score, seconds) in tables.items()
    }
    text = summarise(results, ["a", "b"], [0], ["ours", "partial"])
    assert "| ours | 0.800 | 50.0% | 0.050 | 3.00 | 1.50 | 2.00 |" in text
    assert "table by table: 0.850" in text
    assert "| partial |  |" in text
    assert "partial lacks results for 1 of 2 tables" in text


def test_the_command_measures_only_what_is_missing_or_to_redo(tmp_path):
    file = tmp_path / "results.jsonl"
    for table in frames.REGRESSION_HELD_OUT:
        cache.append(file, table, 0, "linear", [{"score_own": -5.0, "share_own": 1.0, "cpu_seconds": 1.0}])

    def run(*options):
        command = [sys.executable, "-m", "benchmarks.quality", "--suites", "regression-held-out", "--seeds", "0"]
        command += ["--methods", "linear", "--cache", file, *options]
        return subprocess.check_output(command, cwd=ROOT, text=True)

    assert "| linear | -5.000 |" in run()
    assert "-5.000" not in run("--redo", "linear")
    assert all(split["score_own"] > 0.2 for [split] in cache.read(file).values())
