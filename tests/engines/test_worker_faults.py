"""Worker processes that die, on a real local Ray."""

import json
import textwrap
from pathlib import Path

import pandas as pd

from tests.support.processes import finish, flags, start, started_processes, wait_until
from tests.support.studies import QUICK, answer, outcome_count, study

TUNE = QUICK | {"engine": "tune", "workers": 2, "out": "study"}

CRASHING_MODEL = """
    import os
    from swarmsift.cli.app import main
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
    main()
"""


def test_killed_workers_are_replaced_and_change_nothing(table):
    options = {"budget": 1200, "searcher": "random"}
    study(table, "unbroken", **options)
    process = start("run", table, "--json", *flags(**TUNE | options))

    def workers():
        assert process.poll() is None, process.communicate()
        return [worker for worker in started_processes() if worker.name().startswith(("ray::Candidate", "ray::_Inner"))]

    for done, how_many in [(50, 1), (250, 2)]:
        wait_until(lambda done=done: outcome_count("study") > done)
        for worker in wait_until(workers)[:how_many]:
            worker.kill()
    stdout, stderr = finish(process)
    assert "Traceback" not in stderr
    assert json.loads(stdout)["budget"] == 1200
    assert answer("study") == answer("unbroken")
    assert outcome_count("study") == outcome_count("unbroken")


def test_a_candidate_that_always_kills_its_worker_fails_alone_after_a_few_tries(table):
    options = {"searcher": "random", "outer": 0, "pack": "auto"}
    study(table, "unbroken", **options)
    expected = pd.read_csv("unbroken/candidates.csv")
    deadly = expected.drop(expected.score.idxmax()).index[25]
    script = CRASHING_MODEL.format(C=expected.C[deadly], log=str(Path("crashes").absolute()))
    Path("crashing.py").write_text(textwrap.dedent(script))

    stdout, _ = finish(start("run", table, *flags(**TUNE | options), program=["crashing.py"]))
    rows = pd.read_csv("study/candidates.csv")
    assert "worker was lost 4 times" in rows.error[deadly]
    assert rows.drop(deadly).drop(columns="error").equals(expected.drop(deadly).drop(columns="error"))
    assert len(Path("crashes").read_text()) in (4, 5)  # The first may come before its trial counts as started.
    assert "1 candidate failed" in stdout


def test_a_second_driver_is_refused_and_the_first_goes_on(table):
    study(table, "unbroken", budget=200)
    first = start("run", table, *flags(**TUNE | {"budget": 200}))
    wait_until(Path("study/study.toml").exists)
    assert "Another swarmsift process" in finish(start("resume", "study"), code=2)[1]
    finish(first)
    assert answer("study") == answer("unbroken")
