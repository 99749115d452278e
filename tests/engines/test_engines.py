"""Real Ray, real signals and real kills."""

import json
import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from swarmsift.search import ALGORITHMS
from tests.support.processes import finish, flags, start, started_processes, wait_until
from tests.support.studies import QUICK, answer, outcome_count, query, study
from tests.support.tables import save

TUNE = QUICK | {"engine": "tune"}
TRIALS = "SELECT count(*), count(DISTINCT trial) FROM outcomes WHERE purpose = 'score' AND search {} 'main'"


def test_engines_packing_and_worker_counts_give_the_same_answer(table):
    study(table, "inline", budget=60)
    stdout, stderr = finish(start("run", table, "--json", *flags(**TUNE | {"budget": 60}, out="single", workers=3)))
    assert not started_processes()
    finish(start("run", table, *flags(**TUNE | {"budget": 60}, out="packed", workers=1, pack="auto")))
    assert answer("inline") == answer("single") == answer("packed")

    assert json.loads(stdout) == json.loads(answer("single")[1])
    assert "Searching: 268 of 268" in stderr
    assert not [line for line in stderr.splitlines() if "Trial" in line or "INFO" in line or "Warning" in line]
    (candidates, trials), (extra, extra_trials) = (query("single", TRIALS.format(test))[0] for test in ("=", "!="))
    assert candidates == trials
    assert extra_trials < extra / 2
    assert query("packed", TRIALS.format("="))[0][1] < candidates / 2


def test_each_signal_stops_cleanly_and_prints_the_command_that_resumes(table):
    options = TUNE | {"budget": 300}
    study(table, "unbroken", budget=300)
    command = ["run", table, *flags(**options, out="my study")]
    # A terminal signals the whole process group, so Ray's processes must be outside it.
    for send, number, code in [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 143),
        (os.killpg, signal.SIGHUP, 143),
        (os.killpg, signal.SIGTERM, 143),
    ]:
        done = outcome_count("my study")
        # Tests that run under nohup would pass on its deafness to SIGHUP.
        process = start(*command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
        wait_until(lambda done=done: outcome_count("my study") > done + 10)
        raylet = next(started for started in started_processes() if started.name() == "raylet")
        assert os.getpgid(raylet.pid) != process.pid
        send(process.pid, number)
        stdout, stderr = finish(process, code, seconds=20)
        assert stderr.endswith("Stopped. Carry on with: swarmsift resume 'my study'\n"), stderr
        assert not stdout
        assert "Traceback" not in stderr
        assert not started_processes()
        command = ["resume", "my study"]
    finish(start(*command, "--engine", "inline"))
    assert answer("my study") == answer("unbroken")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_ray_starts_stops_cleanly(table, number):
    process = start("run", table, *flags(**TUNE, out="study"))
    wait_until(lambda: len(started_processes()) > 2)
    process.send_signal(number)
    assert "swarmsift resume study" in finish(process, 128 + number, seconds=30)[1]
    wait_until(lambda: not started_processes(), seconds=10)


def test_sigterm_after_ray_has_shut_down_stops_cleanly(table):
    process = start("run", table, *flags(**TUNE | {"tracking_uri": "sqlite:///mlflow.db"}, out="study"))
    next(line for line in process.stderr if line.startswith("Fitting"))
    process.terminate()
    assert "swarmsift resume study" in finish(process, 143)[1]


@pytest.mark.parametrize("engine", ["inline", "tune"])
def test_ctrl_c_works_during_a_long_solve(engine):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(6000, 2)), columns=["a", "b"])
    save(pd.concat([rows.assign(outcome=0), (rows + 1e-3).assign(outcome=1)]))
    Path("slow.toml").write_text('data = "table.csv"\n[params]\nC = 1e12\ngamma = 1\n')
    process = start("run", "slow.toml", *flags(**QUICK | {"engine": engine}, out="study", workers=1))

    def solving():
        with suppress(psutil.NoSuchProcess):
            return any(busy.memory_info().rss > 400 * 2**20 for busy in started_processes())

    wait_until(solving)
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    finish(process, 130, seconds=6)
    assert not started_processes()


def kill_and_resume_until_done(command, kills, pause):
    """Every kill leaves all that was finished in the journal, and no process behind."""
    finished = []
    for _ in range(kills):
        process = start(*(["resume", "study"] if Path("study/study.toml").exists() else command))
        pause(process)
        process.kill()
        process.communicate()
        wait_until(lambda: not started_processes(), seconds=30)
        if Path("study/study.toml").exists():
            now = query("study", "SELECT * FROM outcomes ORDER BY id")
            assert now[: len(finished)] == finished
            finished = now
    finish(start(*(["resume", "study"] if Path("study/study.toml").exists() else command)))
    assert query("study", "SELECT * FROM outcomes ORDER BY id")[: len(finished)] == finished
    assert outcome_count("study") == outcome_count("unbroken")
    assert answer("study") == answer("unbroken")


def after_more_outcomes(rng, most):
    def pause(process):
        goal = outcome_count("study") + rng.randint(1, most)
        wait_until(lambda: outcome_count("study") >= goal or process.poll() is not None)
        time.sleep(rng.uniform(0, 0.02))

    return pause


@pytest.mark.parametrize("searcher", ALGORITHMS)
def test_kills_in_mid_generation_change_nothing(table, searcher):
    options = QUICK | {"searcher": searcher, "budget": 60 if searcher == "tpe" else 300}
    study(table, "unbroken", **options)
    command = ["run", table, *flags(**options, out="study")]
    kill_and_resume_until_done(command, 2, after_more_outcomes(random.Random(searcher), 60))


def test_kills_of_a_tune_study_at_random_times_change_nothing(table):
    from mlflow import MlflowClient

    rng = random.Random(0)
    options = TUNE | {"budget": 120, "tracking_uri": "sqlite:///mlflow.db"}
    study(table, "unbroken", budget=120)
    # Any moment: reading the table, making the folder and the store, starting Ray, searching.
    pauses = [lambda _, low=low: time.sleep(rng.uniform(low, low + 2)) for low in (1, 3, 5)]
    pauses += [after_more_outcomes(rng, 100)] * 2
    pauses += [lambda process: wait_until(lambda: Path("study/.model.draft").exists() or process.poll() is not None)]
    remaining = iter(pauses)
    command = ["run", table, *flags(**options, out="study")]
    kill_and_resume_until_done(command, len(pauses), lambda process: next(remaining)(process))

    client = MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("swarmsift").experiment_id])
    assert len(runs) == len({run.info.run_name for run in runs}) == 1 + query("study", TRIALS.format("="))[0][0]
    assert {run.info.status for run in runs} == {"FINISHED"}
