"""A run's status after real signals, on stores that an MLflow plugin provides: one slow, and one whose files hang."""

import os
import signal
from pathlib import Path

import mlflow
import pytest

import swarmsift
from swarmsift.tracking import local_store
from tests.support.processes import (
    command_after,
    finish,
    flags,
    paused,
    pausing_at,
    start,
    started_processes,
    wait_until,
)
from tests.support.studies import QUICK, StopAfter, query, study
from tests.support.tracking import default_store, family, studies

PLUGIN = """
import time
from pathlib import Path

def slow(store_uri, artifact_uri):
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    class Slow(SqlAlchemyStore):
        def create_run(self, *arguments, **options):
            run = super().create_run(*arguments, **options)
            time.sleep(0.5)
            return run

    return Slow("sqlite:///mlflow.db", "artifacts")

def held(artifact_uri, **options):
    from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

    class Held(LocalArtifactRepository):
        def log_artifact(self, *arguments):
            while Path("hold").exists():
                time.sleep(0.05)
            super().log_artifact(*arguments)

    return Held(artifact_uri.replace("held:", "file:"), **options)
"""
ENTRY_POINTS = "[mlflow.tracking_store]\nslow = lab:slow\n[mlflow.artifact_repository]\nheld = lab:held\n"
SMALL = QUICK | {"model": "logistic", "searcher": "random", "outer": 0, "out": "study"}
SCORED = "SELECT count(*) FROM outcomes WHERE purpose = 'score'"


@pytest.fixture(autouse=True)
def plugin(monkeypatch):
    about = Path("plugin/lab-1.dist-info")
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    Path("plugin/lab.py").write_text(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(Path("plugin").absolute()))
    local_store.prepare(Path("mlflow.db").absolute())


def children():
    return family(default_store(), "swarmsift")[2] if studies(default_store()) else []


@pytest.mark.parametrize("backlog", [False, True], ids=["caught up", "behind"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_leaves_the_run_killed_and_no_candidate_running(table, number, backlog):
    options = {"tracking_uri": "slow://", "budget": 200} if backlog else {"tracking_uri": default_store(), "budget": 5}
    program = pausing_at("swarmsift.workflow.running._deliver", 1)
    process = start("run", table, *flags(**SMALL | options), program=program)
    with paused(process):
        enough = 1 if backlog else query("study", SCORED)[0][0]
        wait_until(lambda: sum(child.info.status == "FINISHED" for child in children()) >= enough)
        assert studies(default_store())["study"].info.status == "RUNNING"
        if number == signal.SIGTERM:  # As a scheduler sends it.
            for one in started_processes():
                one.terminate()
        else:
            os.killpg(process.pid, number)
    told = finish(process, -number if number == signal.SIGKILL else 128 + number)[1]
    wait_until(lambda: not started_processes())

    assert studies(default_store())["study"].info.status == "KILLED"
    assert {child.info.status for child in children()} == {"FINISHED"}
    if backlog and number != signal.SIGKILL:
        assert "candidates. Nothing is lost; send it with: swarmsift sync study" in told


def test_a_study_that_fails_is_failed_and_once_mended_is_finished(table):
    broken = command_after("import swarmsift.workflow.running as running; running.write_report = None")
    process = start("run", table, *flags(**SMALL | {"tracking_uri": default_store(), "budget": 5}), program=broken)
    finish(process, 1)
    swarmsift.sync("study")
    assert studies(default_store())["study"].info.status == "FAILED"
    swarmsift.resume("study")
    assert studies(default_store())["study"].info.status == "FINISHED"


def test_an_artifact_store_that_hangs_withholds_only_the_files(table, monkeypatch):
    class GivingUp(StopAfter):
        def stage(self, description, remaining=None):
            whole = [child.info.status for child in children()] == ["FINISHED"] * 5
            if whole and "estimate" in studies(default_store())["study"].data.metrics:
                monkeypatch.setattr("swarmsift.tracking.tracker.Tracker._is_worth_waiting", lambda *_: False)

    Path("hold").touch()
    mlflow.MlflowClient(default_store()).create_experiment("swarmsift", f"held://{Path.cwd()}/artifacts")
    options = SMALL | {"tracking_uri": default_store(), "budget": 5, "outer": 2}
    study(table, **options, observer=(observer := GivingUp()))
    wait_until(lambda: studies(default_store())["study"].info.status == "FINISHED")
    assert not list(Path("artifacts").rglob("*.json"))
    assert observer.notes[-1].endswith("swarmsift sync study")

    Path("hold").unlink()
    finish(start("sync", "study"))
    sent = {file.name for file in Path("artifacts").rglob("*") if file.is_file()}
    assert sent == {"result.json", "candidates.csv", "report.html"}, "the model goes to no remote store unasked"
