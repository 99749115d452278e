"""Delimited text to rows of cells."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import charset_normalizer

from swarmsift.errors import InputError
from swarmsift.tables.read.limits import MAX_COLUMNS, MAX_LINE
from swarmsift.tables.read.numbers import is_number
from swarmsift.tables.read.rows import Row

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = "\t;|, "
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 500_000


def text_lines(data: bytes, source: str, skipped: Collection[int]) -> Iterator[str]:
    """Each line with its ending. A skipped line is blank, so that the others keep their numbers."""
    match = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    unreadable = InputError(f"{source} is not delimited text in UTF-8, UTF-16 or Windows-1252. Save it as CSV.")
    if match is None:
        raise unreadable
    text = io.TextIOWrapper(io.BytesIO(data), match.encoding, newline="")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), start=1):
            if "\0" in line and number not in skipped:
                raise (
                    unreadable
                    if number == 1
                    else InputError(
                        f"{source}, line {number}: a NUL character among the text. Remove it, or see --skip-lines."
                    )
                )
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{source}, line {number}: over the limit of {MAX_LINE:,} characters or {MAX_COLUMNS:,} columns."
                )
            yield "" if number in skipped else line.removeprefix("\ufeff")
    except UnicodeError:
        raise unreadable from None


def read_delimited(lines: Iterator[str], source: str, delimiter: str | None) -> tuple[Iterator[Row], str]:
    """The rows, and the delimiter that was given or found."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_LINES or size > (SAMPLE_CHARACTERS if len(sample) > 5 else MAX_LINE):
            break
    delimiter = delimiter or max(DELIMITERS, key=lambda delimiter: _fit(sample, delimiter))
    return _rows(chain(sample, lines), source, delimiter), delimiter


def _rows(lines: Iterable[str], source: str, delimiter: str) -> Iterator[Row]:
    reader, line = _reader(lines, delimiter), 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, delimiter):
                raise csv.Error("a quoted value takes in the rows below it")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: {error}. Close the quote that is left open, or use --skip-lines {line}."
        ) from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a value that runs over several lines is really rows, after a quote that was never closed."""
    below = [line for cell in cells for line in cell.splitlines()[1:] if line]
    like_rows = sum(line.count(delimiter) >= max(len(cells) - 1, 1) for line in below)
    never_closed = cells[-1].endswith(("\n", "\r"))
    return like_rows > len(below) / 2 and (never_closed or like_rows > 1)


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _fit(lines: list[str], delimiter: str) -> float:
    """High when the delimiter splits rows into equally many cells, two or more, that hold no other delimiter."""
    if not any(delimiter in line for line in lines):
        return 0.0
    try:
        rows = [cells for cells in _reader(lines, delimiter) if any(cells)]
    except csv.Error:
        return 0.0
    width, count = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))
    if width < 2:
        return 0.0
    cells = [cell.strip() for row in rows[-20:] for cell in row[:20]]
    whole = sum(is_number(cell) or set(cell).isdisjoint(DELIMITERS[:-1]) for cell in cells) / len(cells)
    # Spaces also occur inside names and values, so they only count when nothing else fits.
    return count / len(rows) * (1 + whole) / (10 if delimiter == " " else 1)
