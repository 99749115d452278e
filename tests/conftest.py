import os
import sys
from contextlib import suppress
from typing import NamedTuple

import pytest
from filelock import FileLock, Timeout
from hypothesis import HealthCheck, settings

from swarmsift.cli.app import main
from swarmsift.environment import MLFLOW_OFFLINE, collect_seldom
from tests.support.processes import kill_all, started_processes
from tests.support.studies import result_of
from tests.support.tables import clinic, save

collect_seldom()
os.environ.update(MLFLOW_OFFLINE)
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["COLUMNS"] = "80"  # As under xdist, so that text wraps alike however the tests are run.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def kernels_compiled_once(tmp_path_factory, worker_id):
    """On a fresh clone xdist's workers share out the compiling, where each would do all of it, as would Ray's."""
    if worker_id == "master":
        return
    shared = tmp_path_factory.getbasetemp().parent
    for timeout in (0, -1):  # First take what no other worker has, then wait for the rest.
        for model in ("svm", "lightgbm", "logistic", "adaboost"):
            with suppress(Timeout), FileLock(shared / f"{model}.lock", timeout=timeout):
                result_of(clinic(), model=model, searcher="random", budget=1, outer=0)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    os.chdir(tmp_path)
    kill_all(started_processes())


@pytest.fixture
def table():
    return save(clinic())


class Ran(NamedTuple):
    code: int
    stdout: str
    stderr: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["swarmsift", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return Ran(exit_.value.code or 0, *capsys.readouterr())

    return run
