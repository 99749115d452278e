"""Commands in processes of their own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

MARKER = "SWARMSIFT_TEST_RUN"


def flags(**options):
    return [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", str(value))]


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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
