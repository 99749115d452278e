"""Connects to Ray, or starts a local one that listens on loopback and asks nothing of the network."""

import os
import secrets
import site
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from swarmsift.engines import ray_internals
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
    """Ray replaces the SIGTERM handler when it starts and ends, so `take_signals_back` is called then."""
    address, verbose = settings.address, settings.verbose
    with (
        environment(**RAY_ENVIRONMENT),
        nullcontext() if verbose else _quiet_ray(),
        swept_folder() as scratch,
        ray_internals.without_failure_signal_handler(),
        ExitStack() as stack,
    ):
        import ray

        # A Ray job belongs on the cluster that it was submitted to.
        address = address or ("auto" if ray_internals.is_ray_job() else "local")
        borrowed = ray.is_initialized()
        if not borrowed:
            options: dict[str, Any] = {"log_to_driver": verbose, "configure_logging": False}
            stack.callback(take_signals_back)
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

    stack.enter_context(ray_internals.uncached_auth_token())
    stack.enter_context(ray_internals.token_required())
    stack.enter_context(ray_internals.loopback_only())
    # Ray's metrics exporter would reach its own loopback ports by way of a proxy, and so off the machine.
    bypass = ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    stack.enter_context(environment(no_proxy=bypass, no_grpc_proxy=bypass))
    stack.callback(ray.shutdown)
    inherited = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps Ray's other processes on loopback, on Linux too.
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Without one, Ray would write its own to the real HOME.
        "RAY_TMPDIR": str(scratch),
        **_scratch_home(scratch / "home"),
        **marking(scratch),
    }
    with environment(**inherited), ray_internals.separate_process_groups(), ray_internals.without_api_server():
        ray.init(address="local", include_dashboard=False, **options)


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
