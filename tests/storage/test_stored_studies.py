"""Folders that a release wrote. Every later release must open and resume them, so they are never made again.

Both are studies of `clinic()` with the `QUICK` settings and costs. `resumed-candidates.csv` is what that
release made of the interrupted one. From format 2 on, the finished one is of an average, which holds every library.
A new format gets a folder of its own beside them.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import swarmsift
from tests.support import ROOT
from tests.support.studies import StopAfter, candidates, query
from tests.support.tables import clinic

FORMATS = sorted((ROOT / "tests" / "stored").iterdir())
PROPOSALS = "SELECT search, position, mask, params FROM proposals"


def part_of(shown, like):
    """Without the fields that a later release added."""
    if isinstance(like, dict):
        return {key: part_of(shown[key], like[key]) for key in like}
    if isinstance(like, list):
        return [part_of(*pair) for pair in zip(shown, like, strict=True)]
    return shown


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_finished_study_opens_predicts_and_extends(cli, stored):
    shutil.copytree(stored / "finished", "study")
    written, before = json.loads(Path("study/result.json").read_text()), set(query("study", PROPOSALS))
    shown = json.loads(cli("show", "study", "--json").stdout)
    assert part_of(shown, like=written) == written
    assert swarmsift.evaluate("study", clinic(300, seed=1)).metrics["roc_auc"].mean > 0.8
    assert cli("figures", "study").code == 0
    assert swarmsift.pick("study", max_cost=written["front"][1]["limit"]).features == written["front"][1]["features"]
    assert swarmsift.resume("study", budget=50).proposals == 50
    assert before < set(query("study", PROPOSALS))


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_an_interrupted_study_resumes_with_its_history(cli, stored):
    shutil.copytree(stored / "interrupted", "study")
    before = set(query("study", PROPOSALS))
    assert json.loads(cli("show", "study", "--json").stdout)["state"] == "stopped"
    result = swarmsift.resume("study", observer=(observer := StopAfter()))
    assert observer.notes == []  # It says so if the replay differs.
    assert (result.proposals, result.estimate.mean > 0.75) == (40, True)
    pd.testing.assert_frame_equal(candidates(), pd.read_csv(stored / "resumed-candidates.csv"), atol=1e-3)
    assert before < set(query("study", PROPOSALS))


def test_a_study_of_format_1_keeps_its_model_and_preparation_through_two_extensions():
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "finished", "study")
    for budget in (45, 50):
        result = swarmsift.resume("study", budget=budget)
        assert (result.model, sorted(result.params), result.families) == ("svm", ["C", "gamma"], [])
    stored = tomllib.loads(Path("study/study.toml").read_text())
    assert [stored[key] for key in ("scaler", "gaps", "ranking", "calibrate")] == [
        "standard",
        "fill",
        "trees",
        "winner",
    ]
