"""The study folder: its files, its lock, and writes that a kill cannot leave half done."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout

from swarmsift.errors import InputError
from swarmsift.settings import FORMAT_VERSION, Settings, read_toml
from swarmsift.study.result import Result
from swarmsift.tables.schema import Schema
from swarmsift.tracking.store import without_password

# A killed driver's lock is free as soon as the kernel has cleared the process away.
LOCK_PATIENCE_SECONDS = 1


class StudyFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        # Written last when a study is created, so a folder without it holds no work.
        self.settings_file = self.path / "study.toml"
        self.schema_file = self.path / "table.json"
        self.table_file = self.path / "table.npz"
        self.journal_file = self.path / "journal.sqlite"
        self.candidates_file = self.path / "candidates.csv"
        self.model_folder = self.path / "model"
        self.result_file = self.path / "result.json"
        self.tracking_lock_file = self.path / ".tracking.lock"
        self._lock_file = self.path / ".driver.lock"
        self._claim_file = self.path / ".swarmsift"

    @classmethod
    def existing(cls, path: str | Path) -> "StudyFolder":
        folder = cls(path)
        if folder.settings_file.is_file() and folder.journal_file.is_file():
            return folder
        if folder._claim_file.exists() and not folder.settings_file.exists():
            raise InputError(f"The study in {path} was stopped before it began. Give the same `run` command again.")
        raise InputError(f"{path} is not a study folder: it needs a study.toml and a journal.sqlite.")

    @classmethod
    def unused(cls, settings: Settings) -> "StudyFolder":
        """Make a new folder under ./studies, named after the table, the searcher and the model."""
        table = re.sub(r"[^\w.]+", "-", Path(settings.data).stem)
        name = f"{table}-{settings.searcher}-{settings.model}"
        for number in count(1):
            folder = cls(Path("studies", name if number == 1 else f"{name}-{number}"))
            if folder._make():
                return folder
        raise AssertionError

    def check_free(self) -> None:
        if self.settings_file.exists() and self.journal_file.exists():
            raise InputError(f"{self.path} already holds a study. Use `swarmsift resume` on it, or another --out.")
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file, not a folder.")
        if self.path.exists() and not self._claim_file.exists() and any(self.path.iterdir()):
            raise InputError(f"--out {self.path} is not empty. Name a new or an empty folder.")

    def claim(self) -> None:
        self._make()
        self._claim_file.touch()

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            held = FileLock(self._lock_file).acquire(timeout=LOCK_PATIENCE_SECONDS)
        except Timeout:
            raise InputError(f"Another swarmsift process is running the study in {self.path}.") from None
        with held:
            yield

    def is_running(self) -> bool:
        try:
            with FileLock(self._lock_file).acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # A read-only folder.
            return False

    def read_settings(self) -> Settings:
        return Settings.of(read_toml(self.settings_file))

    def write_settings(self, settings: Settings) -> None:
        values = settings.model_dump(exclude_none=True, exclude={"out"})
        if settings.tracking_uri:
            values["tracking_uri"] = without_password(settings.tracking_uri)
        write_text(self.settings_file, tomli_w.dumps({"format": FORMAT_VERSION} | values))

    def read_schema(self) -> Schema:
        return Schema.model_validate_json(self.schema_file.read_bytes())

    def read_result(self) -> Result | None:
        """The last finished result, which an unfinished extension has not replaced yet."""
        try:
            stored = self.result_file.read_bytes()
        except FileNotFoundError:
            return None
        return Result.model_validate_json(stored).model_copy(update={"folder": self.path})

    def _make(self) -> bool:
        try:
            self.path.mkdir(mode=0o700, parents=True)  # It will hold a copy of the table.
        except FileExistsError:
            return False
        except OSError as error:
            raise InputError(f"Cannot create {self.path}: {error.strerror}.") from None
        return True


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write a file or a folder to, which then takes the place of `path` whole."""
    draft = path.with_name(f".{path.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    yield draft
    for written in draft.rglob("*") if draft.is_dir() else [draft]:
        with written.open("rb") as file:
            os.fsync(file.fileno())
    shutil.rmtree(path, ignore_errors=True)
    draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
