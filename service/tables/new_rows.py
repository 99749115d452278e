"""New rows for a finished study, cleaned as its table was."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmsift.errors import InputError, listing
from swarmsift.tables.audit.columns import clean
from swarmsift.tables.dataset import feature_frame, labelled_rows
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.grid import Data, Grid, read_grid
from swarmsift.tables.schema import Column, Note, Schema
from swarmsift.tables.settings import FileSettings

REMEDY = "The study needs such a value there, or a gap. Correct it, or leave the row out with --skip-lines."


@dataclass(frozen=True)
class NewRows:
    features: pd.DataFrame  # In the file's row order.
    identifiers: pd.DataFrame  # The study's identifier and --groups columns that the file has, as text.
    labels: np.ndarray | None
    notes: list[Note]
    lines: np.ndarray  # Of each row in the file. A frame's rows count from 1.
    decimal: str


def read_new_rows(
    data: Data,
    settings: FileSettings,
    schema: Schema,
    columns: list[str],
    labelled: bool,
    is_flag: Callable[[str], bool] = lambda name: False,
) -> NewRows:
    """The named feature columns. If `labelled`, also the target and all other features that the file has.

    `is_flag` says whether a numeric column held just 0 and 1 in the study, which its schema does not record.
    """
    grid = read_grid(data, settings, expected=[column.name for column in schema.columns], usual_decimal=schema.decimal)
    if not grid.has_header and not settings.names:
        grid = _name_as_in_study(grid, schema)
    if absent := [name for name in columns if name not in grid]:
        raise InputError(f"{grid.source} lacks columns that the model needs: {listing(absent, 20)}.")
    notes = grid.notes
    if empty := listing([str(line) for line in grid.empty_lines]):
        # In a file of only the model's columns this can be a case without results, and the rows must stay aligned.
        if len(grid.names) == len(columns):
            grid = grid.with_empty_rows()
            notes.append(Note(f"Line {empty}: every value is missing, so the prediction is for a typical row."))
        else:
            notes.append(Note(f"Skipped empty rows, on line {empty}."))
    labels = None
    if labelled:
        grid, labels = _labelled_rows(grid, schema)
    identifiers = {name: grid.text(name) for name in schema.named("identifier", "groups") if name in grid}
    features = _read_features(grid, schema, columns, notes, is_flag)
    if labelled:  # They only show which rows were trained on, so a fault in one is no reason to stop.
        others = {}
        for column in schema.columns:
            if column.kind in ("number", "category") and column.name in grid and column.name not in features:
                with suppress(InputError):
                    others[column.name] = clean(grid, column, _cells(grid, column, is_flag))
        features = pd.concat([features, feature_frame(dict(others), len(features))], axis=1)
    return NewRows(features, pd.DataFrame(identifiers, features.index), labels, notes, grid.lines, grid.decimal)


def identifier_keys(identifiers: pd.DataFrame, schema: Schema, decimal: str) -> dict[str, np.ndarray]:
    """Identifiers as the reader compares them, so that 0500 is 500 and p1 is P1. A gap is None."""
    return {
        column.name: Cells.read(
            pa.array(identifiers[column.name].tolist(), pa.string()), decimal, column.missing
        ).keys()
        for column in schema.columns
        if column.name in identifiers
    }


def _cells(grid: Grid, column: Column, is_flag: Callable[[str], bool]) -> Cells:
    cells = grid.column(column.name, column.missing, column.categories)
    if column.kind == "number" and column.distinct == 2 and cells.has_words and is_flag(column.name):
        return cells.with_truths_as_numbers()
    return cells


def _labelled_rows(grid: Grid, schema: Schema) -> tuple[Grid, np.ndarray]:
    target = next(column for column in schema.columns if column.kind == "target")
    if target.name not in grid:
        raise InputError(f"{grid.source} lacks the target column {target.name!r}.")
    cells = grid.column(target.name, target.missing, schema.labels)
    if schema.task == "regression":
        labels = clean(grid, target.model_copy(update={"kind": "number"}), cells, REMEDY)
    else:
        labels = pd.Series(cells.categories(schema.labels)).map(schema.labels).to_numpy(float)
        if (unknown := np.isnan(labels) & ~cells.gaps).any():
            known = listing([repr(label) for label in schema.labels], 20)
            raise InputError(f"{grid.locate(target.name, unknown)}, which is none of the study's labels: {known}.")
    return labelled_rows(grid, labels, target.name, schema.task == "classification")


def _name_as_in_study(grid: Grid, schema: Schema) -> Grid:
    everything = [column.name for column in schema.columns]
    unlabelled = [column.name for column in schema.columns if column.kind != "target"]
    for names in (everything, unlabelled):
        if len(names) == len(grid.names):
            return grid.renamed(names)
    raise InputError(
        f"{grid.source} seems to have no header, and has {len(grid.names)} columns where the study's table had "
        f"{len(everything)}. Name them with --names, or add --header."
    )


def _read_features(
    grid: Grid, schema: Schema, names: list[str], notes: list[Note], is_flag: Callable[[str], bool]
) -> pd.DataFrame:
    columns = {column.name: column for column in schema.columns}
    features: dict[str, np.ndarray | None] = {}
    for name in names:
        column, cells = columns[name], _cells(grid, columns[name], is_flag)
        features[name] = values = clean(grid, column, cells, REMEDY)
        series = pd.Series(values, dtype=values.dtype)
        if column.unit and not cells.has_words and series.notna().any():
            notes.append(Note(f"Column {name!r} has no unit here, and was read as {column.unit}, as in the study."))
        if series.isna().all():
            notes.append(Note(f"Column {name!r} is empty, so the study's typical value stands in for it."))
        elif column.kind == "category" and np.any(unseen := series.notna() & ~series.isin(column.categories)):
            found = listing([repr(value) for value in series[unseen].unique()])
            notes.append(
                Note(
                    f"Column {name!r} has categories that the model has not seen, and ignores: {found}.",
                    quotes_cells=True,
                )
            )
    return feature_frame(features, len(grid.lines))
