"""Real Ray, real signals and real kills."""

import json
import os
import random
import re
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import swarmsift
from swarmsift.observer import Observer
from swarmsift.search import ALGORITHMS
from tests.support.processes import (
    JOURNALLING,
    command_after,
    finish,
    flags,
    paused,
    pausing_at,
    start,
    started_processes,
    wait_until,
)
from tests.support.studies import QUICK, answer, candidates, outcome_count, query, study
from tests.support.tables import save

TUNE = QUICK | {"engine": "tune", "workers": 1}
# Packs are sized by how long tasks take. Beside this, any machine is fast.
LONG_PACKS = "from swarmsift.study import workload; workload.PACK_SECONDS = 1e6"
TRIALS = "SELECT count(*), count(DISTINCT trial) FROM outcomes WHERE purpose = 'score' AND search {} 'main'"


def test_engines_packing_and_worker_counts_give_the_same_answer(table, monkeypatch):
    study(table, "inline", budget=60)
    options = flags(**TUNE | {"budget": 60, "workers": 3}, out="single")
    stdout, stderr = finish(start("run", table, "--json", *options, program=command_after(LONG_PACKS)))
    assert not started_processes()
    monkeypatch.setattr("swarmsift.study.workload.PACK_SECONDS", 1e6)
    study(table, "packed", **TUNE | {"budget": 60}, pack="auto")
    assert answer("inline") == answer("single") == answer("packed")

    assert json.loads(stdout) == json.loads(answer("single")[1])
    assert re.search(r"Searching: (\d+) of \1 ", stderr)
    assert not [line for line in stderr.splitlines() if "Trial" in line or "INFO" in line or "Warning" in line]
    (scored, trials), (extra, extra_trials) = (query("single", TRIALS.format(test))[0] for test in ("=", "!="))
    assert scored == trials
    assert extra_trials < extra / 2
    assert query("packed", TRIALS.format("="))[0][1] < scored / 2


def test_tunes_own_callbacks_can_read_each_candidates_trial(table):
    class Logged(Observer):
        def tune_callbacks(self):
            from ray import tune

            class Log(tune.Callback):
                def on_trial_result(self, iteration, trials, trial, result, **info):
                    if "score" in result:
                        seen.append((json.loads(json.dumps(trial.config)), result))

            return [Log()]

    seen = []
    study(table, **TUNE | {"searcher": "random", "model": "svm,logistic", "budget": 4, "outer": 0}, observer=Logged())
    proposed = candidates()
    assert [config["features"] for config, _ in seen] == proposed.features.map(json.loads).tolist()
    assert [config["model"] for config, _ in seen] == proposed.model.tolist()
    assert [config["params"][f"{config['model']}.C"] for config, _ in seen] == proposed["svm.C"].fillna(
        proposed["logistic.C"]
    ).tolist()
    assert [result["score"] for _, result in seen] == pytest.approx(proposed.score.tolist())


def test_each_signal_stops_cleanly_and_prints_the_command_that_resumes(table):
    study(table, "unbroken", budget=100)
    command = ["run", table, *flags(**TUNE | {"budget": 100}, out="my study")]
    # A terminal signals the whole process group, so Ray's processes must be outside it.
    for send, number, code in [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 143),
        (os.killpg, signal.SIGHUP, 143),
        (os.killpg, signal.SIGTERM, 143),
    ]:
        # Tests that run under nohup would pass on its deafness to SIGHUP.
        process = start(
            *command,
            program=pausing_at(JOURNALLING, 10),
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )
        with paused(process):
            raylet = next(started for started in started_processes() if started.name() == "raylet")
            assert os.getpgid(raylet.pid) != process.pid
            send(process.pid, number)
        stdout, stderr = finish(process, code)
        assert stderr.endswith("Stopped. Carry on with: swarmsift resume 'my study'\n"), stderr
        assert not stdout
        assert "Traceback" not in stderr
        assert not started_processes()
        command = ["resume", "my study"]
    assert outcome_count("my study") < outcome_count("unbroken") / 2
    swarmsift.resume("my study", engine="inline")
    assert answer("my study") == answer("unbroken")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_ray_starts_stops_cleanly(table, number):
    process = start("run", table, *flags(**TUNE | {"budget": 10**6}, out="study"))
    wait_until(lambda: len(started_processes()) > 2)
    process.send_signal(number)
    assert "swarmsift resume study" in finish(process, 128 + number)[1]
    wait_until(lambda: not started_processes())


