"""Connects to Ray, or starts a local one that listens on loopback and asks nothing of the network."""

import os
import secrets
import site
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from swarmsift.engines.sweeper import marking, swept_folder
from swarmsift.environment import environment, quiet
from swarmsift.errors import StudyError
from swarmsift.settings import RunSettings

RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working directory, tables included.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


class Session(NamedTuple):
    scratch: Path
    borrowed: bool  # The caller had it open already, and it stays open.
    local: bool  # Started here, so its workers run this very code.


@contextmanager
def ray_session(settings: RunSettings, take_signals_back: Callable[[], None] = lambda: None) -> Iterator[Session]:
    """Ray replaces the SIGTERM handler when it starts, so `take_signals_back` is called then."""
    address, verbose = settings.address, settings.verbose
    with (
        environment(**RAY_ENVIRONMENT),
        nullcontext() if verbose else _quiet_ray(),
        swept_folder() as scratch,
        ExitStack() as stack,
    ):
        import ray
        from ray._private import ray_constants

        # When Ray removes this handler at shutdown, it leaves SIGTERM with none.
        stack.enter_context(patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True))
        # A Ray job belongs on the cluster that it was submitted to.
        address = address or ("auto" if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ else "local")
        if not (borrowed := ray.is_initialized()):
            options: dict[str, Any] = {"log_to_driver": verbose, "configure_logging": False}
            try:
                if address == "local":
                    _start_local(stack, scratch, num_cpus=settings.workers, **options)
                else:
                    stack.callback(ray.shutdown)
                    ray.init(address=address, **options)
            except Exception as error:
                if address == "local":
                    raise StudyError(f"Ray could not start: {error}") from error
                raise StudyError(
                    f"Cannot join a Ray cluster at {address!r}: {error}\n"
                    "Resume the study when the cluster is up, or with --address local."
                ) from error
        take_signals_back()
        yield Session(scratch, borrowed, local=address == "local" and not borrowed)


def _start_local(stack: ExitStack, scratch: Path, **options: Any) -> None:
    import ray
    from ray._private import ray_constants, services
    from ray._private.node import Node
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    # A token of its own, forgotten afterwards, so nothing is written to the real HOME.
    forget_token = stack.callback(AuthenticationTokenLoader.instance().reset_cache)
    forget_token()
    # Ray's one switch for staying on loopback. This process read it at import, which may have been the caller's.
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    private = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    # Ray's metrics exporter would reach its own loopback ports by way of a proxy, and so off the machine.
    bypass = ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    stack.enter_context(environment(no_proxy=bypass, no_grpc_proxy=bypass))
    # A passing Ray has nothing to save, scale or show, and waiting on that is a fifth of a short study.
    end_all = Node.kill_all_processes
    stack.enter_context(patch.object(Node, "kill_all_processes", lambda node, **_: end_all(node, check_alive=False)))
    for monitor in ["start_monitor", "start_api_server", *["start_log_monitor"] * (not options["log_to_driver"])]:
        stack.enter_context(patch.object(Node, monitor))
    stack.callback(ray.shutdown)
    # A signal to our process group must miss the raylet: when that dies, Ray ends this process on the spot.
    apart = patch.object(services, "ConsolePopen", partial(services.ConsolePopen, process_group=0))
    with environment(**_scratch_home(scratch / "home"), **marking(scratch), **private), apart:
        ray.init(address="local", include_dashboard=False, _temp_dir=str(scratch), **options)


def _scratch_home(home: Path) -> dict[str, str]:
    """Ray asks cloud metadata addresses where it runs, unless its processes find a cluster file in HOME."""
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
    }


@contextmanager
def _quiet_ray() -> Iterator[None]:
    """Ray logs a lost worker as an error with a traceback. To a study it is routine."""
    import ray  # noqa: F401  (Importing it sets its logger's level.)

    with quiet("ray"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"ray\.")
        yield
