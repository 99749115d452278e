"""A SQLite store, and the private folder of artifacts beside it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock

from swarmsift.settings.tracking_uri import sqlalchemy_uri, sqlite_uri

ARTIFACTS = "mlartifacts"
# Where MLflow keeps the absolute place of artifacts, by table. It has no call that changes one.
LOCATIONS = [
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def artifacts_uri(database: Path) -> str:
    """MLflow's default is relative to the working directory."""
    return (database.parent / ARTIFACTS).as_uri()


def local_path(uri: str) -> Path:
    return Path(url2pathname(urlparse(uri).path) if uri.startswith("file:") else uri)


def prepare(database: Path) -> None:
    if database.exists():
        _follow_move(database)
    else:
        _create(database)


def _create(database: Path) -> None:
    """MLflow builds its tables in many steps, and cannot open a file in which a kill cut that short."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(f"{database.name}.lock")):
        if database.exists():
            return
        draft = database.with_name(f"{database.name}.draft")
        for leftover in (draft, draft.with_name(f"{draft.name}-journal")):
            leftover.unlink(missing_ok=True)
        MlflowClient(sqlalchemy_uri(sqlite_uri(draft))).search_experiments()
        with closing(sqlite3.connect(draft)) as connection, connection:
            connection.execute("UPDATE experiments SET artifact_location = ?", [artifacts_uri(database)])
        draft.replace(database)


def _follow_move(database: Path) -> None:
    """If the store and its artifacts were moved or copied together, point it at them again."""
    here = artifacts_uri(database)
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'logged_models'").fetchone():
            return  # MLflow has yet to build its tables.
        statement = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for (before,) in connection.execute(statement, [f"file:%/{ARTIFACTS}"]).fetchall():
            if local_path(before).resolve() != local_path(here).resolve():
                _repoint(connection, before, here)


def _repoint(connection: sqlite3.Connection, before: str, here: str) -> None:
    """Artifacts that lie only in the old place are still found there."""
    has_moved = not local_path(before).parent.exists()
    changes = []
    for table, column in LOCATIONS:
        statement = f"SELECT rowid, {column} FROM {table} WHERE instr({column}, ?) = 1"
        for row, old in connection.execute(statement, [f"{before}/"]):
            new = here + old.removeprefix(before)
            is_here = local_path(new).exists()
            has_moved = has_moved or is_here
            if is_here or not local_path(old).exists():
                changes.append((f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [new, row]))
    if has_moved:
        changes.append(("UPDATE experiments SET artifact_location = ? WHERE artifact_location = ?", [here, before]))
        for statement, values in changes:
            connection.execute(statement, values)
