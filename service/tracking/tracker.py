"""The driver's side of tracking: starts the writer, and decides how long it is worth waiting for."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from pydantic import BaseModel

from swarmsift.environment import MLFLOW_OFFLINE
from swarmsift.errors import Stopped, StudyError
from swarmsift.paths import shell_path
from swarmsift.settings.tracking_uri import NO_TRACKING, is_local, without_password
from swarmsift.study.journal import MAIN, Journal

if TYPE_CHECKING:
    from swarmsift.observer import Observer
    from swarmsift.settings import Settings
    from swarmsift.stopping import StopSignals
    from swarmsift.storage.study_folder import StudyFolder

# By default one call to a server that is down takes minutes, and a repeated request doubles a run.
NO_RETRIES = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
# How long to wait, after the search, for a store that shows no progress.
PATIENCE_SECONDS, REMOTE_PATIENCE_SECONDS = 60, 6
BACKLOG_SECONDS = 15
FAREWELL_SECONDS = 2


class Report(BaseModel):
    pending: int | None = None
    seconds_left: float = 0.0
    error: str | None = None
    done: bool = False


class Tracker:
    def __init__(self, folder: StudyFolder, settings: Settings) -> None:
        self.report = Report()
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
        self._reader = threading.Thread(target=self._read_reports, daemon=True)
        self._reader.start()
        # Not as arguments, where other users could read a password.
        self._send(json.dumps({"folder": str(folder.path), "settings": settings.model_dump()}))

    def finish(self, status: str, patience: float, backlog: float, waiting: Callable[[Report], None]) -> None:
        """Wait for the writer, unless it fails, stalls for `patience` seconds or will not be done within `backlog`."""
        self._send(status)
        asked = time.monotonic()
        while self._reader.is_alive():
            stalled = time.monotonic() - max(asked, self._progressed)
            if stalled > (patience / 4 if self.report.error else patience):
                return
            if self._progressed > asked and time.monotonic() - asked + self.report.seconds_left > backlog:
                return
            waiting(self.report)
            self._reader.join(0.05)

    def close(self) -> None:
        self._process.kill()
        self._reader.join()
        with suppress(OSError), self._process:
            pass

    def _send(self, line: str) -> None:
        with suppress(OSError):
            print(line, file=self._process.stdin, flush=True)

    def _read_reports(self) -> None:
        for line in self._process.stdout or ():
            with suppress(ValueError):
                self.report = Report.model_validate_json(line)
                if not self.report.error:
                    self._progressed = time.monotonic()
        if self._process.wait() > 0:
            self.report.error = f"the writer ended with exit code {self._process.returncode}"


@contextmanager
def tracking(folder: StudyFolder, settings: Settings, observer: Observer, stop: StopSignals) -> Iterator[None]:
    """Mirror the journal to MLflow while the block runs. A store's faults never fail the study."""
    uri = settings.tracking_uri or NO_TRACKING
    if uri == NO_TRACKING:
        yield
        return
    with closing(Tracker(folder, settings)) as tracker:
        try:
            yield
        except BaseException as error:
            status = "KILLED" if isinstance(error, Stopped) else "FAILED"
            tracker.finish(status, FAREWELL_SECONDS, FAREWELL_SECONDS, lambda report: None)
            raise
        patience, backlog = (PATIENCE_SECONDS, inf) if is_local(uri) else (REMOTE_PATIENCE_SECONDS, BACKLOG_SECONDS)
        tracker.finish("FINISHED", patience, backlog, partial(_waiting, observer, stop))
    if not tracker.report.done:
        observer.note(_shortfall(folder, settings, tracker.report))


def send_all(folder: StudyFolder, settings: Settings, observer: Observer) -> None:
    """Send all that the store lacks, however long it takes."""
    with closing(Tracker(folder, settings)) as tracker:
        tracker.finish("KILLED", PATIENCE_SECONDS, inf, partial(_waiting, observer, None))
    if not tracker.report.done:
        raise StudyError(_shortfall(folder, settings, tracker.report))


def _waiting(observer: Observer, stop: StopSignals | None, report: Report) -> None:
    if stop is not None:
        stop.check()
    observer.stage("Logging to MLflow", report.pending)


def _shortfall(folder: StudyFolder, settings: Settings, report: Report) -> str:
    if report.pending:
        unsent = f"at least {report.pending:,} runs"
    else:  # The store never said what it has.
        with Journal.open(folder.journal_file) as journal:
            unsent = f"the study's run, and up to {journal.count_scored(MAIN):,} candidates"
    cause = report.error or "it is slow to answer"
    return (
        f"MLflow at {without_password(settings.tracking_uri or '')} is behind: {cause}\n"
        f"Still to send: {unsent}. Nothing is lost; send it with: swarmsift sync {shell_path(folder.path)}"
    )
