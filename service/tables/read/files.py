"""A file's content, decompressed, and its format."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from swarmsift.errors import InputError, listing
from swarmsift.tables.read.limits import check_size
from swarmsift.tables.read.samples import SAMPLES

Format = Literal["text", "arff", "workbook", "parquet"]
# By content, because many a file named .xls is delimited text.
SIGNATURES: dict[bytes, Format] = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
BLOCK = 2**22


class Content(NamedTuple):
    data: bytes
    format: Format


def read_file(source: str) -> Content:
    path = Path(source).expanduser()
    try:
        if path.is_file():  # A pipe can be read only once.
            check_size(source, size=path.stat().st_size)
            for _ in _blocks(path, source):  # An oversized file is refused before any of it is held.
                pass
        content = io.BytesIO()
        content.writelines(_blocks(path, source))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        samples = f" The bundled samples are {listing(list(SAMPLES))}." if not path.suffix else ""
        raise InputError(f"Cannot read {source}: {getattr(error, 'strerror', None) or error}.{samples}") from None
    data = content.getvalue()
    is_arff = ".arff" in path.name.lower() or b"\n@attribute" in data[:BLOCK].lower()
    return Content(data, SIGNATURES.get(data[:4], "arff" if is_arff else "text"))


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")) and "__MACOSX" not in name
        ]
        if len(names) != 1:
            raise InputError(f"{path} must hold one file, and holds {listing(names) or 'none'}. Unpack it first.")
        return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
    ".zip": _only_member,
}


def _blocks(path: Path, source: str) -> Iterator[bytes]:
    size, is_text, marks = 0, True, Counter[int]()
    with OPENERS.get(path.suffix.lower(), lambda path: path.open("rb"))(path) as file:
        while block := file.read(BLOCK):
            is_text = is_text and (size > 0 or block[:4] not in SIGNATURES)
            size += len(block)
            if is_text:
                marks.update({mark: block.count(mark) for mark in b"\n\r,;\t|" if mark in block})
            lines = max(marks[mark] for mark in b"\n\r")
            check_size(source, size=size, rows=lines - 1, cells=max(marks.values(), default=0))
            yield block
