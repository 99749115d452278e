"""Writes that a kill cannot leave half done."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write a file or a folder to, which then takes the place of `path` whole."""
    draft = path.with_name(f".{path.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        yield draft
        for written in filter(Path.is_file, draft.rglob("*")) if draft.is_dir() else [draft]:
            with written.open("rb") as file:
                os.fsync(file.fileno())
        if draft.is_dir():  # A file never takes the place of a folder, which would be someone else's.
            shutil.rmtree(path, ignore_errors=True)
        draft.replace(path)
    finally:
        if draft.is_file():
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_output(path: Path, text: str) -> None:
    """To a file that the user named, which keeps any link to it and its permissions."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        path.write_text(text, encoding="utf-8")
        return
    file = path.resolve()
    try:
        with replacing(file) as draft, draft.open("w", encoding="utf-8") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(text)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror}. Nothing was written.") from error
