"""The driver's side of tracking: starts the writer, and decides how long it is worth waiting for."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from math import inf
from typing import Any

from pydantic import BaseModel

from swarmsift.environment import MLFLOW_OFFLINE
from swarmsift.errors import Stopped, StudyError
from swarmsift.observer import Observer
from swarmsift.paths import shell_path
from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import NO_TRACKING, is_local, without_password
from swarmsift.stopping import StopSignals
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal
from swarmsift.tracking.sources import FolderSource, MemorySource, Source

# By default one call to a server that is down takes minutes, and a repeated request doubles a run.
NO_RETRIES = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
# How long to wait, after the search, for a store that shows no progress.
PATIENCE_SECONDS, REMOTE_PATIENCE_SECONDS = 60, 6
BACKLOG_SECONDS = 15
FAREWELL_SECONDS = 2


class Request(BaseModel):
    source: Source
    settings: dict[str, Any]


class Progress(BaseModel):
    """How far the writer has come."""

    pending: int | None = None
    seconds_left: float = 0.0
    error: str | None = None
    done: bool = False


class Tracker:
    def __init__(self, source: Source, settings: Settings) -> None:
        self.progress = Progress()
        self._progressed = time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "swarmsift.tracking.writer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if settings.verbose else subprocess.DEVNULL,
            env=NO_RETRIES | os.environ | MLFLOW_OFFLINE,
            text=True,
            process_group=0,  # Ctrl-C is for the driver, which then tells the writer.
        )
        self._reader = threading.Thread(target=self._read_progress, daemon=True)
        self._reader.start()
        # Not as arguments, where other users could read a password.
        self._send(Request(source=source, settings=settings.model_dump()).model_dump_json(ensure_ascii=True))

    def finish(self, status: str, patience: float, backlog: float, waiting: Callable[[Progress], None]) -> None:
        """Wait for the writer, unless it fails, stalls for `patience` seconds or will not be done within `backlog`."""
        self._send(status)
        asked = time.monotonic()
        while self._reader.is_alive():
            stalled = time.monotonic() - max(asked, self._progressed)
            if stalled > (patience / 4 if self.progress.error else patience):
                return
            if self._progressed > asked and time.monotonic() - asked + self.progress.seconds_left > backlog:
                return
            waiting(self.progress)
            self._reader.join(0.05)

    def close(self) -> None:
        self._process.kill()
        self._reader.join()
        with suppress(OSError), self._process:
            pass

    def _send(self, line: str) -> None:
        with suppress(OSError):
            print(line, file=self._process.stdin, flush=True)

    def _read_progress(self) -> None:
        for line in self._process.stdout or ():
            with suppress(ValueError):
                self.progress = Progress.model_validate_json(line)
                if not self.progress.error:
                    self._progressed = time.monotonic()
        if self._process.wait() > 0:
            self.progress.error = f"the writer ended with exit code {self._process.returncode}"


@contextmanager
def tracking(folder: StudyFolder, settings: Settings, observer: Observer, stop: StopSignals) -> Iterator[None]:
    """Mirror the journal to MLflow while the block runs. A store's faults never fail the study."""
    uri = settings.tracking_uri or NO_TRACKING
    if uri == NO_TRACKING:
        yield
        return
    with closing(Tracker(FolderSource(path=folder.path), settings)) as tracker:
        try:
            yield
        except BaseException as error:
            status = "KILLED" if isinstance(error, Stopped) else "FAILED"
            tracker.finish(status, FAREWELL_SECONDS, FAREWELL_SECONDS, lambda progress: None)
            raise
        tracker.finish("FINISHED", *_patience(uri), partial(_waiting, observer, stop))
    if not tracker.progress.done:
        observer.note(_shortfall(folder, settings, tracker.progress))


def send_all(folder: StudyFolder, settings: Settings, observer: Observer) -> None:
    """Send all that the store lacks, however long it takes."""
    with closing(Tracker(FolderSource(path=folder.path), settings)) as tracker:
        tracker.finish("KILLED", PATIENCE_SECONDS, inf, partial(_waiting, observer, None))
    if not tracker.progress.done:
        raise StudyError(_shortfall(folder, settings, tracker.progress))


def send_from_memory(source: MemorySource, settings: Settings, observer: Observer) -> None:
    """A store's faults never fail the study. There is no second chance, so a long backlog is waited for."""
    patience, _ = _patience(settings.tracking_uri or "")
    with closing(Tracker(source, settings)) as tracker:
        tracker.finish("FINISHED", patience, inf, partial(_waiting, observer, None))
    if not tracker.progress.done:
        observer.note(f"{_behind(settings, tracker.progress)}\nThe search itself is whole. Run it again to log it.")


def _patience(uri: str) -> tuple[float, float]:
    """How long to wait for a store that has stalled, and for one that has a backlog."""
    if is_local(uri):
        return PATIENCE_SECONDS, inf
    return REMOTE_PATIENCE_SECONDS, BACKLOG_SECONDS


def _behind(settings: Settings, progress: Progress) -> str:
    cause = progress.error or "it is slow to answer"
    return f"MLflow at {without_password(settings.tracking_uri or '')} is behind: {cause}"


def _waiting(observer: Observer, stop: StopSignals | None, progress: Progress) -> None:
    if stop is not None:
        stop.check()
    observer.stage("Logging to MLflow", progress.pending)


def _shortfall(folder: StudyFolder, settings: Settings, progress: Progress) -> str:
    if progress.pending:
        unsent = f"at least {progress.pending:,} runs"
    else:  # The store never said what it has.
        with Journal.open(folder.journal_file) as journal:
            unsent = f"the study's run, and up to {journal.count_scored(MAIN):,} candidates"
    return (
        f"{_behind(settings, progress)}\n"
        f"Still to send: {unsent}. Nothing is lost; send it with: swarmsift sync {shell_path(folder.path)}"
    )
