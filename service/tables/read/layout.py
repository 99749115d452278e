"""Finds the table in a file's rows: where it starts and ends, and whether it has a header."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from swarmsift.errors import InputError, listing
from swarmsift.tables.names import caseless
from swarmsift.tables.read.categories import DASHES
from swarmsift.tables.read.cells import GAPS
from swarmsift.tables.read.dates import is_date
from swarmsift.tables.read.numbers import is_number, is_quantity
from swarmsift.tables.read.rows import Rows
from swarmsift.tables.schema import Note

SAMPLE_ROWS, SAMPLE_COLUMNS = 200, 200
HEADER_ROWS = 30  # How far down a header is looked for by its names.
TOTALS = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt\w*)\W*(\(.*\))?")
# A short file's last row is more likely a case with such a value.
STATISTICS = re.compile(r"(overall|median|min|max|minimum|maximum|count|sd|std|std?\.? ?dev|standard deviation)\W*")


class Layout(NamedTuple):
    body: Rows
    width: int
    header: list[str] | None
    first_line: int
    empty_lines: list[int]  # Rows of nothing but separators.


def find_layout(
    rows: Rows, source: str, has_header: bool | None, expected: Collection[str], notes: list[Note]
) -> Layout:
    empty, rows = rows[rows.filled == 0], rows[rows.filled > 0]
    if not len(rows):
        raise InputError(f"{source} is empty.")
    counts = np.bincount(rows.widths)
    usual_width = int(np.flatnonzero(counts == counts.max())[-1])
    width = int(rows.lengths[rows.widths == usual_width].max())
    wanted = {name for name in map(caseless, expected) if not is_number(name)} if has_header is not False else set()
    named = _named_row(rows, width, wanted)
    rows = _trim(rows, width, named, notes)
    first, first_line = rows.row(0), int(rows.lines[0])

    if has_header is not False and _lacks_first_name(rows, width):
        notes.append(Note(f"The header on line {first_line} is one name short, so the first column is row names."))
        first, has_header = ["", *first], True
    _check_widths(rows[1:] if has_header and len(first) == width else rows, width, usual_width, source)
    first += [""] * (width - len(first))
    if has_header is None:
        has_header = named is not None or _has_header(first, rows[1 : SAMPLE_ROWS + 1], expected)
    # In a table of one column, a row with a gap is a blank line.
    inside = (empty.widths >= width) | ((width == 1) & (empty.lines < rows.lines[-1]))
    empty_lines = empty.lines[inside & (empty.lines > first_line)].tolist()
    if has_header:
        rows = _without_repeats(rows[1:], first, notes)
    if not len(rows):
        raise InputError(f"{source} has a header and no rows.")
    return Layout(rows, width, first if has_header else None, first_line, empty_lines)


def _named_row(rows: Rows, width: int, wanted: set[str]) -> int | None:
    """The header, if it can be known by its names. Of several names it needs two: "smoker" can also be a value."""
    for index in np.flatnonzero(rows.filled[:HEADER_ROWS] > width / 2).tolist():
        cells = rows.row(index)
        if len(cells) >= width - 1 and len(wanted.intersection(map(caseless, cells))) >= np.clip(len(wanted), 1, 2):
            return index
    return None


def _trim(rows: Rows, width: int, header: int | None, notes: list[Note]) -> Rows:
    """Without the text above and below the table."""
    typical = np.median(rows.filled[: SAMPLE_ROWS * 5])

    def is_remark(index: int, most_cells: int) -> bool:
        filled = rows.filled[index]
        sparse = filled < typical and (rows.widths[index] < width or filled <= typical / 2)
        return sparse and rows.lengths[index] <= most_cells and not is_number(rows.row(index)[0])

    def is_comment(index: int) -> bool:
        return rows.widths[index] != width and rows.row(index)[0].startswith("#")

    def is_total(index: int) -> bool:
        position, word = next((position, cell) for position, cell in enumerate(rows.row(index)) if cell)
        is_statistic = index > HEADER_ROWS and STATISTICS.fullmatch(caseless(word))
        if index < 2 or not (is_statistic or TOTALS.fullmatch(caseless(word))):
            return False
        above, figures = rows[:index], rows.row(index)[position + 1 :]
        is_category = pc.any(pc.equal(above[above.widths > position].column(position), word)).as_py()
        return not is_category and all(is_quantity(cell) or caseless(cell) in GAPS | DASHES for cell in figures)

    def is_footnote(index: int) -> bool:
        if rows.widths[index] < width and is_remark(index, min(2, max(1, width // 2))):
            return True
        # A sentence that a spreadsheet has padded to the table's width.
        return rows.lengths[index] == 1 and typical > 2 and rows.row(index)[0].count(" ") >= 2

    start, end = header or 0, len(rows)
    while header is None and start < end - 1 and (is_remark(start, max(2, width // 2)) or is_comment(start)):
        start += 1
    while end - 1 > start and (is_footnote(end - 1) or is_comment(end - 1) or is_total(end - 1)):
        end -= 1
    if skipped := [str(line) for line in (*rows.lines[:start], *rows.lines[end:])]:
        notes.append(Note(f"Skipped text outside the table, on line {listing(skipped)}."))
    return rows[start:end]


def _lacks_first_name(rows: Rows, width: int) -> bool:
    """R writes no name above its row names."""
    body = rows[1:]
    if not rows.widths[0] == rows.filled[0] == width - 1 or len(body) < 2 or (body.widths < width).any():
        return False
    return not any(map(is_number, rows.row(0))) and len(body.column(0).unique()) == len(body)


def _check_widths(rows: Rows, width: int, usual: int, source: str) -> None:
    odd = (rows.widths < width) | (rows.lengths > width)
    if odd.any():
        line, fields = rows.lines[odd.argmax()], rows.widths[odd.argmax()]
        fault = "a missing" if fields < width else "an extra"
        raise InputError(
            f"{source}, line {line}: {fields} fields, where the other rows have {usual}. Look there for {fault} "
            f"separator or quote, or use --skip-lines {','.join(map(str, rows.lines[odd][:8]))}."
        )


def _without_repeats(body: Rows, header: list[str], notes: list[Note]) -> Rows:
    """Files that were joined end to end repeat their header."""
    repeats = np.arange(len(body))
    for position, name in enumerate(header):
        repeats = repeats[np.asarray(pc.equal(body[repeats].column(position), name))]
        if not len(repeats):
            return body
    notes.append(Note(f"Skipped {len(repeats)} repeats of the header."))
    return body[np.delete(np.arange(len(body)), repeats)]


def _has_header(first: list[str], body: Rows, expected: Collection[str]) -> bool:
    folded, wanted = [caseless(cell) for cell in first], {caseless(name) for name in expected}
    if len(set(folded)) == len(folded) > 1 and wanted.issuperset(folded):
        return True
    needed = 1 if len(wanted) == 1 or len(first) == 1 else 2
    if sum(name in wanted and not is_number(name) for name in set(folded)) >= needed:
        return True
    counting = [str(number) for number in range(len(folded) + 1)]
    if len(folded) > 3 and folded in (counting[1:], counting[:-1], ["", *counting[:-2]]):
        return True
    positions = range(0, len(first), math.ceil(len(first) / SAMPLE_COLUMNS))
    return sum(_header_vote(first[position], body.column(position).to_pylist()) for position in positions) > 0


def _header_vote(top: str, below: list[str]) -> float:
    """Positive if the top cell is unlike those below it, negative if it could be one of them."""
    values = [value for value in map(caseless, below) if value not in GAPS and value not in DASHES]
    if caseless(top) in GAPS or top in DASHES or not values:
        return 0
    if sum(is_quantity(value) or is_date(value) for value in values) > len(values) / 2:
        return -1 if is_quantity(top) or is_date(top) else 1
    if caseless(top) in values:
        return -1
    return 1 if len(set(values)) <= len(values) / 4 else 0
