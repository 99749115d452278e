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
    yield draft
    for written in filter(Path.is_file, draft.rglob("*")) if draft.is_dir() else [draft]:
        with written.open("rb") as file:
            os.fsync(file.fileno())
    if draft.is_dir():  # A file never takes the place of a folder, which would be someone else's.
        shutil.rmtree(path, ignore_errors=True)
    draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
