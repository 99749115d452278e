"""A table's names and cells from any source, before any column is interpreted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmsift.errors import InputError, suggest
from swarmsift.tables.names import caseless, split_entries, tidy
from swarmsift.tables.read.arff import ArffFile
from swarmsift.tables.read.cells import Cells, Raw, texts_of
from swarmsift.tables.read.delimited import read_delimited, text_lines
from swarmsift.tables.read.files import read_file
from swarmsift.tables.read.frames import raw_column, read_parquet, to_frame
from swarmsift.tables.read.layout import find_layout, positional_names
from swarmsift.tables.read.numbers import Marks
from swarmsift.tables.read.rows import Rows
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.read.workbook import read_workbook
from swarmsift.tables.schema import Note
from swarmsift.tables.settings import DateOrder, FileSettings

Data: TypeAlias = str | Path | pd.DataFrame | np.ndarray
SAMPLE_CELLS = 200_000


@dataclass
class Grid:
    source: str
    names: list[str]
    columns: list[Raw]
    lines: np.ndarray  # Of each row in the file. A typed source's rows count from 1.
    has_header: bool
    line_word: str = "line"
    empty_lines: list[int] = field(default_factory=list)  # Rows of nothing but separators, which are not in `columns`.
    categorical: set[str] = field(default_factory=set)  # By their type in a frame.
    nominal: set[str] = field(default_factory=set)  # As an ARFF header declares, at times of measurements too.
    decimal: str = "."
    date_order: DateOrder | None = None
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._positions = {caseless(name): position for position, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return caseless(name) in self._positions

    def renamed(self, names: list[str]) -> "Grid":
        return replace(self, names=names)

    def rows(self, kept: np.ndarray) -> "Grid":
        indices = np.flatnonzero(kept)
        return replace(self, columns=[column.take(indices) for column in self.columns], lines=self.lines[indices])

    def with_empty_rows(self) -> "Grid":
        lines, blanks = np.concatenate([self.lines, self.empty_lines]), pa.array([""] * len(self.empty_lines))
        columns = [pa.concat_arrays([column, blanks]).take(lines.argsort()) for column in self.columns]
        return replace(self, columns=columns, lines=np.sort(lines), empty_lines=[])

    def text(self, name: str) -> np.ndarray:
        return texts_of(self._raw(name))

    def row(self, index: int) -> list[str]:
        return [texts_of(column[index : index + 1])[0] for column in self.columns]

    def column(self, name: str, missing: Collection[str] = (), known: Collection[str] = ()) -> Cells:
        return Cells.read(self._raw(name), self.decimal, missing, known)

    def find(self, name: str, option: str) -> str:
        """The column's own spelling of a name that the user typed."""
        if name in self:
            return self.names[self._positions[caseless(name)]]
        hint = suggest(name, self.names)
        if self.names == positional_names(len(self.names)):
            hint = f"It was read as having no header, so its columns are 1 to {len(self.names)}; see --names."
        raise InputError(f"{option}: {self.source} has no column {name!r}. {hint}")

    def find_all(self, entries: Iterable[str], option: str) -> list[str]:
        return [self.find(name, option) for name in split_entries(entries, self._positions)]

    def locate(self, name: str, rows: np.ndarray) -> str:
        """Where the first of the marked rows is, and what it holds."""
        row = int(rows.argmax())
        text = texts_of(self._raw(name)[row : row + 1])[0]
        return f"{self.source}, {self.line_word} {self.lines[row]}: column {name!r} holds {text[:80]!r}"

    def _raw(self, name: str) -> Raw:
        return self.columns[self._positions[caseless(name)]]


def is_sample(data: Data) -> bool:
    return isinstance(data, str) and data in SAMPLES and not Path(data).is_file()


def read_grid(
    data: Data, settings: FileSettings, expected: Collection[str] = (), usual_decimal: str | None = None
) -> Grid:
    """Read a file, a sample, a frame or an array. `expected` names help to tell a header from a row of data.

    `usual_decimal` is the mark to assume if the file itself does not show it.
    """
    if isinstance(data, pd.DataFrame | np.ndarray):
        grid, delimiter = _typed_grid(data, "the table", settings), None
    else:
        grid, delimiter = _file_grid(data, settings, expected)
    grid.decimal = settings.decimal or _decimal(grid, usual_decimal, delimiter)
    grid.date_order = settings.date_order
    return grid


