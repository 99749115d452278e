"""Connects to Ray, or starts a local one that listens on loopback and asks nothing of the network."""

import logging
import os
import secrets
import site
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from swarmsift.environment import environment
from swarmsift.errors import StudyError

RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working directory, tables included.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


@contextmanager
def ray_session(address: str | None = None, cpus: int | None = None) -> Iterator[bool]:
    """Yields whether the session is one that the caller already had open, and that stays open."""
    with environment(**RAY_ENVIRONMENT), _quiet_ray():
        import ray

        if ray.is_initialized():
            yield True
            return
        with ExitStack() as stack:
            options: dict[str, Any] = {"log_to_driver": False, "configure_logging": False}
            try:
                if address in (None, "local"):
                    _start_local(stack, num_cpus=cpus, **options)
                else:
                    stack.callback(ray.shutdown)
                    ray.init(address=address, **options)
            except Exception as error:
                raise StudyError(f"Ray could not {'reach ' + address if address else 'start'}: {error}") from error
            yield False


def _start_local(stack: ExitStack, **options: Any) -> None:
    import ray
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    # Not TMPDIR, which is often too long for the paths of Ray's sockets.
    base = os.environ.get("RAY_TMPDIR", "/tmp")
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory("", "sift", base, ignore_cleanup_errors=True)))
    forget_token = stack.callback(AuthenticationTokenLoader.instance().reset_cache)
    stack.callback(_shut_down, scratch)
    # This is Ray's one switch for staying on loopback. It was read at import, which may have been the caller's.
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    # A token of its own, forgotten afterwards, so nothing is written to the real HOME.
    private = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    forget_token()
    with environment(**_scratch_home(scratch / "home"), **private):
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


def _shut_down(scratch: Path) -> None:
    """Ray's shutdown does not wait for its workers and agents. They descend from processes that name `scratch`."""
    import ray

    started: list[psutil.Process] = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if str(scratch) in " ".join(child.cmdline()):
                started += child.children(recursive=True)
    ray.shutdown()
    for process in started:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def _quiet_ray() -> Iterator[None]:
    """Ray logs a lost worker as an error with a traceback. To a study it is routine."""
    import ray  # noqa: F401  (Importing it sets its logger's level.)

    logger = logging.getLogger("ray")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"ray\.")
            yield
    finally:
        logger.setLevel(level)
