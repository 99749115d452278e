"""A report's figures as files."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from swarmsift.report.drawing import Drawing
from swarmsift.report.pages import svg_address
from swarmsift.storage.writing import write_text


def save(drawings: Sequence[Drawing], out: Path) -> list[Path]:
    out.mkdir(parents=True, exist_ok=True)
    files = {out / f"{drawing.name}.svg": drawing.svg for drawing in drawings}
    for path, svg in files.items():
        write_text(path, svg)
    return list(files)


def refresh(drawings: Sequence[Drawing], out: Path, report_file: Path) -> None:
    """Where `out` holds figures of the report that is about to be replaced, these take their place.

    A file that is not as that report has it may hold a user's edits, and is kept under another name.
    """
    if not (out.is_dir() and report_file.exists()):
        return
    page = report_file.read_text(encoding="utf-8")
    saved = [path for path in out.glob("*.svg") if f'download="{path.name}"' in page]
    if not saved:
        return
    current = {f"{drawing.name}.svg": drawing.svg.encode() for drawing in drawings}
    for path in [*saved, *(out / name for name in current)]:
        if not path.exists() or path.read_bytes() == current.get(path.name):
            continue
        if f'"{svg_address(path.read_bytes())}"' in page:
            path.unlink()
        else:
            names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
            path.rename(next(name for name in names if not name.exists()))
    save(drawings, out)
