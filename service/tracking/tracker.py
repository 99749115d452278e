"""The driver's side of tracking: starts the writer, and decides how long it is worth waiting for."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from math import inf
from typing import NamedTuple

from swarmsift.environment import MLFLOW_OFFLINE
from swarmsift.errors import StudyError
from swarmsift.observer import Observer
from swarmsift.paths import shell_path
from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import NO_TRACKING, is_local, without_password
from swarmsift.stopping import StopSignals
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.tracking.messages import Ending, Progress, Request
from swarmsift.tracking.sittings import sitting, status_after
from swarmsift.tracking.sources import FolderSource, MemorySource, Source

Describe = Callable[[Result], list[str]]  # The words belong to the report, which tracking may not import.

# How long to wait, after the search, for a store that shows no progress.
PATIENCE_SECONDS, REMOTE_PATIENCE_SECONDS = 60, 6
BACKLOG_SECONDS = 15
START_SECONDS = 600  # Importing MLflow and building a new store take only the CPU, however little of it is free.
# After a stop: how long to wait for the backlog, and for the run's status.
FAREWELL_SECONDS, STATUS_SECONDS = 2, 10
REQUEST_SECONDS, UPLOAD_SECONDS = 30, 600
SLOW = "it is slow to answer"


class Patience(NamedTuple):
    """Seconds to wait."""

    stall: float  # For any progress.
    backlog: float  # For all that is left.
    upload: float = 0  # For one file, if that is longer.


class Tracker:
    def __init__(self, source: Source, settings: Settings, patience: Patience) -> None:
        self.progress = Progress()
        self._patience = patience
        self._progressed = time.monotonic()
        defaults = {
            # By default one call to a server that is down takes minutes, and a repeated request doubles a run.
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
            "MLFLOW_HTTP_REQUEST_TIMEOUT": str(round(max(REQUEST_SECONDS, patience.upload))),
            "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # It costs a request for each run.
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "swarmsift.tracking.writer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if settings.verbose else subprocess.DEVNULL,
            env=defaults | os.environ | MLFLOW_OFFLINE,
            text=True,
            process_group=0,  # Ctrl-C is for the driver, which then tells the writer.
        )
        self._reader = threading.Thread(target=self._read_progress, daemon=True)
        self._reader.start()
        # Not as arguments, where other users could read a password.
        self._send(Request(source=source, settings=settings.model_dump()))

    def finish(self, ending: Ending, observer: Observer, stop: StopSignals | None = None) -> None:
        """Wait for the writer, unless it fails, stalls or has too long a backlog."""
        self._send(ending)
        asked = time.monotonic()
        while self._reader.is_alive() and self._is_worth_waiting(asked):
            if stop is not None:
                stop.check()
            stage = "Logging to MLflow" if self.progress.started else "Starting MLflow"
            observer.stage(stage, self.progress.candidates)
            self._reader.join(0.05)

    def break_off(self, ending: Ending) -> None:
        """Wait briefly, and longer only for the status of a run that would otherwise stay "Running"."""
        self._send(ending)
        self._reader.join(FAREWELL_SECONDS)
        limit = time.monotonic() + STATUS_SECONDS
        while self._reader.is_alive() and time.monotonic() < limit:
            if self.progress.settled or self.progress.error or not self.progress.connected:
                return
            self._reader.join(0.05)

    def close(self) -> None:
        """The writer is not killed, which could leave a run half written. It ends by itself."""
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.close()
        self._reader.join(FAREWELL_SECONDS)

    def _is_worth_waiting(self, asked: float) -> bool:
        progress, patience, now = self.progress, self._patience, time.monotonic()
        stall = patience.stall if progress.started else START_SECONDS
        if progress.error:
            stall /= 4
        elif progress.files:
            stall = max(stall, patience.upload)
        if now - max(asked, self._progressed) > stall:
            return False
        if not progress.settled:
            return True
        # Files get all the time, however many candidates must be left.
        return now - asked + (0 if progress.files else progress.seconds_left) <= patience.backlog

    def _send(self, message: Request | Ending) -> None:
        with suppress(OSError):
            print(message.model_dump_json(ensure_ascii=True), file=self._process.stdin, flush=True)

    def _read_progress(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):
                    before, self.progress = self.progress, Progress.model_validate_json(line)
                    if _milestones(self.progress) != _milestones(before):
                        self._progressed = time.monotonic()
        if self._process.wait() != 0:
            self.progress.error = f"the writer ended with exit code {self._process.returncode}"


@contextmanager
def tracking(
    folder: StudyFolder, journal: Journal, settings: Settings, observer: Observer, stop: StopSignals, describe: Describe
) -> Iterator[None]:
    """Mirror the journal to MLflow while the block runs. A store's faults cost a note, and never the result."""
    uri = settings.tracking_uri or NO_TRACKING
    work = nullcontext() if folder.current_result() else sitting(journal)
    if uri == NO_TRACKING:
        with work:
            yield
        return
    patience = _unhurried() if settings.registered_name else _patience(uri)
    tracker = Tracker(FolderSource(path=folder.path), settings, patience)
    try:
        with closing(tracker):
            try:
                with work:
                    yield
            except BaseException as error:
                tracker.break_off(Ending(status=status_after(error), description=_description(folder, describe)))
                raise
            tracker.finish(Ending(status="FINISHED", description=_description(folder, describe)), observer, stop)
    except BaseException:
        if not tracker.progress.done:
            observer.note(_shortfall(folder, settings, tracker.progress, "the study stopped before it caught up"))
        raise
    _tell_version(settings, tracker.progress, observer)
    if tracker.progress.done:
        return
    shortfall = _shortfall(folder, settings, tracker.progress)
    if settings.registered_name and not tracker.progress.version:
        raise StudyError(f"The study is finished, but its model is not registered.\n{shortfall}")
    observer.fault(shortfall)


