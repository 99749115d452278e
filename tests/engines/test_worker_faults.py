"""Worker processes that die, on a real local Ray."""

import json
import textwrap
from pathlib import Path

import pandas as pd

from tests.support.processes import (
    JOURNALLING,
    command_after,
    finish,
    flags,
    paused,
    pausing_at,
    start,
    started_processes,
)
from tests.support.studies import QUICK, answer, outcome_count, study

TUNE = QUICK | {"engine": "tune", "workers": 2, "out": "study"}

CRASHING_MODEL = """
    import os
    from swarmsift.trainables.models import CLASSIFIERS
    from swarmsift.trainables.models.svm import SVM

    class Crashing(SVM):
        def decide(self, fold, index, columns, params):
            if params["C"] == {C}:
                with open({log!r}, "a") as log:
                    log.write("x")
                os.kill(os.getpid(), 9)
            return super().decide(fold, index, columns, params)

    CLASSIFIERS["svm"] = Crashing()
"""


def test_killed_workers_are_replaced_and_change_nothing(table):
    options = {"budget": 60, "searcher": "random"}
    study(table, "unbroken", **options)
    process = start("run", table, "--json", *flags(**TUNE | options), program=pausing_at(JOURNALLING, 10, 30))

    def workers():
        return [worker for worker in started_processes() if worker.name().startswith(("ray::Candidate", "ray::_Inner"))]

    for how_many in (1, 2):
        with paused(process):
            assert workers()
            for worker in workers()[:how_many]:
                worker.kill()
    stdout, stderr = finish(process)
    assert "Traceback" not in stderr
    assert json.loads(stdout)["budget"] == 60
    assert answer("study") == answer("unbroken")
    assert outcome_count("study") == outcome_count("unbroken")


def test_a_candidate_that_always_kills_its_worker_fails_alone_after_a_few_tries(table):
    options = {"model": "svm", "searcher": "random", "outer": 0, "pack": "auto", "workers": 1}
    study(table, "unbroken", **options)
    expected = pd.read_csv("unbroken/candidates.csv")
    deadly = expected.drop(expected.score.idxmax()).index[25]
    script = CRASHING_MODEL.format(C=expected.C[deadly], log=str(Path("crashes").absolute()))

    stdout, _ = finish(start("run", table, *flags(**TUNE | options), program=command_after(textwrap.dedent(script))))
    rows = pd.read_csv("study/candidates.csv")
    assert "worker was lost 4 times" in rows.error[deadly]
    assert rows.drop(deadly).drop(columns="error").equals(expected.drop(deadly).drop(columns="error"))
    assert len(Path("crashes").read_text()) in (4, 5)  # The first may come before its trial counts as started.
    assert "1 candidate failed" in stdout
