import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from swarmsift.cli.app import main
from swarmsift.environment import MLFLOW_OFFLINE
from tests.support.processes import kill_all, started_processes
from tests.support.tables import clinic, save

os.environ.update(MLFLOW_OFFLINE)
os.environ.pop("MLFLOW_TRACKING_URI", None)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