def send_all(folder: StudyFolder, settings: Settings, observer: Observer, describe: Describe) -> None:
    """Send all that the store lacks, however long it takes."""
    with closing(Tracker(FolderSource(path=folder.path), settings, _unhurried())) as tracker:
        tracker.finish(Ending(description=_description(folder, describe)), observer)
    _tell_version(settings, tracker.progress, observer)
    if not tracker.progress.done:
        raise StudyError(_shortfall(folder, settings, tracker.progress))


def send_from_memory(source: MemorySource, settings: Settings, observer: Observer, describe: Describe) -> None:
    """A store's faults never fail the study. There is no second chance, so a long backlog is waited for."""
    patience = _patience(settings.tracking_uri or "")._replace(backlog=inf)
    with closing(Tracker(source, settings, patience)) as tracker:
        tracker.finish(Ending(status="FINISHED", description=describe(source.result)), observer)
    if not tracker.progress.done:
        observer.fault(f"{_trouble(settings, tracker.progress)}\nThe search itself is whole. Run it again to log it.")


def _patience(uri: str) -> Patience:
    return Patience(PATIENCE_SECONDS, inf) if is_local(uri) else Patience(REMOTE_PATIENCE_SECONDS, BACKLOG_SECONDS)


def _unhurried() -> Patience:
    return Patience(PATIENCE_SECONDS, inf, UPLOAD_SECONDS)


def _milestones(progress: Progress) -> tuple[bool, bool, bool, int]:
    return progress.started, progress.connected, progress.settled, progress.pieces


def _description(folder: StudyFolder, describe: Describe) -> list[str]:
    result = folder.current_result()
    return describe(result) if result else []


def _tell_version(settings: Settings, progress: Progress, observer: Observer) -> None:
    if progress.version:
        observer.note(f"The model is registered as models:/{settings.registered_name}/{progress.version}")


def _trouble(settings: Settings, progress: Progress, otherwise: str = SLOW) -> str:
    store = f"MLflow at {without_password(settings.tracking_uri or '')}"
    if progress.remedy:
        return f"Cannot log to {store}: {(progress.error or '').rstrip('.')}. {progress.remedy}"
    return f"{store} is behind: {progress.error or otherwise}"


def _shortfall(folder: StudyFolder, settings: Settings, progress: Progress, otherwise: str = SLOW) -> str:
    if progress.settled:
        unsent = [f"{progress.candidates:,} of the candidates"] if progress.candidates else []
        if progress.steps:
            unsent.append("the curves")
        unsent += progress.files
    else:  # The store never said all that it has.
        with Journal.open(folder.journal_file) as journal:
            unsent = ["the study's run", f"up to {journal.count_scored(MAIN):,} candidates"]
    command = f"swarmsift sync {shell_path(folder.path)}"
    advice = f"Then send it with: {command}" if progress.remedy else f"Nothing is lost; send it with: {command}"
    return (
        f"{_trouble(settings, progress, otherwise)}\nStill to send: {', '.join(unsent) or 'its last changes'}. {advice}"
    )