def test_sigterm_after_ray_has_shut_down_stops_cleanly(table):
    options = flags(**TUNE | {"tracking_uri": "sqlite:///mlflow.db", "budget": 4, "outer": 0}, out="study")
    process = start("run", table, *options, program=pausing_at("swarmsift.workflow.running.fit_model", 1))
    with paused(process):
        process.terminate()
    assert "swarmsift resume study" in finish(process, 143)[1]


ENDLESS_SOLVE = """
import os
from pathlib import Path
from swarmsift.trainables.models import CLASSIFIERS, svm

here = Path.cwd()

class Endless(svm.SVM):
    def decide(self, fold, index, columns, params):
        super().decide(fold, index, columns, params)  # Loads the kernel.
        svm.max_iterations = lambda n_rows: 2**60
        (here / f"solving {os.getpid()}").touch()
        super().decide(fold, index, columns, params)
        (here / "solved").touch()

CLASSIFIERS["svm"] = Endless()
"""


@pytest.mark.parametrize("engine", ["inline", "tune"])
def test_ctrl_c_works_during_a_long_solve(engine):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)), columns=["a", "b"])
    save(pd.concat([rows.assign(outcome=0), (rows + 1e-3).assign(outcome=1)]))
    Path("slow.toml").write_text('data = "table.csv"\nmodel = "svm"\n[params]\nC = 1e12\ngamma = 1\n')
    options = flags(**TUNE | {"engine": engine}, min_features=2, out="study")
    process = start("run", "slow.toml", *options, program=command_after(ENDLESS_SOLVE))

    (mark,) = wait_until(lambda: list(Path().glob("solving *")))
    solver = psutil.Process(int(mark.name.split()[1]))
    before = solver.cpu_times().user
    wait_until(lambda: solver.cpu_times().user > before + 0.3)
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    assert not Path("solved").exists()
    assert not started_processes()


def kill_at_each(moments, command):
    """Every kill leaves all that was finished in the journal, and no process behind. Gives the outcomes."""
    finished = []
    for has_come in moments:
        process = start(*(["resume", "study"] if Path("study/study.toml").exists() else command))
        wait_until(lambda: has_come(len(finished)) or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
        assert process.returncode in (0, -signal.SIGKILL)
        wait_until(lambda: not started_processes())
        if Path("study/study.toml").exists():
            now = query("study", "SELECT * FROM outcomes ORDER BY id")
            assert now[: len(finished)] == finished
            finished = now
    return finished


def assert_resumes_unbroken(finished):
    swarmsift.resume("study")
    assert query("study", "SELECT * FROM outcomes ORDER BY id")[: len(finished)] == finished
    assert outcome_count("study") == outcome_count("unbroken")
    assert answer("study") == answer("unbroken")


def after_more_outcomes(count):
    return lambda before: outcome_count("study") >= before + count


@pytest.mark.parametrize("searcher", ALGORITHMS)
def test_kills_in_mid_generation_change_nothing(table, searcher):
    rng, options = random.Random(searcher), QUICK | {"searcher": searcher, "budget": 60}
    study(table, "unbroken", **options)
    moments = [after_more_outcomes(rng.randint(1, 30)) for _ in range(2)]
    assert_resumes_unbroken(kill_at_each(moments, ["run", table, *flags(**options, out="study")]))


def test_kills_of_a_tune_study_at_every_stage_change_nothing(table):
    from mlflow import MlflowClient

    study(table, "unbroken")
    moments = [
        lambda _: Path("study").exists(),
        lambda _: any(Path(store).exists() for store in ("mlflow.db.draft", "mlflow.db")),  # Ray is starting too.
        after_more_outcomes(15),
        after_more_outcomes(30),
        lambda _: Path("study/.model.draft").exists(),
    ]
    command = ["run", table, *flags(**TUNE | {"tracking_uri": "sqlite:///mlflow.db"}, out="study")]
    assert_resumes_unbroken(kill_at_each(moments, command))

    client = MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("swarmsift").experiment_id])
    assert len(runs) == len({run.info.run_name for run in runs}) == 1 + query("study", TRIALS.format("="))[0][0]
    assert {run.info.status for run in runs} == {"FINISHED"}
