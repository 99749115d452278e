"""Output folders: claiming one, and locking it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import ClassVar, Self

from filelock import FileLock, Timeout

from swarmsift.errors import InputError, suggest_path
from swarmsift.paths import output_path

# A killed driver's lock is free as soon as the kernel has cleared the process away.
LOCK_PATIENCE_SECONDS = 1
# For each kind of folder, the file that is written last when it is created. Without it there is no work to lose.
INDEX_FILES = {"study": "study.toml", "comparison": "comparison.json"}
DEFAULT_PARENT = Path("studies")


def _indexes_in(parent: Path) -> list[Path]:
    return [index for name in INDEX_FILES.values() for index in parent.glob(f"*/{name}")]


class Folder:
    kind: ClassVar[str]

    def __init__(self, path: str | Path) -> None:
        self.path = output_path(path)
        self.index_file = self.path / INDEX_FILES[self.kind]
        self._lock_file = self.path / ".driver.lock"
        self._claim_file = self.path / f".swarmsift-{self.kind}"

    @classmethod
    def existing(cls, path: str | Path) -> Self:
        folder = cls(path)
        if folder.exists():
            return folder
        if folder._claim_file.exists() and not folder.index_file.exists():
            raise InputError(f"The {cls.kind} in {path} was stopped before it began. Give the same command again.")
        inside = min(folder.path.glob(f"*/{INDEX_FILES['study']}"), default=None)
        if cls.kind == "study" and inside:
            raise InputError(f"{folder.path} is not a study folder. Name one of those in it, such as {inside.parent}.")
        if folder.path.is_file():
            raise InputError(f"{folder.path} is a file. The first argument must be a {cls.kind}'s folder.")
        # People often leave out the `studies/` of a folder that they did not name themselves.
        nearby = [index.parent for parent in (DEFAULT_PARENT, Path(path).parent) for index in _indexes_in(parent)]
        raise InputError(f"{folder.path} is not a {cls.kind} folder.{suggest_path(folder.path, nearby)}")

    @classmethod
    @contextmanager
    def created(cls, out: str | Path | None, table: str, label: str) -> Iterator[Self]:
        """A locked folder to fill: `out`, or a new one under ./studies."""
        if out is None:
            name = re.sub(r"[^\w.]+", "-", f"{Path(table).stem}-{label}")
            numbered = (cls(DEFAULT_PARENT / (name if n == 1 else f"{name}-{n}")) for n in count(1))
            folder = next(folder for folder in numbered if folder._make())
        else:
            folder = cls(out)
            folder.check_free()
            folder._make()
        with suppress(PermissionError):  # Someone else's folder, lent for the purpose.
            folder.path.chmod(0o700)  # It will hold a copy of the table.
        folder._claim_file.touch()
        with folder.locked():
            folder.check_free()  # Another process may have been quicker.
            yield folder

    def exists(self) -> bool:
        return self.index_file.is_file()

    def is_claimed(self) -> bool:
        return self._claim_file.exists() or self.exists()

    def check_free(self) -> None:
        for kind, index in INDEX_FILES.items():
            if (self.path / index).exists() and (self.path / f".swarmsift-{kind}").exists():
                raise InputError(f"{self.path} already holds a {kind}. Use `swarmsift resume`, or another --out.")
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file, not a folder.")
        if self.path.exists() and not self._claim_file.exists() and any(self.path.iterdir()):
            raise InputError(f"--out {self.path} is not empty. Name a new or an empty folder.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            held = FileLock(self._lock_file).acquire(timeout=LOCK_PATIENCE_SECONDS)
        except Timeout:
            raise InputError(f"Another swarmsift process is running the {self.kind} in {self.path}.") from None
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

    def _make(self) -> bool:
        try:
            self.path.mkdir(parents=True)
        except FileExistsError:
            return False
        except OSError as error:
            raise InputError(f"Cannot create {self.path}: {error.strerror}.") from None
        return True
