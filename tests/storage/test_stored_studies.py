"""Folders that a release wrote. Every later release must open and resume them, so they are never made again.

Both are studies of `clinic()` with the `QUICK` settings and costs. A new format gets a folder of its own beside them.
"""

import json
import shutil
from pathlib import Path

import pytest

import swarmsift
from tests.support import ROOT
from tests.support.studies import query
from tests.support.tables import clinic

FORMATS = sorted((ROOT / "tests" / "stored").iterdir())
PROPOSALS = "SELECT search, position, mask, params FROM proposals"


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_finished_study_opens_predicts_and_extends(cli, stored):
    shutil.copytree(stored / "finished", "study")
    written, before = json.loads(Path("study/result.json").read_text()), set(query("study", PROPOSALS))
    shown = json.loads(cli("show", "study", "--json").stdout)
    assert {key: shown[key] for key in written} == written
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
    result = swarmsift.resume("study")
    assert (result.proposals, result.estimate.mean > 0.75) == (40, True)
    assert before < set(query("study", PROPOSALS))
