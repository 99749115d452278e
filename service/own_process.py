"""What only the command line may do, since the process is its own: count its start, and end it by force."""

import faulthandler
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_began: ContextVar[float | None] = ContextVar("began", default=None)
STANDARD_ERROR = 2
LAST_WORD_SECONDS = 0.5


@contextmanager
def own_process() -> Iterator[None]:
    token = _began.set(time.monotonic())
    try:
        yield
    finally:
        _began.reset(token)


def command_age() -> float:
    """The seconds that the command line has spent so far, mostly on imports. For any other caller, none."""
    began = _began.get()
    return 0.0 if began is None else time.monotonic() - began


@contextmanager
def ending_after(seconds: float, message: str) -> Iterator[None]:
    """The last resort, for a call that never returns to our own checks. The journal is safe from any kill."""
    if _began.get() is None:
        yield
        return

    def end() -> None:
        with suppress(OSError):
            print(f"Error: {message}", file=sys.__stderr__, flush=True)
        os._exit(1)

    seconds = max(seconds, LAST_WORD_SECONDS)
    timer = threading.Timer(seconds, end)
    timer.start()
    # Compiled code that holds the GIL stops the timer too. This watchdog needs none, and shows where that code is.
    faulthandler.dump_traceback_later(seconds + LAST_WORD_SECONDS, exit=True, file=STANDARD_ERROR)
    try:
        yield
    finally:
        timer.cancel()
        faulthandler.cancel_dump_traceback_later()
