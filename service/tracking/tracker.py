"""The driver's side of tracking: starts the writer, and decides how long it is worth waiting for."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from math import inf
from typing import NamedTuple, Self

from swarmsift.environment import MLFLOW_OFFLINE
from swarmsift.errors import StudyError
from swarmsift.observer import Observer
from swarmsift.paths import shell_path
from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import NO_TRACKING, is_local, without_password
from swarmsift.stopping import StopSignals
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.deadline import Deadline, Stage
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.tracking.messages import SLOW, Ending, Progress, Request, Status
from swarmsift.tracking.sources import FolderSource, MemorySource, Source
from swarmsift.tracking.work_periods import status_after, work_period

Describe = Callable[[Result], list[str]]  # The words belong to the report, which tracking may not import.

# How long to wait, after the search, for a store that shows no progress.
PATIENCE_SECONDS, REMOTE_PATIENCE_SECONDS = 60, 6
BACKLOG_SECONDS = 15
START_SECONDS = 600  # Importing MLflow and building a new store take only the CPU, however little of it is free.
# After a stop: how long to wait for the backlog, and for the run's status.
FAREWELL_SECONDS, STATUS_SECONDS = 2, 10
REQUEST_SECONDS, UPLOAD_SECONDS = 30, 600
LATE = "the time limit has run out"


class Patience(NamedTuple):
    """Seconds to wait."""

    stall: float  # For any progress.
    backlog: float  # For all that is left.
    upload: float = 0  # For one file, if that is longer.


class Tracker:
    """One writer process, for any number of studies. `progress` has each one's, by its number."""

    def __init__(self, settings: Settings, patience: Patience) -> None:
        self.progress: list[Progress] = []
        self.deadline: Deadline | None = None  # No wait goes past it.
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

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and self.deadline.has_passed(Stage.TRACKING)

    def follow(self, source: Source, settings: Settings) -> int:
        """Returns the study's number."""
        number = len(self.progress)
        self.progress.append(Progress())
        # Not as arguments, where other users could read a password.
        self._send(number, Request(source=source, settings=settings.model_dump()))
        return number

    def end(self, number: int, ending: Ending) -> None:
        self._send(number, ending)

    def finish(self, observer: Observer, stop: StopSignals | None = None) -> None:
        """Wait for the writer, unless it fails, stalls or has too long a backlog."""
        asked = time.monotonic()

        def is_worth_waiting(progress: Progress) -> bool:
            if stop is not None:
                stop.check()
            stage = "Logging to MLflow" if self._has_started else "Starting MLflow"
            observer.stage(stage, sum(one.candidates for one in self.progress))
            return self._is_worth_waiting(progress, asked)

        self._wait_while(is_worth_waiting)

    def break_off(self) -> None:
        """Wait briefly, and longer only for the status of a run that would otherwise stay "Running"."""
        asked = time.monotonic()

        def is_worth_waiting(progress: Progress) -> bool:
            lacks_status = progress.connected and not (progress.settled or progress.error)
            return time.monotonic() - asked < FAREWELL_SECONDS + (STATUS_SECONDS if lacks_status else 0)

        self._wait_while(is_worth_waiting)

    def close(self) -> None:
        """The writer is not killed, which could leave a run half written. It ends by itself."""
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.close()
        self._reader.join(0 if self.is_late else FAREWELL_SECONDS)
        if self._process.returncode:
            for progress in self.progress:
                progress.error = f"the writer ended with exit code {self._process.returncode}"

    @property
    def _has_started(self) -> bool:
        return any(progress.started for progress in self.progress)

    def _wait_while(self, is_worth_waiting: Callable[[Progress], bool]) -> None:
        while self._reader.is_alive() and not self.is_late:
            unfinished = [progress for progress in self.progress if not (progress.done or progress.remedy)]
            if not any(map(is_worth_waiting, unfinished)):
                return
            self._reader.join(0.05)

    def _is_worth_waiting(self, progress: Progress, asked: float) -> bool:
        patience, now = self._patience, time.monotonic()
        stall = patience.stall if self._has_started else START_SECONDS
        if progress.error:
            stall /= 4
        elif progress.files:
            stall = max(stall, patience.upload)
        if now - max(asked, self._progressed) > stall:
            return False
        if not progress.settled:
            return True
        # Files get all the time, however many candidates must be left.
        expected = 0 if progress.files else progress.seconds_left
        return now - asked + expected <= patience.backlog

    def _send(self, number: int, message: Request | Ending) -> None:
        with suppress(OSError):
            print(number, message.model_dump_json(ensure_ascii=True), file=self._process.stdin, flush=True)

    def _read_progress(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # Something that a library printed.
                    number, message = line.split(" ", 1)
                    progress = Progress.model_validate_json(message)
                    if _milestones(progress) != _milestones(self.progress[int(number)]):
                        self._progressed = time.monotonic()
                    self.progress[int(number)] = progress
        self._process.wait()


class Tracking:
    """Mirrors the studies of one command to MLflow. A store's faults cost a note, and never a result.

    The writer is waited for at the end of the block, so that no study waits for the backlog of the one before.
    """

    def __init__(self, observer: Observer, stop: StopSignals, describe: Describe) -> None:
        self._observer, self._stop, self._describe = observer, stop, describe
        self._tracker: Tracker | None = None
        self._followed: list[tuple[StudyFolder, Settings]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._tracker is None:
            return
        is_broken_off = True
        try:
            with closing(self._tracker):
                if error:
                    self._tracker.break_off()
                else:
                    self._tracker.finish(self._observer, self._stop)
                    is_broken_off = False
        finally:
            for (folder, settings), progress in zip(self._followed, self._tracker.progress, strict=True):
                if not is_broken_off:
                    self._report(folder, settings, progress, LATE if self._tracker.is_late else SLOW)
                elif not progress.done:
                    self._observer.note(_shortfall(folder, settings, progress, "the study stopped before it caught up"))

    @contextmanager
    def following(
        self, folder: StudyFolder, journal: Journal, settings: Settings, deadline: Deadline | None = None
    ) -> Iterator[None]:
        """Mirror the journal while the block runs."""
        uri = settings.tracking_uri or NO_TRACKING
        work = nullcontext() if folder.current_result() else work_period(journal)
        if uri == NO_TRACKING:
            with work:
                yield
            return
        if self._tracker is None:
            self._tracker = Tracker(settings, _unhurried() if settings.registered_name else _patience(uri))
        self._tracker.deadline = deadline or self._tracker.deadline
        number = self._tracker.follow(FolderSource(path=folder.path), settings)
        self._followed.append((folder, settings))
        status: Status = "FINISHED"
        try:
            with work:
                yield
        except BaseException as error:
            status = status_after(error)
            raise
        finally:
            self._tracker.end(number, Ending(status=status, description=_description(folder, self._describe)))

    def _report(self, folder: StudyFolder, settings: Settings, progress: Progress, otherwise: str) -> None:
        _tell_version(settings, progress, self._observer)
        if progress.done:
            return
        shortfall = _shortfall(folder, settings, progress, otherwise)
        if settings.registered_name and not progress.version:
            raise StudyError(f"The study is finished, but its model is not registered.\n{shortfall}")
        self._observer.fault(shortfall)


def send_all(folder: StudyFolder, settings: Settings, observer: Observer, describe: Describe) -> None:
    """Send all that the store lacks, however long it takes."""
    with closing(Tracker(settings, _unhurried())) as tracker:
        number = tracker.follow(FolderSource(path=folder.path), settings)
        tracker.end(number, Ending(description=_description(folder, describe)))
        tracker.finish(observer)
    (progress,) = tracker.progress
    _tell_version(settings, progress, observer)
    if not progress.done:
        raise StudyError(_shortfall(folder, settings, progress))


def send_from_memory(
    source: MemorySource, settings: Settings, observer: Observer, describe: Describe, deadline: Deadline | None
) -> None:
    """A store's faults never fail the study. There is no second chance, so a long backlog is waited for."""
    patience = _patience(settings.tracking_uri or "")._replace(backlog=inf)
    with closing(Tracker(settings, patience)) as tracker:
        tracker.deadline = deadline
        tracker.end(tracker.follow(source, settings), Ending(status="FINISHED", description=describe(source.result)))
        tracker.finish(observer)
    (progress,) = tracker.progress
    if not progress.done:
        trouble = _trouble(settings, progress, LATE if tracker.is_late else SLOW)
        observer.fault(f"{trouble}\nThe search itself is whole. Run it again to log it.")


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
