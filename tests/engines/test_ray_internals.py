"""Each test names a private part of Ray that `engines/ray_internals.py` relies on, and fails when Ray moves it."""

import ast
import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import psutil
import pytest
import ray
from ray import tune
from ray.tune.schedulers import FIFOScheduler

from swarmsift.engines import ray_internals
from swarmsift.engines.ray_session import ray_session
from swarmsift.settings import RunSettings
from tests.support import ROOT

SOURCES = [
    file
    for folder in ("search", "service", "spaces", "trainables")
    for file in sorted((ROOT / folder).rglob("*.py"))
    if file.name != "ray_internals.py"
]


@pytest.fixture(scope="module")
def session():
    with ray_session(RunSettings(workers=1)) as session:
        yield session


def process_named(name):
    return [child for child in psutil.Process().children() if name in " ".join(child.cmdline())]


def test_the_job_manager_still_marks_its_drivers(monkeypatch):
    from ray._private.runtime_env.constants import RAY_JOB_CONFIG_JSON_ENV_VAR

    assert not ray_internals.is_ray_job()
    monkeypatch.setenv(RAY_JOB_CONFIG_JSON_ENV_VAR, "{}")
    assert ray_internals.is_ray_job()


@pytest.mark.skipif(ray.__version__.startswith("2.52."), reason="the constant came with Ray 2.53")
def test_a_constant_still_turns_the_failure_signal_handler_off():
    name = "RAY_DISABLE_FAILURE_SIGNAL_HANDLER"
    with ray_internals.without_failure_signal_handler():
        assert getattr(ray._private.ray_constants, name)
    assert name.encode() in Path(ray._raylet.__file__).read_bytes(), f"Ray's compiled core no longer reads {name}"


def test_a_constant_still_keeps_ray_on_loopback():
    code = """
from ray._private import services
from swarmsift.engines import ray_internals

services.node_ip_address_from_perspective = lambda address: "the network's address"
print(services.get_node_ip_address())
with ray_internals.loopback_only():
    print(services.get_node_ip_address())
"""
    environment = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
    addresses = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).splitlines()
    assert addresses == ["the network's address", "127.0.0.1"], "Ray no longer chooses by ENABLE_RAY_CLUSTER"


def test_the_cached_token_can_still_be_forgotten():
    code = """
import os
from ray._raylet import AuthenticationTokenLoader
from swarmsift.engines import ray_internals

def token_read_after_setting(token):
    os.environ["RAY_AUTH_TOKEN"] = token
    return AuthenticationTokenLoader.instance().get_raw_token()

print(token_read_after_setting("before"))
with ray_internals.uncached_auth_token():
    print(token_read_after_setting("during"))
print(token_read_after_setting("after"))
"""
    environment = os.environ | {"RAY_AUTH_MODE": "token"}
    tokens = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()
    assert tokens == ["before", "during", "after"], "AuthenticationTokenLoader.reset_cache no longer forgets"


def test_rays_processes_still_start_outside_our_process_group(session):
    (raylet,) = process_named("raylet/raylet")
    assert os.getpgid(raylet.pid) != os.getpgrp(), "Ray no longer starts its processes by services.ConsolePopen"


def test_a_local_ray_lets_in_only_those_with_its_token(session):
    (raylet,) = process_named("raylet/raylet")
    code = "import sys, ray; ray._raylet.GcsClient(address=sys.argv[1]).internal_kv_get(b'key', timeout=60)"
    command = [sys.executable, "-c", code, ray.get_runtime_context().gcs_address]

    def join(**variables):
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    assert join(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=raylet.environ()["RAY_AUTH_TOKEN"]).returncode == 0
    assert "AuthenticationError" in join(RAY_AUTH_MODE="disabled").stderr


def test_a_ray_that_moved_a_part_for_speed_still_runs_and_one_that_moved_a_part_for_privacy_does_not(monkeypatch):
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    monkeypatch.setitem(sys.modules, "ray.tune.execution.class_cache", None)
    with ray_internals.without_api_server(), ray_internals.trials_on_started_workers():
        ray_internals.forget_ended_trials(object())
    monkeypatch.delattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER")
    with pytest.raises(AttributeError, match="ENABLE_RAY_CLUSTER"), ray_internals.loopback_only():
        pass


