"""Finds the table in a file's rows: where it starts, whether it has a header, and its decimal mark."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing, suggest
from swarmsift.tables.cells import DASHES, GAPS, Cells, fold, is_number, to_number
from swarmsift.tables.delimited import Row, read_delimited
from swarmsift.tables.samples import SAMPLES
from swarmsift.tables.settings import FileSettings

SAMPLE_ROWS, SAMPLE_COLUMNS = 200, 500
Data: TypeAlias = str | pd.DataFrame | np.ndarray


@dataclass
class Grid:
    """A table as text, before any column is interpreted."""

    source: str
    names: list[str]
    cells: np.ndarray
    lines: np.ndarray
    empty_lines: list[int]  # Rows of nothing but separators, which are not in `cells`.
    has_header: bool
    decimal: str
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._positions = {fold(name): position for position, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._positions

    def renamed(self, names: list[str]) -> "Grid":
        return replace(self, names=names)

    def rows(self, kept: np.ndarray) -> "Grid":
        return replace(self, cells=self.cells[kept], lines=self.lines[kept])

    def with_empty_rows(self) -> "Grid":
        lines = np.concatenate([self.lines, self.empty_lines]).astype(int)
        cells = np.vstack([self.cells, np.full((len(self.empty_lines), len(self.names)), "", object)])
        return replace(self, cells=cells[lines.argsort()], lines=np.sort(lines), empty_lines=[])

    def text(self, name: str) -> np.ndarray:
        return self.cells[:, self._positions[fold(name)]]

    def column(self, name: str, missing: Iterable[str] = (), known: Iterable[str] = ()) -> Cells:
        return Cells.read(self.text(name), self.decimal, missing, known)

    def find(self, name: str, option: str) -> str:
        """The column's own spelling of a name that the user typed."""
        if name in self:
            return self.names[self._positions[fold(name)]]
        hint = suggest(name, self.names)
        if self.names == positional_names(len(self.names)):
            hint = f"It was read as having no header, so its columns are 1 to {len(self.names)}; see --names."
        raise InputError(f"{option}: {self.source} has no column {name!r}. {hint}")

    def find_all(self, entries: Iterable[str], option: str) -> list[str]:
        return [self.find(name, option) for name in split_entries(entries, self._positions)]

    def locate(self, name: str, rows: np.ndarray) -> str:
        """Where the first of the marked rows is, and what it holds."""
        row = int(rows.argmax())
        return f"{self.source}, line {self.lines[row]}: column {name!r} holds {self.text(name)[row]!r}"


def positional_names(width: int) -> list[str]:
    return [str(position + 1) for position in range(width)]


def split_entries(entries: Iterable[str], known: Collection[str] = ()) -> list[str]:
    """Split at commas, but for an entry that is itself a known (folded) name."""
    split = ([entry] if fold(entry) in known else entry.split(",") for entry in entries)
    return [name.strip() for names in split for name in names if name.strip()]


def read_grid(
    data: Data, settings: FileSettings, expected: Collection[str] = (), usual_decimal: str | None = None
) -> Grid:
    """Read a file or a sample. `expected` names help to tell a header from a row of data.

    `usual_decimal` is the mark to assume if the file itself does not show it.
    """
    if isinstance(data, pd.DataFrame | np.ndarray):
        return _frame_grid(data, settings)
    path = Path(data).expanduser()
    try:
        rows = SAMPLES[data].rows() if data in SAMPLES and not path.is_file() else read_delimited(path)
    except OSError as error:
        samples = f" The bundled samples are {listing(list(SAMPLES))}." if not path.suffix else ""
        raise InputError(f"Cannot read {data}: {error.strerror}.{samples}") from None
    empty_rows = [row for row in rows if not any(row.cells)]
    if not (rows := [row for row in rows if any(row.cells)]):
        raise InputError(f"{data} is empty.")

    rows, notes = _trim(rows, data)
    cells = np.array([row.cells for row in rows], dtype=object)
    lines = np.array([row.line for row in rows])
    has_header = _has_header(cells, expected) if settings.header is None else settings.header
    names = _names(cells[0].tolist() if has_header else [""] * cells.shape[1], settings.names, data)
    # In a table of one column, a row with a gap is a blank line.
    empty_lines = [
        row.line
        for row in empty_rows
        if row.line > lines[0] and (len(row.cells) >= len(names) or (len(names) == 1 and row.line < lines[-1]))
    ]
    if has_header:
        # Files that were joined end to end repeat their header.
        body = (cells != cells[0]).any(axis=1)
        if (repeats := len(body) - body.sum() - 1) > 0:
            notes.append(f"Skipped {repeats} repeats of the header.")
        cells, lines = cells[body], lines[body]
    if not len(cells):
        raise InputError(f"{data} has a header and no rows.")
    decimal = settings.decimal or _decimal(cells, lines, data, usual_decimal)
    return Grid(data, names, cells, lines, empty_lines, has_header, decimal, notes)


