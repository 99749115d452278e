"""The one background writer: a process, so that MLflow neither holds the driver's GIL nor can hang it.

On standard input it gets a `Request` as a line of JSON, and later the study's
final status. On standard output it reports, a `Progress` a line. It ends when its input closes.
"""

import os
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock

from swarmsift.environment import collect_seldom
from swarmsift.settings import Settings
from swarmsift.settings.tracking_uri import SQLITE, sqlite_path, without_password
from swarmsift.study.journal import Journal
from swarmsift.tracking.sources import Source
from swarmsift.tracking.tracker import Progress, Request

POLL_SECONDS = 1.0


class Writer:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self._wake = threading.Event()
        self._status: str | None = None
        self._progress = Progress()

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        with self._source.open_journal() as journal:
            while not self._progress.done:
                try:
                    self._follow(journal)
                except Exception as error:  # Whatever failed, the store itself says where to carry on.
                    message = str(error).strip().splitlines() or [type(error).__name__]
                    self._tell(error=without_password(message[0])[:300])
                    self._pause()

    def _follow(self, journal: Journal) -> None:
        from mlflow import MlflowClient

        from swarmsift.tracking.mirror import Mirror

        uri = self._settings.tracking_uri or ""
        database = sqlite_path(uri)
        if database and not database.exists():
            _create_database(database)
        mirror = Mirror(MlflowClient(uri), self._source, journal, self._settings)
        while True:
            status = self._status
            started = time.monotonic()
            for sent, _ in enumerate(mirror.catch_up(status or "RUNNING"), start=1):
                # The first few pieces say little about the pace.
                pace = (time.monotonic() - started) / max(sent, 5)
                self._tell(pending=mirror.pending, seconds_left=pace * mirror.pending, error=None)
                if self._status != status:
                    break
            if status is not None:
                break
            self._tell(error=None)
            self._pause()
        self._tell(done=True, error=None)

    def _pause(self) -> None:
        self._wake.wait(POLL_SECONDS)
        self._wake.clear()

    def _listen(self) -> None:
        for line in sys.stdin:
            self._status = line.strip()
            self._wake.set()
        os._exit(0)  # The driver is gone, or has stopped waiting.

    def _tell(self, **changes: object) -> None:
        self._progress = self._progress.model_copy(update=changes)
        print(self._progress.model_dump_json(), flush=True)


def _create_database(path: Path) -> None:
    """MLflow builds its tables in many steps, and cannot open a file in which a kill cut that short."""
    from mlflow import MlflowClient

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f"{path.name}.lock")):
        if not path.exists():
            draft = path.with_name(f"{path.name}.draft")
            for leftover in (draft, draft.with_name(f"{draft.name}-journal")):
                leftover.unlink(missing_ok=True)
            MlflowClient(f"{SQLITE}{draft}").search_experiments()
            draft.replace(path)


if __name__ == "__main__":
    collect_seldom()
    request = Request.model_validate_json(sys.stdin.readline())
    Writer(request.source, Settings.of(request.settings)).run()
    os._exit(0)
