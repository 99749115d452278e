"""The largest table that is read. Each limit is checked before the memory for it is spent."""

from swarmsift.errors import InputError

MAX_BYTES = 2**30  # After decompression.
MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000
MAX_LINE = 10_000_000  # Characters.


def check_size(source: str, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    """The counts may be those of the part that has been read so far."""
    for count, limit, unit, remedy in (
        (size, MAX_BYTES, "bytes, uncompressed", "fewer rows or columns"),
        (rows, MAX_ROWS, "rows", "a sample of the rows"),
        (columns, MAX_COLUMNS, "columns", "fewer columns"),
        (cells or rows * columns, MAX_CELLS, "cells", "fewer rows or columns"),
    ):
        if count > limit:
            raise InputError(f"{source} is over the limit of {limit:,} {unit}. Use {remedy}.")
