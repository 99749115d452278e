"""All use of Ray's private parts, each with its reason. `tests/engines/test_ray_internals.py` fails when one moves.

A patch that is here for speed alone must save a twentieth of a default run. On a Ray that lacks its target, a patch
for speed, memory or signals is left out. One for privacy fails, so that Ray does not start. Patches name their
targets as text, so that Ray is not imported before its environment variables are set.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from unittest.mock import patch

from swarmsift.environment import environment

REMEMBERED_TRIALS = 500


def is_ray_job() -> bool:
    """Ray's job manager marks its drivers with this variable. No public call tells before `ray.init`."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def without_failure_signal_handler() -> AbstractContextManager:
    """Signals: when Ray removes this handler at shutdown, it leaves SIGTERM with none.

    The variable of the same name is read when Ray is imported, which the caller may have done already.
    Ray 2.52 has neither.
    """
    return _where_possible(patch("ray._private.ray_constants.RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True))


def separate_process_groups() -> AbstractContextManager:
    """Signals: one sent to our process group must miss the raylet. When that dies, Ray ends us on the spot."""
    return _where_possible(patch("ray._private.services.ConsolePopen", partial(subprocess.Popen, process_group=0)))


def loopback_only() -> AbstractContextManager:
    """Privacy: Ray's one switch for staying on loopback is a variable that is also read at import."""
    return patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


@contextmanager
def uncached_auth_token() -> Iterator[None]:
    """Privacy: Ray keeps the first token that it reads. A session has its own, which must not outlast it."""
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    loader = AuthenticationTokenLoader.instance()
    loader.reset_cache()
    try:
        yield
    finally:
        loader.reset_cache()


@contextmanager
def token_required() -> Iterator[None]:
    """Privacy: before 2.59, a local Ray lets in every user of the machine. It reads this variable at import, too."""
    from ray._raylet import Config  # type: ignore[attr-defined]

    try:
        with environment(RAY_AUTH_MODE=os.environ.get("RAY_AUTH_MODE", "token")):
            Config.initialize("")
            yield
    finally:
        Config.initialize("")


def without_api_server() -> AbstractContextManager:
    """Speed: even with `include_dashboard=False`, Ray starts the dashboard's server and waits for it."""
    return _where_possible(patch("ray._private.node.Node.start_api_server"))


def trials_on_started_workers() -> AbstractContextManager:
    """Speed: Tune gives each trial variables of its own, so it could not use the workers that Ray has started."""
    module = "ray.tune.execution.class_cache"
    return _where_possible(patch.multiple(module, DEFAULT_ENV_VARS={}, ENV_VARS_TO_PROPAGATE=()))


def forget_ended_trials(scheduler_controller: Any) -> None:
    """Flat memory: Tune would keep each trial's object and folder for ever. The journal has all that is needed.

    `scheduler_controller` is the restricted view of Tune's controller that a scheduler is given.
    """
    try:
        controller = scheduler_controller._tune_controller
        stopped, to_cache = controller._stopped_trials, controller._trials_to_cache
        metadata, with_actor = controller._trial_metadata, controller._trial_to_actor
        lists = (controller._trials, controller._pending_trials_list)
    except AttributeError:
        return
    if len(stopped) < REMEMBERED_TRIALS:
        return
    ended = stopped - with_actor.keys()
    for trials in lists:
        trials[:] = [trial for trial in trials if trial not in ended]
    stopped -= ended
    to_cache -= ended
    for trial in ended:
        metadata.pop(trial.trial_id, None)
        for folder in (trial.local_path, trial.path):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _where_possible(change: AbstractContextManager) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(AttributeError, ImportError):
            stack.enter_context(change)
        yield
