"""Copies a module of swarmsift, with all that it imports, into a package that works without swarmsift."""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from swarmsift import __version__

PACKAGE = "swarmsift"
_OWN_IMPORT = re.compile(rf"^(\s*from ){PACKAGE}\b", re.MULTILINE)
_ROOT_SOURCE = f'"""A copy of the part of swarmsift that reads new rows."""\n\n__version__ = "{__version__}"\n'


class Shipment(NamedTuple):
    sources: dict[Path, str]  # By path within the package.
    libraries: set[str]  # What they import from elsewhere, other than from the standard library.

    @property
    def package(self) -> str:
        """Named after its sources, so that it is neither an installed swarmsift nor another model's different copy."""
        files = sorted((path.as_posix(), source) for path, source in self.sources.items())
        return f"{PACKAGE}_{hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]}"

    def name_of(self, module: str) -> str:
        return self.package + module.removeprefix(PACKAGE)

    def write(self, folder: Path) -> None:
        package = self.package
        for path, source in self.sources.items():
            file = folder / package / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(_OWN_IMPORT.sub(rf"\g<1>{package}", source), encoding="utf-8")


@cache
def shipment(module: str) -> Shipment:
    """Follows the imports at the top of each file. What only a function imports must not be needed for a frame."""
    sources, libraries = {Path("__init__.py"): _ROOT_SOURCE}, set()
    seen, unread = {PACKAGE}, [module]
    while unread:
        name = unread.pop()
        library = name.partition(".")[0]
        if library != PACKAGE:
            libraries.add(library)
        elif name not in seen and (file := _file_of(name)):
            seen.add(name)
            path = Path(*name.split(".")[1:])
            path = path / file.name if file.name == "__init__.py" else path.with_suffix(".py")
            sources[path] = file.read_text(encoding="utf-8")
            unread += [name.rpartition(".")[0], *_imported(sources[path])]
    return Shipment(sources, libraries - sys.stdlib_module_names)


def _file_of(name: str) -> Path | None:
    """None for a name within a module."""
    try:
        spec = find_spec(name)
    except ModuleNotFoundError:
        return None
    return Path(spec.origin) if spec and spec.origin else None


def _imported(source: str) -> Iterator[str]:
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
