"""Pages that end in their own checksum. One that still matches it was written here, and no one has edited it."""

from hashlib import sha256
from pathlib import Path

from swarmsift.storage.writing import write_text

LARGEST = 100 * 2**20


def write_sealed(path: Path, page: str) -> None:
    write_text(path, page + _seal(page.encode()))


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST:
        return False
    content, length = path.read_bytes(), len(_seal(b""))
    return content[-length:] == _seal(content[:-length]).encode()


def _seal(content: bytes) -> str:
    return f"\n<!-- swarmsift {sha256(content).hexdigest()} -->\n"
