"""docker/compose.yaml on a real engine. One study is run, and loses a worker, and then the stack is restarted."""

import json
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from mlflow import MlflowClient

from swarmsift.environment import environment
from tests.support.containers import COMPOSE, INSTALLED, SECRETS, running_engine
from tests.support.processes import JOURNALLING, finish, pausing_at, wait_until
from tests.support.studies import answer, outcome_count, query
from tests.support.tables import clinic

RUN = shlex.split("run table.csv --target outcome --model svm --budget 80 --folds 3 --outer 2")
KILL_AT_OUTCOME = 20


class Study(NamedTuple):
    folder: Path
    output: str
    killed: str
    survivor: str


def up(engine):
    try:
        engine.compose("up", "--detach", "--wait", "--no-build", "--pull=never", "--scale=worker=2")
    except AssertionError as error:
        error.add_note(engine.compose("logs", "--tail=40"))
        raise


def containers(engine, *services):
    """Each running container, by its address."""
    found = json.loads(engine.docker("inspect", *engine.compose("ps", "--quiet", *services).split()))
    return {one["NetworkSettings"]["Networks"]["swarmsift_default"]["IPAddress"]: one["Id"] for one in found}


def in_head(engine, *command, **options):
    return engine.compose("exec", "-T", "head", *command, **options)


def copied_out(engine, name, copy_name=None):
    copy = engine.folder / (copy_name or name)
    engine.compose("cp", f"head:/srv/data/{name}", copy)
    return copy


def kernel_files(engine, service):
    listing = ["find", "/srv/kernels", "-name", "*.nbc", "-printf", "%f %T@\n"]
    return sorted(engine.compose("exec", "-T", service, *listing).splitlines())


def halted_process(engine):
    for process in engine.processes():
        with suppress(psutil.NoSuchProcess):
            if process.status() == psutil.STATUS_STOPPED:
                return process
    return None


@pytest.fixture(scope="module")
def engine():
    with running_engine() as engine:
        for archive in ("swarmsift.tar", "postgres.tar"):
            engine.docker("load", "--input", INSTALLED / archive)
        for service in ("head", "worker", "mlflow"):  # The names that Compose gives to what it builds.
            engine.docker("tag", "swarmsift", f"swarmsift-{service}")
        # Without this file, Ray would ask cloud metadata addresses as it starts.
        engine.docker("run", "--rm", "--network=none", "swarmsift", "sh", "-c", "test -s ~/ray_bootstrap_config.yaml")
        engine.environment["WORKER_CPUS"] = "1"
        up(engine)
        yield engine


@pytest.fixture(scope="module")
def study(engine):
    in_head(engine, "sh", "-c", "cat > table.csv", input=clinic().to_csv(index=False))
    workers = containers(engine, "worker")
    assert len(workers) == 2

    program = ["python", *pausing_at(JOURNALLING, KILL_AT_OUTCOME), *RUN, "--address=auto", "--out=study"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    client = subprocess.Popen([*COMPOSE, "exec", "-T", "head", *program], env=engine.environment, **pipes)
    driver = wait_until(lambda: client.poll() is not None or halted_process(engine))
    assert client.poll() is None, client.communicate()

    [(killed,)] = query(copied_out(engine, "study", "halted"), "SELECT node FROM outcomes ORDER BY id DESC LIMIT 1")
    engine.docker("kill", workers.pop(killed))
    driver.resume()
    output = "".join(finish(client))
    (survivor,) = workers
    return Study(copied_out(engine, "study"), output, killed, survivor)


def tracked_runs():
    """Asked from outside the containers, at the published port."""
    client = MlflowClient("http://127.0.0.1:5000")
    experiment = client.get_experiment_by_name("swarmsift")
    return client, client.search_runs([experiment.experiment_id])


@pytest.fixture
def logged_in():
    with environment(MLFLOW_TRACKING_USERNAME="admin", MLFLOW_TRACKING_PASSWORD=SECRETS["MLFLOW_ADMIN_PASSWORD"]):
        yield


def test_no_container_runs_swarmsift_as_root(engine):
    for container in containers(engine, "head", "worker", "mlflow").values():
        assert engine.docker("exec", container, "id", "--user", "--name") == "swarmsift\n"


def test_every_object_store_is_in_shared_memory(engine):
    for container in containers(engine, "head", "worker").values():
        processes = engine.docker("top", container, "-ww", "-o", "pid,args").split()
        assert [word for word in processes if word.startswith("--plasma_directory")] == ["--plasma_directory=/dev/shm"]


def test_the_image_can_fit_lightgbm(engine):
    """Its wheel alone needs a library from the system."""
    code = (
        "import lightgbm, numpy; print(lightgbm.LGBMRegressor(verbose=-1).fit(numpy.eye(2), [1, 3]).predict([[0, 1]]))"
    )
    assert in_head(engine, "python", "-c", code) == "[2.]\n"


def test_a_study_that_loses_a_workers_container_gives_the_undisturbed_result(engine, study):
    kernels = kernel_files(engine, "worker")
    in_head(engine, "swarmsift", *RUN, "--engine=inline", "--tracking-uri=none", "--out=undisturbed")
    undisturbed = copied_out(engine, "undisturbed")

    assert answer(study.folder) == answer(undisturbed)
    assert outcome_count(study.folder) == outcome_count(undisturbed)
    assert "Traceback" not in study.output
    assert list(containers(engine, "worker")) == [study.survivor]
    nodes = [node for (node,) in query(study.folder, "SELECT node FROM outcomes ORDER BY id")]
    assert set(nodes) == {study.killed, study.survivor}
    assert nodes[-1] == study.survivor
    assert kernels, "the workers kept no compiled code"
    assert kernel_files(engine, "head") == kernels, "the head did not use the workers' compiled code"


def test_the_runs_their_artifacts_and_the_study_outlast_the_containers(engine, study, logged_in):
    assert "is behind" not in study.output
    before, kernels = containers(engine), kernel_files(engine, "head")
    engine.compose("down")
    assert engine.docker("ps", "--all", "--quiet") == ""
    up(engine)
    assert set(containers(engine).values()).isdisjoint(before.values())

    client, runs = tracked_runs()
    [(scored,)] = query(study.folder, "SELECT count(*) FROM outcomes WHERE search = 'main' AND purpose = 'score'")
    assert len(runs) == scored + 1
    assert {run.info.status for run in runs} == {"FINISHED"}
    in_postgres = ["psql", "--username=mlflow", "--tuples-only", "--command=SELECT count(*) FROM runs"]
    with_password = ["sh", "-c", 'PGPASSWORD=$POSTGRES_PASSWORD exec "$@"', "sh"]
    assert int(engine.compose("exec", "-T", "postgres", *with_password, *in_postgres)) == len(runs)

    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    report = client.download_artifacts(parent.info.run_id, "report.html", ".")
    assert Path(report).read_text() == (study.folder / "report.html").read_text()
    assert in_head(engine, "cat", "study/result.json") == (study.folder / "result.json").read_text()
    assert kernel_files(engine, "worker") == kernels
