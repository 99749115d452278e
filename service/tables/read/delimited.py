"""Delimited text to rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from swarmsift.errors import InputError
from swarmsift.tables.names import caseless
from swarmsift.tables.read.limits import MAX_LINE
from swarmsift.tables.read.numbers import is_number
from swarmsift.tables.read.rows import Block, Row
from swarmsift.tables.schema import Note

DELIMITERS = "\t;|, "
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 500_000
MIN_LINES, BATCH_LINES, BATCH_CHARACTERS = 200, 4000, 4_000_000
OTHER_FORMATS = {
    "JSON": re.compile(r'\s*(\[\s*)*(\{\s*"|\[\s*\[)'),
    "a web page (HTML) or XML": re.compile(r"\s*<(!doctype|\?xml|html|head|meta|body|style|div|table)\b", re.I),
}


def text_lines(data: bytes, source: str, skipped: Collection[int], notes: list[Note]) -> Iterator[str]:
    """Each line with its ending. A skipped line is blank, so that the others keep their numbers."""
    encoding = UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"]).original_encoding
    unreadable = InputError(f"{source} is not delimited text. Save it as UTF-8 CSV.")
    if not str(encoding).startswith("utf"):
        notes.append(Note(f"The file was read as {str(encoding).title()}. If letters look wrong, save it as UTF-8."))
    try:
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding, newline=""), start=1):
            if "\0" in line and number not in skipped:
                stray = InputError(f"{source}, line {number}: a NUL character. Remove it, or see --skip-lines.")
                raise unreadable if number == 1 else stray
            if len(line) > MAX_LINE:
                raise InputError(f"{source}, line {number}: over the limit of {MAX_LINE:,} characters.")
            yield "" if number in skipped else line.removeprefix("\ufeff")
    except UnicodeError:
        raise unreadable from None


def read_delimited(
    lines: Iterator[str], source: str, delimiter: str | None, expected: Collection[str] = ()
) -> tuple[Iterator[Row | Block], str]:
    """The rows, and the delimiter that was given or found."""
    sample = _next_lines(lines, SAMPLE_LINES, SAMPLE_CHARACTERS)
    for name, opening in OTHER_FORMATS.items():
        if opening.match("".join(sample)):
            raise InputError(f"{source} holds {name}, which is not read. Save the table as CSV, .xlsx or Parquet.")
    single_quoted = sum(_has_quoted_cell(line, "'") for line in sample)
    is_double_quoted = any(_has_quoted_cell(line, '"') for line in sample)
    quote = "'" if single_quoted > len(sample) / 2 and not is_double_quoted else '"'
    if not delimiter and _is_one_column(sample, expected):
        delimiter = ";"  # A spreadsheet that saves 5,5 without quotes has this one.
    delimiter = delimiter or max(DELIMITERS, key=lambda delimiter: _delimiter_score(sample, delimiter, quote))
    return _rows(chain(sample, lines), source, delimiter, quote), delimiter


def _is_one_column(lines: list[str], expected: Collection[str]) -> bool:
    """Whether the first line is a column's name, and no title above the header."""
    first, *below = map(caseless, lines or [""])
    names = set(map(caseless, expected))
    return first in names and not any(name in line for name in names for line in below)


def _has_quoted_cell(line: str, quote: str) -> bool:
    return quote in line and bool(re.search(rf"(^|[\t;|,]) *{quote}[^{quote}]*{quote} *([\t;|,\r]|$)", line))


def _rows(lines: Iterator[str], source: str, delimiter: str, quote: str) -> Iterator[Row | Block]:
    line = 1
    while batch := _next_lines(lines, BATCH_LINES, BATCH_CHARACTERS):
        first, table = line, _regular_table(batch, delimiter, quote)
        if table:
            yield Block(first, table)
            line += len(batch)
            continue
        reader = _split(chain(batch, lines), delimiter, quote)  # A quoted value may run on past the batch.
        try:
            while reader.line_num < len(batch):
                cells = next(reader)
                if first + reader.line_num > line + 1 and _swallows_rows(cells, delimiter):
                    raise csv.Error("a quoted value takes in the rows below it")
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{source}, line {line}: {error}. Close the quote that is left open, or use --skip-lines {line}."
            ) from None


def _split(lines: Iterable[str], delimiter: str, quote: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)


def _next_lines(lines: Iterator[str], count: int, characters: int) -> list[str]:
    """About so many lines, or fewer if they are long."""
    taken = list(islice(lines, 6))
    return taken + list(islice(lines, min(count, characters // max([1, *map(len, taken)]))))


def _regular_table(lines: list[str], delimiter: str, quote: str) -> pa.Table | None:
    """Many lines that are each one row of the same width. Arrow splits those several times as fast."""
    text = "".join(lines)
    # Arrow knows nothing of padding with spaces, between cells or before a quote.
    is_padded = delimiter == " " or (quote in text and f" {quote}" in text)
    if len(lines) < MIN_LINES or is_padded or not delimiter.isascii():
        return None
    try:
        names = [str(position) for position in range(len(next(_split(lines, delimiter, quote))))]
        data = (text + delimiter.join(names)).encode()  # A row of our own, which a quote left open would take in.
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quote),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except (pa.ArrowInvalid, csv.Error):
        return None
    return table[:-1] if names and len(table) == len(lines) + 1 else None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a value that runs over several lines is really rows, after a quote that was never closed."""
    below = [line for cell in cells for line in cell.splitlines()[1:] if line]
    like_rows = sum(line.count(delimiter) >= max(len(cells) - 1, 1) for line in below)
    never_closed = cells[-1].endswith(("\n", "\r"))
    return like_rows > len(below) / 2 and (never_closed or like_rows > 1)


def _delimiter_score(lines: list[str], delimiter: str, quote: str) -> float:
    """High when the delimiter splits rows into equally many cells, two or more, that hold no other delimiter."""
    if not any(delimiter in line for line in lines):
        return 0.0
    try:
        rows = list(filter(any, _split(lines, delimiter, quote)))
    except csv.Error:
        return 0.0
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    if width < 2:
        return 0.0
    cells = [cell.strip() for row in rows[-20:] for cell in row[:20]]
    clean_share = sum(is_number(cell) or set(cell).isdisjoint(DELIMITERS[:-1]) for cell in cells) / len(cells)
    # Spaces also occur inside names and values, so they only count when nothing else fits.
    return widths[width] / len(rows) * (1 + clean_share) / (10 if delimiter == " " else 1)
