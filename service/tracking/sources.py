"""Where the writer finds a study: in a folder while it runs, or whole in the driver's request."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock
from pydantic import BaseModel, ConfigDict

from swarmsift.spaces import SearchSpace
from swarmsift.storage.candidates import candidates_text
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Entry, Journal
from swarmsift.study.result import Result

if TYPE_CHECKING:
    from mlflow import MlflowClient


class FolderSource(BaseModel):
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def finished_at(self) -> float:
        return self._folder.result_file.stat().st_mtime

    @contextmanager
    def open_journal(self) -> Iterator[Journal]:
        """For one writer at a time."""
        with FileLock(self._folder.tracking_lock_file), Journal.open(self._folder.journal_file) as journal:
            yield journal

    def current_result(self) -> Result | None:
        return self._folder.current_result()

    def log_files(self, client: MlflowClient, run_id: str, with_model: bool) -> None:
        folder = self._folder
        for file in (folder.result_file, folder.candidates_file, folder.report_file):
            if file.exists():
                client.log_artifact(run_id, str(file))
        if with_model and folder.model_folder.exists():
            client.log_artifacts(run_id, str(folder.model_folder), "model")

    @property
    def _folder(self) -> StudyFolder:
        return StudyFolder(self.path)


class MemorySource(BaseModel):
    """A finished study that has no folder, and so no report or model."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    finished_at: float
    journal: bytes
    result: Result
    candidates: str

    @classmethod
    def of(cls, name: str, journal: Journal, result: Result, entries: Iterable[Entry], space: SearchSpace) -> Self:
        candidates = candidates_text(entries, space)
        return cls(name=name, finished_at=time.time(), journal=journal.to_bytes(), result=result, candidates=candidates)

    @contextmanager
    def open_journal(self) -> Iterator[Journal]:
        yield Journal.from_bytes(self.journal)

    def current_result(self) -> Result:
        return self.result

    def log_files(self, client: MlflowClient, run_id: str, with_model: bool) -> None:
        client.log_text(run_id, self.result.model_dump_json(indent=2), "result.json")
        client.log_text(run_id, self.candidates, "candidates.csv")


Source = FolderSource | MemorySource
