"""Opens the journal's SQLite file in the way that is safe where it lies.

A write-ahead log commits without waiting for the disk, but its users share an index in memory, so they must be on
one machine. It is used on this machine's own disks. Anywhere else the journal has a rollback file, which needs
only file locks. Readers never change the journal, so one on another machine cannot harm it.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import psutil

LOCAL_FILE_SYSTEMS = {"apfs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}
LOCK_PATIENCE_SECONDS = 30


def is_on_local_disk(path: Path) -> bool:
    place = path.resolve()
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    nearest_kind = next((kinds[folder] for folder in (place, *place.parents) if folder in kinds), None)
    return nearest_kind in LOCAL_FILE_SYSTEMS


def connect_to_write(path: Path, mode: str = "rw") -> sqlite3.Connection:
    """Survives any kill. A power cut may lose the last commits, which the replay then computes again."""
    is_local = is_on_local_disk(path)
    with closing(_connect(path, mode)) as connection:
        if is_local:
            connection.execute("PRAGMA journal_mode = WAL")
        else:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # Folds in an earlier log without shared memory.
            connection.execute("PRAGMA journal_mode = DELETE")
    connection = _connect(path, "rw")
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


def connect_to_read(path: Path) -> sqlite3.Connection:
    if _beside(path, "-wal").exists() and not is_on_local_disk(path):
        return recovered_copy(path)
    return _connect(path, "ro")


def needs_recovery(error: sqlite3.OperationalError) -> bool:
    """Whether a reader would have to write: to undo a commit that a kill cut short, or to index a log."""
    return error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR_SHM"))


def recovered_copy(path: Path) -> sqlite3.Connection:
    """All that has been committed, in memory."""
    with tempfile.TemporaryDirectory() as scratch:
        for file in filter(Path.exists, (path, _beside(path, "-wal"), _beside(path, "-journal"))):
            shutil.copyfile(file, Path(scratch, file.name))
        with closing(_connect(Path(scratch, path.name), "rw")) as recovered:
            copy = sqlite3.connect(":memory:")
            recovered.backup(copy)
    return copy


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, timeout=LOCK_PATIENCE_SECONDS)
