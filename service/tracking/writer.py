"""The one background writer: a process, so that MLflow neither holds the driver's GIL nor can hang it.

It serves all the studies of a command, each on a thread, and every line begins with the study's number.
On standard input it gets a `Request`, and later an `Ending`. On standard output it reports its `Progress`.
When its input closes, the driver is gone or has stopped waiting. It then makes each run's status true, and ends.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

from swarmsift.environment import collect_seldom
from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import is_database, is_local, sqlalchemy_uri, sqlite_path
from swarmsift.stopping import Background
from swarmsift.study.journal import Journal
from swarmsift.tracking import local_store
from swarmsift.tracking.messages import Ending, Progress, Request
from swarmsift.tracking.sources import Source

if TYPE_CHECKING:
    from swarmsift.tracking.mirror import Mirror
    from swarmsift.tracking.uploads import Uploads

POLL_SECONDS = 1.0
ORPHAN_SECONDS = 30  # The longest that the writer outlives its driver.
# Threads take turns to import MLflow and to make an experiment, and in a SQLite store for nearly all that they write.
_turn = threading.Lock()
_printing = threading.Lock()


class Writer:
    def __init__(self, source: Source, settings: Settings, report: Callable[[Progress], None]) -> None:
        self._source, self._settings, self._report = source, settings, report
        self._ending: Ending | None = None
        self._is_alone = False
        self._wake = threading.Event()
        self.progress = Progress()
        self._telling = threading.RLock()
        self._sending: Future[None] | None = None
        self._turn_to_write = _turn if sqlite_path(settings.tracking_uri or "") else nullcontext()

    def end(self, ending: Ending) -> None:
        self._ending = ending
        self._wake.set()

    def leave(self) -> None:
        """Nobody waits any longer. A driver that named no ending was killed."""
        self._is_alone = True
        self.end(self._ending or Ending(status="KILLED"))

    def run(self) -> None:
        with _turn:
            from swarmsift.tracking.remedies import explain  # MLflow is slow to import, and the driver may leave first.

        with self._source.open_journal() as journal:
            while not (self.progress.done or self.progress.remedy):
                try:
                    self._follow(journal)
                except Exception as error:  # Whatever failed, the store itself says where to carry on.
                    if self._sending:
                        wait([self._sending])
                    cause, remedy = explain(error)
                    self._tell(started=True, error=cause, remedy=remedy)
                    if not remedy:
                        self._pause()
                if self._is_alone:
                    return

    def _follow(self, journal: Journal) -> None:
        with _turn:
            mirror = self._connect(journal)
            if self._ending is None and self._source.current_result() is None:
                mirror.begin()
        while self._ending is None:
            self._send_backlog(mirror, until_ending=True)
            self._tell(error=None)
            self._pause()
        with self._turn_to_write:
            if not mirror.run.is_owned:
                mirror = self._connect(journal)  # A copy may have diverged meanwhile.
            uploads = mirror.end(self._ending)
        mirror.read_journal()
        unsent = _unsent(uploads) if uploads else {}
        self._tell(settled=True, **_backlog(mirror), **unsent)
        if self._is_alone:
            return
        if uploads:
            # Beside the candidates, so that neither a slow artifact store nor a long backlog holds up the other.
            self._sending = Background(lambda: uploads.send(lambda: self._advance(**_unsent(uploads))))
        self._send_backlog(mirror, until_ending=False)
        if self._sending:
            while not (self._sending.done() or self._is_alone):
                wait([self._sending], 0.05)
            if self._is_alone:
                return
            self._sending.result()
        self._tell(done=not self._is_alone, error=None)

    def _connect(self, journal: Journal) -> Mirror:
        import mlflow

        from swarmsift.tracking.mirror import Mirror
        from swarmsift.tracking.remedies import Refusal
        from swarmsift.tracking.study_run import find_experiment

        uri = self._settings.tracking_uri or ""
        if uri.startswith("databricks") and not self._settings.experiment.startswith("/"):
            remedy = f"Give one, such as --experiment /Users/YOUR-LOGIN/{self._settings.experiment}."
            raise Refusal("an experiment on Databricks is named by its path in the workspace", remedy)
        if database := sqlite_path(uri):
            local_store.prepare(database)
        mlflow.set_tracking_uri(sqlalchemy_uri(uri))  # The registry finds a logged model through this.
        self._tell(started=True)
        client = mlflow.MlflowClient(sqlalchemy_uri(uri))
        experiment = find_experiment(client, self._settings)
        self._tell(connected=True)
        if is_local(experiment.artifact_location) and is_database(uri):
            with suppress(OSError):  # The first file will say so.
                # MLflow would make it open to all, although a model can hold rows.
                local_store.local_path(experiment.artifact_location).mkdir(mode=0o700, parents=True)
        return Mirror(client, experiment, self._source, journal, self._settings)

    def _send_backlog(self, mirror: Mirror, until_ending: bool) -> None:
        mirror.read_journal()
        began, sent = time.monotonic(), 0
        while not (self._is_alone or (until_ending and self._ending)):
            with self._turn_to_write:
                if not mirror.send_next():
                    return
            sent += 1
            pace = (time.monotonic() - began) / max(sent, 5)  # The first few pieces say little about it.
            self._advance(seconds_left=pace * len(mirror.children.unsent), **_backlog(mirror))

    def _advance(self, **changes: object) -> None:
        with self._telling:
            self._tell(pieces=self.progress.pieces + 1, error=None, **changes)

    def _pause(self) -> None:
        self._wake.wait(POLL_SECONDS)
        self._wake.clear()

    def _tell(self, **changes: object) -> None:
        with self._telling:
            self.progress = self.progress.model_copy(update=changes)
            self._report(self.progress)


def _backlog(mirror: Mirror) -> dict[str, object]:
    return {"steps": len(mirror.curves.unsent), "candidates": len(mirror.children.unsent)}


def _unsent(uploads: Uploads) -> dict[str, object]:
    return {"files": list(uploads.unsent), "version": uploads.version}


def _print(number: str, progress: Progress) -> None:
    with _printing, suppress(OSError):  # The driver is gone.
        print(number, progress.model_dump_json(), flush=True)


def _run_or_exit(writer: Writer) -> None:
    """A writer handles its store's faults. The driver hears of any other through the exit code."""
    try:
        writer.run()
    except Exception:
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    # A scheduler signals every process of a job. The driver takes that as a stop, and then tells the writer.
    for ignored in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ignored, signal.SIG_IGN)
    collect_seldom()
    writers: dict[str, Writer] = {}
    running = []
    for line in sys.stdin:
        number, _, message = line.partition(" ")
        if not line.endswith("\n"):  # A kill cut it short.
            break
        if number in writers:
            writers[number].end(Ending.model_validate_json(message))
        else:
            request = Request.model_validate_json(message)
            writers[number] = Writer(request.source, Settings.of(request.settings), partial(_print, number))
            running.append(Background(partial(_run_or_exit, writers[number])))
    for writer in writers.values():
        writer.leave()
    if any(writer.progress.connected for writer in writers.values()):
        wait(running, ORPHAN_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    main()
