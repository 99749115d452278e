"""Delimited text to rows of cells."""

import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from swarmsift.errors import InputError
from swarmsift.tables.cells import is_number

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = "\t;|, "
SAMPLE_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(path: Path) -> list[Row]:
    """Every row, with white space stripped from each cell."""
    decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1).best()
    text = "\0" if decoded is None else str(decoded)
    if "\0" in text:
        raise InputError(f"{path} is not delimited text in UTF-8, UTF-16 or Windows-1252. Save it as CSV.")

    delimiter = max(DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
    reader = _reader(text, delimiter)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [cell.strip() for cell in cells]))
            if reader.line_num > line and _swallows_rows(cells, delimiter):
                raise csv.Error("a quoted value takes in the rows below it")
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Is a quote left open?") from None
    return rows


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a value that runs over several lines is really rows, after a quote that was never closed."""
    below = [line for cell in cells for line in cell.splitlines()[1:] if line]
    like_rows = sum(line.count(delimiter) >= max(len(cells) - 1, 1) for line in below)
    never_closed = cells[-1].endswith(("\n", "\r"))
    return like_rows > len(below) / 2 and (never_closed or like_rows > 1)


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> float:
    """High when the delimiter splits rows into equally many cells, two or more, that hold no other delimiter."""
    try:
        rows = [cells for cells in islice(_reader(text, delimiter), SAMPLE_ROWS) if any(cells)]
    except csv.Error:
        return 0.0
    width, count = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))
    if width < 2:
        return 0.0
    cells = [cell.strip() for row in rows[-20:] for cell in row[:20]]
    whole = sum(is_number(cell) or set(cell).isdisjoint(DELIMITERS[:-1]) for cell in cells) / len(cells)
    # Spaces also occur inside names and values, so they only count when nothing else fits.
    return count / len(rows) * (1 + whole) / (10 if delimiter == " " else 1)
