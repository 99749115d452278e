"""Turns Ctrl-C, SIGTERM and SIGHUP into a stop at the next safe point."""

import ctypes
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, Self, TypeVar

from swarmsift.errors import Stopped

POLL_SECONDS = 0.05
T = TypeVar("T")


class StopSignals:
    """The handler only sets a flag: an exception from it could land anywhere, or be swallowed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._received: int | None = None
        self._handlers_before: dict[int, Any] = {}

    @classmethod
    def unwatched(cls) -> Self:
        """Never entered, so signals keep the meaning that the caller gave them."""
        return cls(Path())

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                # Under nohup, a hang-up is meant to be ignored.
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                    self._handlers_before[number] = signal.getsignal(number)
        self.install()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for number, handler in self._handlers_before.items():
            signal.signal(number, handler or signal.SIG_DFL)
        # While it starts, Ray has a handler of its own that turns SIGTERM into this exit.
        if isinstance(error, SystemExit) and error.code == signal.SIGTERM:
            self._received = signal.SIGTERM
        # A signal that came after the last check must not be lost. One that also broke the workers is the cause.
        if not isinstance(error, Stopped):
            self.check()

    def install(self) -> None:
        for number in self._handlers_before:
            signal.signal(number, self._receive)

    @property
    def requested(self) -> bool:
        return self._received is not None

    def check(self) -> None:
        if self._received is not None:
            raise Stopped(self._received, self.folder)

    def wait_for(self, work: Callable[[], T], check_time: Callable[[], None] = lambda: None) -> T:
        """Run something that cannot check for a stop itself. Stop meanwhile if asked, or if `check_time` raises."""
        future = Background(work)
        try:
            while wait([future], POLL_SECONDS).not_done:
                self.check()
                check_time()
        finally:
            future.abandon()
        return future.result()

    def _receive(self, number: int, frame: object) -> None:
        impatient = number == self._received == signal.SIGINT
        self._received = number
        if impatient:
            self.check()


class Background(Future[T]):
    """Work on a daemon thread: an executor's threads would hold up the exit until a long solve ends."""

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__()
        self._thread = threading.Thread(target=self._settle, args=[work], daemon=True)
        self._thread.start()

    def abandon(self) -> None:
        """Unless it is done, the thread exits at its next line of Python. Compiled code runs on until then.

        A loop in Python that ran on would keep taking the GIL, and slow all else many times over.
        """
        if not self.done() and self._thread.ident:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread.ident), ctypes.py_object(SystemExit))

    def _settle(self, work: Callable[[], T]) -> None:
        try:
            self.set_result(work())
        except BaseException as error:
            if not self.done():
                self.set_exception(error)
