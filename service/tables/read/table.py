"""A grid's cells as typed columns."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmsift.errors import InputError, listing
from swarmsift.tables.names import natural_order
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.columns import detect_type, distinct_numbers
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.options import ColumnOptions
from swarmsift.tables.read.ranked import Ranked
from swarmsift.tables.schema import Column, Kind, Note

COMMON_NA = 0.1
UNITS = Note("Read without their units: {}.")
DAYS = Note("Dates read as days since 1970: {}.")
ZEROS = Note("A dash is 0, as in accounts, in {}. If it is a gap, use --missing COL=-.")
MERGED = Note("Spellings read as one: {}.", quotes_cells=True)
NA_IS_CATEGORY = Note("NA is a category in {}. If it is a gap, use --missing NA.")
NA_IS_GAP = Note("NA is a gap in {}. If it is a category, use --not-missing NA.")
MARKS_KEPT = Note("Marks such as NA and ? are categories in {}, whose type is declared. See --missing.")


@dataclass
class Table:
    """Numbers and dates are floats, and all else is text. So is a column that has a fault as numbers."""

    rows: int
    values: dict[str, Ranked] = field(default_factory=dict)  # A frame is slow when it is wide.
    columns: dict[str, Column] = field(default_factory=dict)
    row_names: str | None = None  # The first column, if the header names all but it.
    declared_categories: set[str] = field(default_factory=set)
    # Faults and remarks matter only for the columns that turn out to be used.
    faults: dict[str, InputError] = field(default_factory=dict)
    remarks: dict[Note, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def named(self, *kinds: Kind) -> list[str]:
        return [name for name in self._in_order if self.columns[name].kind in kinds]

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self.columns, key=natural_order)

    def notes(self, names: Collection[str]) -> list[Note]:
        """One for each kind of remark on these columns."""
        notes = []
        for note, by_column in self.remarks.items():
            if details := [detail for name, detail in by_column.items() if name in names]:
                notes.append(Note(note.text.format(listing(details)), note.quotes_cells))
        return notes


def type_columns(grid: Grid, options: ColumnOptions, names: list[str]) -> Table:
    """Each named column as its declared type, or else as the type that its cells show."""
    table = Table(len(grid.lines))
    with_na, marks_among_numbers = {}, set()
    for name in names:
        missing, known = options.missing[name], options.not_missing[name]
        column = table.columns[name] = Column(name=name, kind="number", missing=missing)
        cells, declared = grid.cells(name, missing), grid.types.get(name)
        if name in options.numeric:
            declared, column.words_are_gaps = "number", True
        elif name in options.categorical:
            declared = "category"
        if remark := detect_type(grid, column, cells, declared):
            table.remarks[remark][name] = name
        if column.kind != "category":
            if not cells.is_gap.all():
                marks_among_numbers |= cells.gap_marks
            table.values[name] = _numbers(table, grid, column, cells)
            continue
        marks = cells.gap_marks - {"", *map(str.lower, missing)}
        if marks and name in grid.types:
            table.remarks[MARKS_KEPT][name] = name
            known = list(marks)
        elif "na" in marks and not known:
            with_na[name] = cells
        table.values[name] = categorical(table, column, grid.cells(name, missing, known) if known else cells)
    if "na" not in marks_among_numbers:
        kept = _na_categories(with_na, marks_among_numbers)
        for name in with_na:
            table.remarks[NA_IS_CATEGORY if name in kept else NA_IS_GAP][name] = name
        for name in kept:
            cells = grid.cells(name, options.missing[name], ["NA"])
            table.values[name] = categorical(table, table.columns[name], cells)
    table.row_names = grid.names[0] if any(grid.header) and not grid.header[0] else None
    table.declared_categories = {name for name, kind in grid.types.items() if kind == "category"}
    return table


def categorical(table: Table, column: Column, cells: Cells) -> Ranked:
    """The column's categories, with a remark on any spellings that were merged."""
    categories = cells.categories(column.categories)
    texts = pa.array(categories, pa.string(), from_pandas=True)  # Arrow sorts text several times as fast.
    codes = np.where(pd.isna(categories), -1, pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.int32) - 1)
    distinct = np.empty(codes.max(initial=-1) + 1, object)
    distinct[codes[codes >= 0]] = categories[codes >= 0]
    if len(distinct) < (codes >= 0).sum():
        pairs = zip(cells.texts[codes >= 0], categories[codes >= 0], strict=True)
        merged = [f"{text!r} as {category!r}" for text, category in pairs if text != category]
        table.remarks[MERGED][column.name] = f"{listing(merged, 4)} in {column.name}"
    return Ranked(codes.take(cells.codes), distinct)


def _numbers(table: Table, grid: Grid, column: Column, cells: Cells) -> Ranked:
    name = column.name
    if column.date_order:
        table.remarks[DAYS][name] = name
    if column.unit:
        table.remarks[UNITS][name] = f"{name} ({column.unit})"
    if column.dash_is_zero:
        table.remarks[ZEROS][name] = name
    try:
        return Ranked.of_numbers(distinct_numbers(grid, column, cells), cells.codes)
    except InputError as fault:
        table.faults[name] = InputError(str(fault))  # Its traceback would keep the grid in memory.
        return categorical(table, column, cells)


def _na_categories(doubtful: dict[str, Cells], marks_among_numbers: Collection[str]) -> list[str]:
    """Those of the categorical columns with `NA` in which it is a category, as for "no alley" or North America.

    A program writes every gap in one way, and the numeric columns show which.
    """
    # If it is rare in every column, it was more likely typed by hand for a gap.
    shares = [cells.counts[cells.texts == "NA"].sum() / len(cells.codes) for cells in doubtful.values()]
    if marks_among_numbers and max(shares, default=0) >= COMMON_NA:
        return list(doubtful)
    return [name for name, cells in doubtful.items() if _holds_capitals(cells)]


def _holds_capitals(cells: Cells) -> bool:
    """Such as EU and APAC, but not answers, blood groups or genotypes."""
    texts = set(cells.texts[~cells.is_gap])
    is_code = all(text.isalpha() and text.isupper() and 2 <= len(text) <= 5 for text in texts)
    return is_code and len(texts) > 1 and any(len(text) == 2 and text != "NO" and text.strip("ABCGT") for text in texts)
