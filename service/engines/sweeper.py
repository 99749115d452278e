"""Clears up after a Ray session, even when the driver is killed.

Ray's agents and workers can outlive a driver that dies while they start, or a signal that reaches
only some of them. The sweeper is a process that waits for its input to close, and then ends every
process that inherited the session's mark, and removes the session's scratch folder.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

MARK = "SWARMSIFT_RAY_SCRATCH"
ROUNDS, ROUND_SECONDS = 100, 0.02


@contextmanager
def swept_folder() -> Iterator[Path]:
    # Not in TMPDIR, which is often too long for the paths of Ray's sockets.
    scratch = tempfile.mkdtemp(prefix="sift", dir=os.environ.get("RAY_TMPDIR", "/tmp"))
    command = [sys.executable, "-P", "-m", __name__, scratch]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
        yield Path(scratch)


def marking(scratch: Path) -> dict[str, str]:
    """The environment for the processes to sweep. Without SPT_NOENV, Ray writes their titles over it."""
    return {MARK: str(scratch), "SPT_NOENV": "1"}


def _kill_marked(scratch: str) -> bool:
    found = False
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) == scratch:
                process.kill()
                found = True
    return found


if __name__ == "__main__":
    sys.stdin.read()
    for _ in range(ROUNDS):
        if not _kill_marked(sys.argv[1]):
            break
        time.sleep(ROUND_SECONDS)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
