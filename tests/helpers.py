import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import swarmsift

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
QUICK = {"target": "outcome", "engine": "inline", "tracking_uri": "none", "budget": 40, "folds": 3, "outer": 2}
MARKER = "SWARMSIFT_TEST_RUN"


def shared(name):
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"{name} is not beside the checkout")
    return str(SHARED_DATA / name)


def clinic(rows=120, seed=0):
    """A generated clinical table. The outcome depends on glucose, pressure and smoker."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "patient_id": rng.permutation(rows) + 1000,
            "glucose": rng.normal(100, 20, rows).round(1),
            "pressure": rng.normal(80, 10, rows).round(),
            "smoker": rng.choice(["yes", "no"], rows),
            "ward": rng.choice(["east", "west", "north"], rows),
            **{f"noise {n}": rng.normal(size=rows).round(2) for n in range(1, 6)},
        }
    )
    risk = (table.glucose - 100) / 10 + (table.pressure - 80) / 10 + 2 * (table.smoker == "yes") - 2
    table["outcome"] = np.where(risk + rng.normal(size=rows) > 0, "ill", "well")
    table.loc[5::17, "pressure"] = np.nan
    table.loc[3::19, "ward"] = np.nan
    return table


def save(table, path="table.csv", **options):
    table.to_csv(path, index=False, **options)
    return str(path)


def study(data, out="study", **options):
    return swarmsift.run(data, out=out, **QUICK | options)


def flags(**options):
    return [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", str(value))]


def query(folder, statement):
    with closing(sqlite3.connect(f"file:{Path(folder) / 'journal.sqlite'}?mode=ro", uri=True)) as journal:
        return journal.execute(statement).fetchall()


def outcome_count(folder):
    return query(folder, "SELECT count(*) FROM outcomes")[0][0] if Path(folder, "study.toml").exists() else 0


def answer(folder):
    """All that the seed is meant to decide."""
    return Path(folder, "candidates.csv").read_text(), Path(folder, "result.json").read_text()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def start(*arguments, program=("-m", "swarmsift"), env=None, **options):
    """The command in a process group of its own, marked so that all that it starts can be found."""
    return subprocess.Popen(
        [sys.executable, *program, *map(str, arguments)],
        env=os.environ | {MARKER: str(Path.cwd()), "SPT_NOENV": "1"} | (env or {}),
        text=True,
        start_new_session=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )


def finish(process, code=0, seconds=200):
    stdout, stderr = process.communicate(timeout=seconds)
    assert process.returncode == code, stderr
    return stdout, stderr


def kill_all(processes):
    """Killing one can end another."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def started_processes():
    """Live processes that descend from a command that this test started."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARKER) == str(Path.cwd()) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
