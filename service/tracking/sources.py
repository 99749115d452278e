"""Where the writer finds a study: in a folder while it runs, or whole in the driver's request."""

from __future__ import annotations

import hashlib
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock
from pydantic import BaseModel, ConfigDict

from swarmsift.storage.candidates import candidates_text
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.tracking.table import TableSummary

if TYPE_CHECKING:
    from swarmsift.study.study import Study  # It would cost the writer a third of a second.


class FolderSource(BaseModel):
    path: Path

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def comparison(self) -> str | None:
        """The name of the comparison that it lies in."""
        parent = self.path.resolve().parent
        return parent.name if ComparisonFolder(parent).exists() else None

    @property
    def marks(self) -> set[str]:
        """What a copy does not share: the inode, which outlasts a renaming, and the place, which outlasts a restore."""
        place = f"{socket.gethostname()}:{self.path.resolve()}".encode(errors="surrogateescape")
        return {str(self.path.stat().st_ino), hashlib.sha256(place).hexdigest()[:12]}

    @property
    def finished_at(self) -> float:
        return self._folder.result_file.stat().st_mtime

    @property
    def table(self) -> TableSummary:
        return TableSummary.of_folder(self._folder)

    @property
    def model_folder(self) -> Path | None:
        return self._folder.model_folder if self._folder.model_folder.exists() else None

    def lies_beside(self, name: str) -> bool:
        return name != self.name and StudyFolder(self.path.resolve().parent / name).exists()

    @contextmanager
    def open_journal(self) -> Iterator[Journal]:
        """For one writer at a time."""
        with FileLock(self._folder.tracking_lock_file), Journal.open(self._folder.journal_file) as journal:
            yield journal

    def current_result(self) -> Result | None:
        return self._folder.current_result()

    def files(self) -> dict[str, bytes]:
        """Those of a finished study that hold no row of the table."""
        files = (self._folder.result_file, self._folder.candidates_file, self._folder.report_file)
        return {file.name: file.read_bytes() for file in files if file.exists()}

    @property
    def _folder(self) -> StudyFolder:
        return StudyFolder(self.path)


class MemorySource(BaseModel):
    """A finished study that has no folder, and so no report, model or copy."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    finished_at: float
    journal: bytes
    result: Result
    candidates: str
    table: TableSummary
    comparison: None = None
    model_folder: None = None
    marks: set[str] = {"memory"}

    @classmethod
    def of(cls, name: str, study: Study, result: Result) -> Self:
        journal = Journal.from_bytes(study.journal.to_bytes())
        journal.forget_error_messages()  # A user's own estimator gets the cells as they are, and may quote one.
        entries = islice(journal.entries(MAIN), result.proposals)
        return cls(
            name=name,
            finished_at=time.time(),
            journal=journal.to_bytes(),
            result=result,
            candidates=candidates_text(entries, study.problem.space),
            table=TableSummary.of_problem(study.problem),
        )

    def lies_beside(self, name: str) -> bool:
        return False

    @contextmanager
    def open_journal(self) -> Iterator[Journal]:
        yield Journal.from_bytes(self.journal)

    def current_result(self) -> Result:
        return self.result

    def files(self) -> dict[str, bytes]:
        result = self.result.model_dump_json(indent=2)
        return {"result.json": result.encode(), "candidates.csv": self.candidates.encode()}


Source = FolderSource | MemorySource


def result_digest(files: dict[str, bytes]) -> str:
    """Of the stored bytes, which no upgrade changes."""
    return hashlib.sha256(files["result.json"]).hexdigest()[:16]