def _file_grid(data: str | Path, settings: FileSettings, expected: Collection[str]) -> tuple[Grid, str | None]:
    source, has_header, skipped = str(data), settings.header, settings.skipped_lines()
    notes: list[Note] = []
    delimiter, nominal, line_word = None, [], "line"
    content, kind = (b"", "sample") if is_sample(data) else read_file(source)
    if settings.sheet and kind != "workbook":
        raise InputError(f"--sheet: {source} is not a workbook.")
    if kind == "parquet":
        return _typed_grid(read_parquet(content, source), source, settings), None
    if kind == "sample":
        found, has_header = iter(SAMPLES[source].rows()), True
    elif kind == "workbook":
        found, sheet = read_workbook(content, source, settings.sheet, expected, notes)
        source, line_word = f"{source} (sheet {sheet!r})", "row"
    elif kind == "arff":
        file = ArffFile(text_lines(content, source, skipped), source, notes)
        found, nominal, has_header = file.rows(), file.nominal, True
    else:
        found, delimiter = read_delimited(text_lines(content, source, skipped), source, settings.separator)
    del content  # The reader lets go of it at the last row.
    rows = Rows.pack((row for row in found if row[0] not in skipped), source)

    layout = find_layout(rows, source, has_header, [*expected, *split_entries(settings.names)], notes)
    names = _names(layout.header or [""] * layout.width, settings.names, f"{source}, {line_word} {layout.first_line}")
    columns = [layout.body.column(position) for position in range(layout.width)]
    grid = Grid(source, names, columns, layout.body.lines, layout.header is not None, line_word, layout.empty_lines)
    grid.notes, grid.nominal = notes, {name for name, is_nominal in zip(names, nominal, strict=False) if is_nominal}
    return grid, delimiter


def _typed_grid(data: pd.DataFrame | np.ndarray, source: str, settings: FileSettings) -> Grid:
    frame = to_frame(data, source)
    if frame.empty:
        raise InputError(f"There are no {'columns' if len(frame) else 'rows'} in {source}.")
    header = [str(name) for name in frame.columns]
    names = _names(header, settings.names, source)
    columns = [raw_column(column) for _, column in frame.items()]
    grid = Grid(source, names, columns, np.arange(len(frame)) + 1, any(header), "row")
    grid.categorical = {name for name, kind in zip(names, frame.dtypes, strict=True) if kind.name == "category"}
    return grid.rows(~np.isin(grid.lines, list(settings.skipped_lines()))) if settings.skip_lines else grid


def _names(header: list[str], given: list[str], place: str) -> list[str]:
    if given:
        width, header = len(header), given if len(given) == len(header) > 1 else split_entries(given)
        if len(header) != width:
            raise InputError(f"--names gives {len(header)} names, but {place} has {width} columns.")
    names = [tidy(name) or str(position + 1) for position, name in enumerate(header)]
    positions: dict[str, int] = {}
    for position, name in enumerate(map(caseless, names), start=1):
        if (earlier := positions.setdefault(name, position)) != position:
            raise InputError(
                f"{'--names' if given else place}: two columns named {name!r}, numbers {earlier} and {position}. "
                "Rename one, or name them all with --names."
            )
    return names


def _decimal(grid: Grid, usual: str | None, delimiter: str | None) -> str:
    """The mark that most telling numbers have, in the first rows that hold any."""
    texts = [column for column in grid.columns if not isinstance(column, np.ndarray)]
    # Semicolons are what a spreadsheet saves where the comma is the decimal mark.
    doubtful = ",." if delimiter == ";" or usual == "," else ","
    if not texts or not any(pc.any(pc.match_substring(pa.chunked_array(texts), mark)).as_py() for mark in doubtful):
        return "."
    step, example = max(SAMPLE_CELLS // len(texts), 20), None
    for start in range(0, len(grid.lines), step):
        marks = Marks.of(pa.concat_arrays([column[start : start + step] for column in texts]))
        if marks.points or marks.commas:
            return "," if marks.commas > marks.points else "."
        example = example or next((text for text in marks.either if not set(text).isdisjoint(doubtful)), None)
    has_fractions = any(isinstance(column, np.ndarray) and (column % 1 > 0).any() for column in grid.columns)
    if usual or example is None or has_fractions:
        return usual or "."
    name = next(name for name in grid.names if example in grid.text(name))
    raise InputError(
        f"{grid.locate(name, grid.text(name) == example)}, where the mark may be a decimal or a thousands separator. "
        "Say which mark is the decimal one with --decimal , or --decimal ."
    )