def test_the_api_server_is_still_left_out(session):
    started = set(ray._private.worker._global_node.all_processes)
    assert "raylet" in started
    assert "dashboard" not in started, "Ray no longer starts the dashboard's server in Node.start_api_server"


def test_ray_keeps_its_files_in_the_scratch_folder(session):
    assert list(session.scratch.glob("ray/session_*/logs"))


def run_trials(session, count, scheduler):
    class ReportsItsEnvironment(tune.Trainable):
        def step(self):
            return {"done": True, "variables": list(ray.get_runtime_context().runtime_env.get("env_vars", {}))}

        def reset_config(self, new_config):
            return True

    with ray_internals.trials_on_started_workers():
        return tune.run(
            ReportsItsEnvironment,
            num_samples=count,
            scheduler=scheduler,
            reuse_actors=True,
            storage_path=str(session.scratch / "tune"),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            verbose=0,
        ).trials


class Watching(FIFOScheduler):
    def on_trial_add(self, tune_controller, trial):
        self.controller = tune_controller


@pytest.fixture(scope="module")
def ended(session):
    """Three trials that have ended, and what their scheduler was given of Tune's controller."""
    scheduler = Watching()
    return list(run_trials(session, 3, scheduler)), scheduler.controller


def test_trials_still_get_no_variables_of_their_own(ended):
    trials, _ = ended
    variables = [trial.last_result["variables"] for trial in trials]
    assert variables == [[], [], []], "Tune no longer takes a trial's variables from class_cache's two constants"


def test_ended_trials_can_still_be_forgotten(ended, monkeypatch):
    trials, controller = ended
    folders = [Path(folder) for trial in trials for folder in (trial.local_path, trial.path)]
    assert all(folder.is_dir() for folder in folders)
    monkeypatch.setattr(ray_internals, "REMEMBERED_TRIALS", 3)
    ray_internals.forget_ended_trials(controller)

    marks = [*trials, *(trial.trial_id for trial in trials)]
    holders = [
        name
        for name, value in vars(controller._tune_controller).items()
        if isinstance(value, list | set | dict) and any(mark in value for mark in marks)
    ]
    assert holders == [], "Tune's controller keeps ended trials in a new place"
    assert not any(folder.exists() for folder in folders)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imported_from_ray(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            paths = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            paths = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (path for path in paths if path.partition(".")[0] == "ray")


def private_uses(source):
    """Ray's interface is what it marks as `PublicAPI` or `DeveloperAPI`, less the names with an underscore."""
    tree = ast.parse(source)
    paths = list(imported_from_ray(tree))
    uses = re.findall(r"""["'](ray[\w.]*\._\w+)""", source)
    if not paths:
        return uses
    inherited = set()
    for path in paths:
        module, _, name = path.rpartition(".")
        if any(map(is_private, path.split("."))):
            uses.append(path)
        elif module not in ("", "ray"):
            imported = getattr(import_module(module), name, None)
            if not hasattr(imported, "_annotated"):
                uses.append(path)
            elif inspect.isclass(imported):
                inherited |= set(re.findall(r"self\.(_\w+)", inspect.getsource(imported)))
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and is_private(node.arg or ""):
            uses.append(node.arg)
        elif isinstance(node, ast.ImportFrom) and node.module == "unittest.mock":
            uses.append(node.module)
        elif isinstance(node, ast.Attribute) and is_private(node.attr):
            is_ours = ast.unparse(node.value) == "self" and node.attr not in inherited
            if not is_ours:
                uses.append(node.attr)
    return uses


@pytest.mark.parametrize(
    "source",
    [
        "from ray._private import services",
        "from ray.tune.execution import class_cache",
        "import ray; ray._private.worker",
        "import ray; ray.init(_temp_dir='.')",
        "import ray; from unittest.mock import patch",
        "from ray.tune.search import Searcher; self._metric = None",
        "patch('ray.tune._thing')",
    ],
)
def test_each_way_into_rays_private_parts_is_noticed(source):
    assert private_uses(source)


def test_no_other_source_file_reaches_into_rays_private_parts():
    uses = {str(file.relative_to(ROOT)): private_uses(file.read_text()) for file in SOURCES}
    assert {file: names for file, names in uses.items() if names} == {}