def _frame_grid(data: pd.DataFrame | np.ndarray, settings: FileSettings) -> Grid:
    frame, source, has_header = pd.DataFrame(data), "the table", isinstance(data, pd.DataFrame)
    names = _names([str(name) if has_header else "" for name in frame.columns], settings.names, source)
    cells = frame.astype(object).where(frame.notna(), "").map(lambda value: str(value).strip()).to_numpy(object)
    return Grid(source, names, cells, np.arange(len(frame)) + 1, [], has_header, settings.decimal or ".")


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _trim(rows: list[Row], source: str) -> tuple[list[Row], list[str]]:
    """Rows of one width, without the text above and below the table or empty columns at its right."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    rightmost = max(_length(row) for row in rows if len(row.cells) == width)
    typical = np.median([_filled(row) for row in rows[: SAMPLE_ROWS * 5]])

    def is_remark(row: Row, most_cells: int) -> bool:
        sparse = _filled(row) < typical and (len(row.cells) < rightmost or _filled(row) <= typical / 2)
        return sparse and _length(row) <= most_cells and not is_number(row.cells[0])

    start = next(index for index, row in enumerate(rows) if not is_remark(row, max(2, rightmost // 2)))
    end = len(rows)
    while len(rows[end - 1].cells) < rightmost and is_remark(rows[end - 1], 1):
        end -= 1
    skipped = [str(row.line) for row in rows[:start] + rows[end:]]
    notes = [f"Skipped text outside the table, on line {listing(skipped)}."] if skipped else []

    for row in rows[start:end]:
        if not rightmost <= len(row.cells) or _length(row) > rightmost:
            raise InputError(
                f"{source}, line {row.line}: {len(row.cells)} fields, where the other rows have {width}. "
                f"Look there for {'a missing' if len(row.cells) < width else 'an extra'} separator or quote."
            )
    return [Row(row.line, row.cells[:rightmost]) for row in rows[start:end]], notes


def _length(row: Row) -> int:
    return next(end for end in range(len(row.cells), 0, -1) if row.cells[end - 1])


def _has_header(cells: np.ndarray, expected: Collection[str]) -> bool:
    first, body = cells[0], cells[1 : SAMPLE_ROWS + 1]
    folded, wanted = [fold(cell) for cell in first], {fold(name) for name in expected}
    if len(set(folded)) == len(folded) > 1 and wanted.issuperset(folded):
        return True
    if any(name in wanted and not is_number(name) for name in folded):
        return True
    if len(folded) > 3 and folded in (
        positional_names(len(folded)),
        ["0", *positional_names(len(folded) - 1)],
    ):
        return True
    step = math.ceil(len(first) / SAMPLE_COLUMNS)
    return sum(_header_vote(*column) for column in zip(first[::step], body.T[::step], strict=True)) > 0


def _header_vote(top: str, below: np.ndarray) -> float:
    """Positive if the top cell is unlike those below it, negative if it could be one of them."""
    values = [fold(cell) for cell in below if fold(cell) not in GAPS and cell not in DASHES]
    if fold(top) in GAPS or top in DASHES or not values:
        return 0
    if sum(map(is_number, values)) > len(values) / 2:
        return -1 if is_number(top) else 1
    if fold(top) in values:
        return -1
    return 1 if len(set(values)) <= len(values) / 4 else 0


def _names(header: list[str], given: list[str], source: str) -> list[str]:
    if given:
        width, header = len(header), given if len(given) == len(header) > 1 else split_entries(given)
        if len(header) != width:
            raise InputError(f"--names gives {len(header)} names, but {source} has {width} columns.")
    names = [" ".join(name.split()) or str(position + 1) for position, name in enumerate(header)]
    if repeated := [name for name, count in Counter(map(fold, names)).items() if count > 1]:
        raise InputError(f"{source} has two columns named {repeated[0]!r}. Rename one, or name them all with --names.")
    return names


def _decimal(cells: np.ndarray, lines: np.ndarray, source: str, usual: str | None) -> str:
    with_comma = {cell for cell in cells.flat if "," in cell and is_number(cell)}
    if not with_comma and usual != ",":
        return "."
    marked = with_comma | {cell for cell in cells.flat if "." in cell and is_number(cell)}
    points = sum(math.isnan(to_number(cell, ",")) or to_number(cell, ",") == to_number(cell) for cell in marked)
    commas = sum(math.isnan(to_number(cell)) for cell in marked)
    if points or commas:
        return "," if commas > points else "."
    if usual:
        return usual
    row, cell = next((row, cell) for (row, _), cell in np.ndenumerate(cells) if cell in with_comma)
    raise InputError(
        f"{source}, line {lines[row]}: {cell!r} may hold a decimal comma or a thousands separator. "
        "Say which mark is the decimal one with --decimal , or --decimal ."
    )
