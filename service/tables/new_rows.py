"""New rows for a finished study, read as its table was."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.tables import format_1
from swarmsift.tables.features import feature_frame
from swarmsift.tables.names import caseless, tidy
from swarmsift.tables.outcomes import Outcomes, read_outcomes, refuse_total
from swarmsift.tables.read.categories import MAX_EXACT_FLOAT, UNTICKED, category_key
from swarmsift.tables.read.cells import Cells, texts_of
from swarmsift.tables.read.columns import read_numbers
from swarmsift.tables.read.frames import raw_column
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.sources import Data, read_grid
from swarmsift.tables.schema import FEATURES, Column, Note, Schema
from swarmsift.tables.settings import FileSettings

SKIPPING = ", or leave the row out with --skip-lines"
REMEDY = f"The study needs such a value there, or a gap. Correct it{SKIPPING}."
NO_KEY = 0
TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class NewRows:
    features: pd.DataFrame  # In the file's row order.
    identifiers: pd.DataFrame  # The study's identifier and --groups columns that the file has, as text.
    outcomes: Outcomes | None
    notes: list[Note]
    lines: np.ndarray  # Of each row in the file. A frame's rows count from 1.
    decimal: str
    grid: Grid  # Those rows of the file, with all its columns.


def read_new_rows(
    data: Data,
    settings: FileSettings,
    schema: Schema,
    names: list[str],
    labelled: bool,
    is_flag: Callable[[str], bool] | None = None,
) -> NewRows:
    """The named features. If `labelled`, also the target and all other features that the file has.

    `is_flag` says whether a numeric column held just 0 and 1 in the study, which its schema does not record.
    """
    columns = {column.name: column for column in schema.columns}
    grid = read_grid(data, settings, expected=columns, usual_decimal=schema.decimal)
    if not any(grid.header) and not settings.names:
        grid = _name_as_in_study(grid, schema)
    if schema.reader == 1:
        grid = format_1.respell(grid, schema)
    if absent := [name for name in names if name not in grid]:
        raise InputError(f"{grid.source} lacks columns that the model needs: {listing(absent, 20)}.")
    if grid.empty_lines:
        empty = listing([str(line) for line in grid.empty_lines])
        # In a file of only the model's columns this can be a case without results, and the rows must stay aligned.
        if len(grid.names) == len(names):
            grid = grid.with_empty_rows()
            grid.notes.append(Note(f"Line {empty}: every value is missing, so the prediction is for a typical row."))
        else:
            grid.notes.append(Note(f"Skipped empty rows, on line {empty}."))
    grid, outcomes = _labelled_rows(grid, schema) if labelled else (grid, None)
    features = {name: read_feature(grid, columns[name], grid.notes, is_flag) for name in names}
    for name in schema.named(*FEATURES):
        if labelled and name in grid and name not in features:
            with suppress(InputError):  # These only show which rows were trained on, so a fault is no reason to stop.
                features[name] = read_feature(grid, columns[name], [], is_flag)
    frame = feature_frame(features, len(grid.lines))
    identifiers = grid.text_frame(name for name in schema.named("identifier", "groups") if name in grid)
    return NewRows(frame, identifiers, outcomes, grid.notes, grid.lines, grid.decimal, grid)


def read_feature(
    grid: Grid, column: Column, notes: list[Note], is_flag: Callable[[str], bool] | None = None
) -> np.ndarray:
    """Floats for a number, and else text. A gap is NaN in both."""
    name, cells = column.name, grid.cells(column.name, column.missing, column.categories)
    if cells.is_gap.all() and not column.dash_is_zero and UNTICKED not in column.categories:
        notes.append(Note(f"Column {name!r} is empty, so the study's typical value stands in for it."))
    elif column.unit and not cells.words:
        notes.append(Note(f"Column {name!r} has no unit here, and was read as {column.unit}, as in the study."))
    if column.kind == "category":
        categories, known = cells.categories(column.categories), set(column.categories)
        if unseen := [repr(text) for text in pd.unique(categories[~cells.is_gap]) if text not in known]:
            text = f"Column {name!r} has categories that the model has not seen, and ignores: {listing(unseen)}."
            notes.append(Note(text, quotes_cells=True))
        return categories[cells.codes]
    if column.distinct == 2 and cells.words and is_flag and is_flag(name):
        values = [TRUTHS.get(caseless(text), value) for text, value in zip(cells.texts, cells.values, strict=True)]
        cells = replace(cells, values=np.array(values))
    return read_numbers(grid, column, cells, REMEDY)


def identifier_keys(identifiers: pd.DataFrame, schema: Schema, decimal: str) -> dict[str, np.ndarray]:
    """Identifiers as hashes that are equal in any table, so that 0500 is 500 and p1 is P1. A gap is `NO_KEY`."""
    keys = {}
    for column in schema.columns:
        if column.name in identifiers:
            cells = Cells.read(raw_column(identifiers[column.name]), decimal).without(column.missing)
            hashes = pd.util.hash_array(cells.values + 0.0) | np.uint64(1)  # That of 0 would be `NO_KEY`.
            spelt = np.flatnonzero(~(np.abs(cells.values) < MAX_EXACT_FLOAT))
            words = [category_key(tidy(text)) for text in texts_of(cells.distinct.take(spelt))]
            hashes[spelt] = pd.util.hash_array(np.array(words, object), categorize=False)
            hashes[cells.is_gap] = NO_KEY
            keys[column.name] = hashes.take(cells.codes)
    return keys


def _labelled_rows(grid: Grid, schema: Schema) -> tuple[Grid, Outcomes]:
    target = next(column for column in schema.columns if column.kind == "target")
    if target.name not in grid:
        raise InputError(f"{grid.source} lacks the target column {target.name!r}.")
    cells = grid.cells(target.name, target.missing, schema.labels)
    if schema.task == "regression":
        refuse_total(grid, target.name, cells)
        labels = read_numbers(grid, target, cells, REMEDY)
    else:
        labels = pd.Series(cells.categories(schema.labels)).map(schema.labels).to_numpy(float)[cells.codes]
        unknown = np.isnan(labels) & ~cells.is_gap[cells.codes]
        if unknown.any():
            known = listing([repr(label) for label in schema.labels], 20)
            raise InputError(f"{grid.locate(target.name, unknown)}, which is none of the study's labels: {known}.")
    weights, duration = schema.column_for("weights"), schema.column_for("duration")
    if duration and duration.name not in grid:
        raise InputError(
            f"{grid.source} lacks the column {duration.name!r}, which says how long each row was followed."
        )
    if weights and weights.name not in grid:
        grid.notes.append(Note(f"There is no column {weights.name!r} of weights, so all rows count alike."))
        weights = None
    return read_outcomes(grid, labels, target.name, schema.task == "classification", weights, duration)


def _name_as_in_study(grid: Grid, schema: Schema) -> Grid:
    everything = [column.name for column in schema.columns]
    unlabelled = [column.name for column in schema.columns if column.kind != "target"]
    for names in (everything, unlabelled):
        if len(names) == len(grid.names):
            return replace(grid, names=names)
    raise InputError(
        f"{grid.source} seems to have no header, and has {len(grid.names)} columns where the study's table had "
        f"{len(everything)}. Name them with --names, or add --header."
    )
