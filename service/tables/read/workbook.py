"""A sheet of an Excel or OpenDocument workbook to rows of cells."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from swarmsift.errors import InputError, listing, suggest
from swarmsift.tables.names import caseless
from swarmsift.tables.read.files import BLOCK
from swarmsift.tables.read.layout import HEADER_ROWS
from swarmsift.tables.read.limits import MAX_CELLS, check_size
from swarmsift.tables.read.numbers import number_text
from swarmsift.tables.read.rows import Row
from swarmsift.tables.schema import Note

_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(
    data: bytes, source: str, sheet: str | None, expected: Collection[str], notes: list[Note]
) -> tuple[Iterator[Row], str]:
    """The rows and the sheet's name. Without `sheet`, it is the first that has most of the `expected` names."""
    try:
        if data.startswith(b"PK"):
            _check_archive(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        names = visible if sheet is None else [_find_sheet(book.sheet_names, sheet, source)]
        is_open_document = b"content.xml" in data  # The library cannot tell which of its cells are merged.
        loaded = (book.get_sheet_by_name(name, load_merged_cells=not is_open_document) for name in names)
        sheets = [each for each in loaded if each.height]
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
        raise InputError(f"Cannot read {source} as a workbook: {error}. Save it as .xlsx or CSV.") from None
    if not sheets:
        raise InputError(f"{source} is empty." if sheet is None else f"Sheet {names[0]!r} of {source} is empty.")
    wanted = set(map(caseless, expected))
    chosen = max(sheets, key=lambda each: _names_found(each, wanted))
    check_size(source, rows=chosen.height - 1, columns=chosen.width)
    if others := [repr(each.name) for each in sheets if each is not chosen]:
        notes.append(Note(f"Read sheet {chosen.name!r}, and not {listing(others)}. See --sheet.", quotes_cells=True))
    return _rows(chosen, () if is_open_document else chosen.merged_cell_ranges), chosen.name


def _find_sheet(names: list[str], sheet: str, source: str) -> str:
    known = {str(number): name for number, name in enumerate(names, start=1)} | {caseless(name): name for name in names}
    if caseless(sheet) not in known:
        raise InputError(f"--sheet: {source} has no sheet {sheet!r}. {suggest(sheet, names)}")
    return known[caseless(sheet)]


def _names_found(sheet: CalamineSheet, wanted: set[str]) -> int:
    top = islice((cells for _, cells in _rows(sheet) if any(cells)), HEADER_ROWS)
    return max((len(wanted.intersection(map(caseless, cells))) for cells in top), default=0)


def _rows(sheet: CalamineSheet, merged_ranges: Iterable[Any] = ()) -> Iterator[Row]:
    """A cell that is merged down several rows is in each of them."""
    continued = defaultdict(list)
    for (top, left), (bottom, right) in merged_ranges:
        if left == right and sheet.start:
            for row in range(top + 1, bottom + 1):
                continued[row].append(left - sheet.start[1])
    above: list[str] = []
    for row, values in enumerate(sheet.iter_rows()):
        cells = [number_text(value) if isinstance(value, float) else str(value) for value in values]
        for position in continued.pop(row, ()):
            if 0 <= position < len(above):
                cells[position] = above[position]
        above = cells
        yield row + 1, cells


def _check_archive(data: bytes, source: str) -> None:
    """The library holds a sheet as one rectangle, so a single stray cell far away could exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(source, size=sum(member.file_size for member in archive.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                block = sheet.read(BLOCK)
                # The stated dimension also counts cells that only have a format.
                stated = _DIMENSION.search(block)
                if stated and _column_number(stated[1]) * int(stated[2]) <= MAX_CELLS:
                    continue
                rows = columns = 0
                while block:
                    cells = _FILLED_CELL.findall(block)
                    rows = max([rows, *(int(row) for _, row in cells[-1:])])
                    columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
                    check_size(f"{source}, with {rows:,} rows and {columns:,} columns in use,", cells=rows * columns)
                    block = sheet.read(BLOCK)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
