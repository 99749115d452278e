"""Where output goes."""

import os
import re
import shlex
from pathlib import Path

# `ray job submit` runs in a copy of the working directory, which Ray deletes.
_JOB_COPY = re.compile(r".*/runtime_resources/working_dir_files/[^/]+/?(?P<inside>.*)", re.DOTALL)


def output_path(path: str | Path) -> Path:
    """An absolute path for output. In a Ray job, the home folder stands in for the working directory."""
    absolute = Path(path).expanduser().absolute()
    in_copy = _JOB_COPY.fullmatch(os.path.normpath(absolute))
    return Path.home() / in_copy["inside"] if in_copy else absolute


def shell_path(path: Path) -> str:
    """Short, and safe to paste into a shell."""
    shown = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return shlex.quote(f".{os.sep}{shown}" if shown.startswith("-") else shown)
