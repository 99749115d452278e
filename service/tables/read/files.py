"""A file's content, decompressed, and its format."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from swarmsift.errors import InputError, listing, suggest_path
from swarmsift.tables.read.limits import check_size
from swarmsift.tables.read.samples import SAMPLES

# By content, because many a file named .xls is delimited text.
SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
BLOCK = 2**22


def read_file(source: str) -> tuple[bytes, str]:
    """The content, and "text", "ARFF" or a key of `SIGNATURES`."""
    path = Path(source).expanduser()
    try:
        if path.is_file():
            check_size(source, size=path.stat().st_size)
            for _ in _blocks(path, source):  # An oversized file is refused before any of it is held.
                pass
            with _open(path) as file:
                data = file.read()
        else:  # A pipe can be read only once.
            data = b"".join(_blocks(path, source))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        hints = suggest_path(path, path.parent.glob("*.*")) if isinstance(error, FileNotFoundError) else ""
        if not path.suffix:
            hints += f" The bundled samples are {listing(list(SAMPLES))}."
        raise InputError(f"Cannot read {source}: {getattr(error, 'strerror', None) or error}.{hints}") from None
    is_arff = ".arff" in path.name.lower() or b"\n@attribute" in data[:BLOCK].lower()
    return data, _binary_format(data) or ("ARFF" if is_arff else "text")


def _binary_format(start: bytes) -> str | None:
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, start)), None)


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if not name.endswith(("/", ".DS_Store")) and "__MACOSX" not in name
        ]
        if len(names) != 1:
            raise InputError(f"{path} must hold one file, and holds {listing(names) or 'none'}. Unpack it first.")
        return archive.open(names[0])


def _open(path: Path) -> Any:
    zstd_open = partial(pa.input_stream, compression="zstd")
    openers: dict = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd_open, ".zip": _only_member}
    return openers.get(path.suffix.lower(), partial(open, mode="rb"))(path)


def _blocks(path: Path, source: str) -> Iterator[bytes]:
    size, is_text, separators = 0, True, Counter[int]()
    with _open(path) as file:
        while block := file.read(BLOCK):
            is_text = is_text and (size > 0 or not _binary_format(block))
            size += len(block)
            if is_text:
                separators.update({byte: block.count(byte) for byte in b"\n\r,;\t|" if byte in block})
            lines = max(separators[byte] for byte in b"\n\r")
            check_size(source, size=size, rows=lines - 1, cells=max(separators.values(), default=0))
            yield block
