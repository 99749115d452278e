"""Commands in processes of their own."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

MARKER = "SWARMSIFT_TEST_RUN"
JOURNALLING = "swarmsift.study.journal:Journal.record"
PAUSE = """
import itertools, os, pkgutil, signal

def pausing(function, calls=itertools.count(1)):
    def paused(*arguments, **options):
        if next(calls) in {calls}:
            os.kill(os.getpid(), signal.SIGSTOP)
        return function(*arguments, **options)
    return paused

owner = pkgutil.resolve_name({owner!r})
setattr(owner, {name!r}, pausing(getattr(owner, {name!r})))
"""
_folders_with_commands = set()


def flags(**options):
    return [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", str(value))]


def wait_until(condition):
    """No wait has a limit of its own, which a loaded machine would miss. pytest-timeout ends a test that hangs."""
    while not (value := condition()):
        time.sleep(0.05)
    return value


def start(*arguments, program=("-m", "swarmsift"), env=None, **options):
    """The command in a process group of its own, marked so that all that it starts can be found."""
    _folders_with_commands.add(Path.cwd())
    return subprocess.Popen(
        [sys.executable, *program, *map(str, arguments)],
        env=os.environ | {MARKER: str(Path.cwd()), "SPT_NOENV": "1"} | (env or {}),
        text=True,
        start_new_session=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )


def command_after(code):
    """A `program` for `start`: this code, and then the command line."""
    return ["-c", f"{code}\nfrom swarmsift.cli.app import main\nmain()"]


def pausing_at(function, *calls):
    """A `program` that halts before these calls of the function, counted from 1, so that no test has to race it."""
    owner, _, name = function.rpartition(".")
    return command_after(PAUSE.format(owner=owner, name=name, calls=calls))


def is_paused(process):
    return psutil.Process(process.pid).status() == psutil.STATUS_STOPPED


@contextmanager
def paused(process):
    """Wait for the next pause of `pausing_at`. The command goes on after the block, with any signal sent in it."""
    wait_until(lambda: process.poll() is not None or is_paused(process))
    assert process.poll() is None, process.communicate()
    yield
    process.send_signal(signal.SIGCONT)


def finish(process, code=0):
    stdout, stderr = process.communicate()
    assert process.returncode == code, stderr
    return stdout, stderr


def kill_all(processes):
    """Killing one can end another."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def started_processes():
    """Live processes that descend from a command that this test started."""
    if Path.cwd() not in _folders_with_commands:
        return []
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARKER) == str(Path.cwd()) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
