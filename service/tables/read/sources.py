"""From a file, a sample, a frame or an array to a grid."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.tables.names import caseless, split_entries, tidy
from swarmsift.tables.read.cells import concatenate
from swarmsift.tables.read.files import read_file
from swarmsift.tables.read.frames import declared_type, raw_column, read_parquet, to_frame
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.layout import find_layout
from swarmsift.tables.read.numbers import DecimalMarks
from swarmsift.tables.read.rows import Block, Row, Rows
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.read.statistics import READERS, read_statistics
from swarmsift.tables.read.texts import contains
from swarmsift.tables.schema import Note
from swarmsift.tables.settings import FileSettings

Data: TypeAlias = str | Path | pd.DataFrame | np.ndarray
SAMPLE_CELLS = 200_000


def is_sample(data: Data) -> bool:
    return isinstance(data, str) and data in SAMPLES and not Path(data).is_file()


def read_grid(
    data: Data, settings: FileSettings, expected: Collection[str] = (), usual_decimal: str | None = None
) -> Grid:
    """`expected` names help to tell a header from data. `usual_decimal` holds if the file does not show its own."""
    if isinstance(data, str | Path):
        grid, delimiter = _file_grid(data, settings, expected)
    else:
        grid, delimiter = _frame_grid(data, "the table", settings), None
    grid.decimal = settings.decimal or _decimal(grid, usual_decimal, delimiter)
    grid.date_order = settings.date_order
    return grid


def _file_grid(data: str | Path, settings: FileSettings, expected: Collection[str]) -> tuple[Grid, str | None]:
    # A saved model reads only frames. It would need these readers' libraries if they were imported at the top.
    from swarmsift.tables.read.arff import ArffFile
    from swarmsift.tables.read.delimited import read_delimited, text_lines
    from swarmsift.tables.read.workbook import read_workbook

    source, has_header, skipped = str(data), settings.header, settings.skipped_lines()
    delimiter, types, line_word, notes = None, [], "line", list[Note]()
    content, kind = (b"", "sample") if is_sample(data) else read_file(source)
    if settings.sheet and kind != "workbook":
        raise InputError(f"--sheet: {source} is not a workbook.")
    if kind == "Parquet":
        return _frame_grid(read_parquet(content, source), source, settings), None
    if kind in READERS:
        frame, value_labels = read_statistics(content, source, kind)
        grid = _frame_grid(frame, source, settings)
        grid.label_values(value_labels)
        return grid, None
    found: Iterable[Row | Block]
    if kind == "sample":
        found, has_header = SAMPLES[source].rows(), True
    elif kind == "workbook":
        found, sheet = read_workbook(content, source, settings.sheet, expected, notes)
        source, line_word = f"{source} (sheet {sheet!r})", "row"
    elif kind == "ARFF":
        file = ArffFile(text_lines(content, source, skipped, notes), source, notes)
        found, types, has_header = file.rows(), file.types, True
    else:
        lines = text_lines(content, source, skipped, notes)
        found, delimiter = read_delimited(lines, source, settings.separator, expected)
    del content  # The reader lets go of it at the last row.
    rows = Rows.pack(found, source)
    rows = rows[~np.isin(rows.lines, list(skipped))]

    layout = find_layout(rows, source, has_header, [*expected, *split_entries(settings.names)], notes)
    header = layout.header or [""] * layout.width
    names = _names(header, settings.names, f"{source}, {line_word} {layout.first_line}", notes)
    columns = [layout.body.column(position) for position in range(layout.width)]
    grid = Grid(source, names, columns, layout.body.lines, header, notes, line_word, layout.empty_lines)
    grid.types = dict(zip(names, types, strict=False))
    return grid, delimiter


def _frame_grid(table: pd.DataFrame | np.ndarray, source: str, settings: FileSettings) -> Grid:
    frame = to_frame(table, source)
    if frame.empty:
        raise InputError(f"There are no {'columns' if len(frame) else 'rows'} in {source}.")
    header, notes = [str(name) for name in frame.columns], list[Note]()
    names = _names(header, settings.names, source, notes)
    series = [column for _, column in frame.items()]
    grid = Grid(source, names, list(map(raw_column, series)), np.arange(len(frame)) + 1, header, notes, "row")
    grid.types = {name: kind for name, kind in zip(names, map(declared_type, series), strict=True) if kind}
    return grid.rows(~np.isin(grid.lines, list(settings.skipped_lines()))) if settings.skip_lines else grid


def _names(header: list[str], given: list[str], place: str, notes: list[Note]) -> list[str]:
    """A column without a name goes by its position. One whose name is taken gets (2), (3) and so on."""
    if given:
        width = len(header)
        header = given if len(given) == width > 1 else split_entries(given)
        if len(header) != width:
            raise InputError(f"--names gives {len(header)} names, but {place} has {width} columns.")
    names = [tidy(name) or str(position + 1) for position, name in enumerate(header)]
    written, uses, renamed = set(map(caseless, names)), Counter[str](), []
    for position in sorted(range(len(names)), key=lambda position: not header[position]):
        name, key = names[position], caseless(names[position])
        uses[key] += 1
        if uses[key] > 1:
            while f"{key} ({uses[key]})" in written:
                uses[key] += 1
            names[position] = f"{name} ({uses[key]})"
            renamed.append(f"column {position + 1} is {names[position]!r}")
    if renamed:
        notes.append(Note(f"Some columns share a name, so {listing(renamed)}. See --names."))
    return names


def _decimal(grid: Grid, usual: str | None, delimiter: str | None) -> str:
    """The mark that most telling numbers have, in the first rows that hold any."""
    texts = [column for column in grid.columns if not isinstance(column, np.ndarray)]
    # Semicolons are what a spreadsheet saves where the comma is the decimal mark.
    doubtful = ",." if delimiter == ";" or usual == "," else ","
    if not any(contains(chunk, mark) for chunk in concatenate(texts).chunks for mark in doubtful):
        return "."
    has_fractions = any(isinstance(column, np.ndarray) and (column % 1 > 0).any() for column in grid.columns)
    step, example = max(SAMPLE_CELLS // len(texts), 20), None
    for start in range(0, len(grid.lines), step):
        marks = DecimalMarks.of(concatenate(column[start : start + step] for column in texts).combine_chunks())
        if marks.points or marks.commas:
            shows_point = has_fractions or (marks.points > 0 and delimiter == ",")
            return "," if marks.commas > marks.points and not shows_point else "."
        example = example or next((text for text in marks.ambiguous if not set(text).isdisjoint(doubtful)), None)
    # 1,025 between semicolons is no thousand because the study's file had decimal points, nor the other way round.
    is_contradicted = (usual, delimiter) in ((".", ";"), (",", ",")) and str(usual) not in str(example)
    if example is None or has_fractions or (usual and not is_contradicted):
        return usual or "."
    name = next(name for name in grid.names if example in grid.text(name))
    raise InputError(
        f"{grid.locate(name, grid.text(name) == example)}, where the mark may be a decimal or a thousands separator. "
        "Say which mark is the decimal one with --decimal , or --decimal ."
    )
