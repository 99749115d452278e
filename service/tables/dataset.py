"""Interprets a grid's columns, and gives the features, labels and groups that a study works on."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.tables.audit.columns import clean, days_of, describe_column
from swarmsift.tables.audit.groups import compatible_keys, group_rows
from swarmsift.tables.audit.leaks import find_leaks
from swarmsift.tables.audit.roles import Roles, find_roles
from swarmsift.tables.audit.target import read_target
from swarmsift.tables.names import natural_order
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.dates import read_dates
from swarmsift.tables.read.gaps import na_categories
from swarmsift.tables.read.grid import Data, Grid, is_sample, read_grid
from swarmsift.tables.read.limits import MAX_CATEGORIES
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.schema import Column, Kind, Note, Schema
from swarmsift.tables.settings import TableSettings

RARE_CLASS = 5
FEATURES: tuple[Kind, ...] = ("number", "category")


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: pd.DataFrame  # In order of name, so that the file's column order changes nothing.
    labels: np.ndarray  # Class numbers, or floats for regression.
    groups: np.ndarray
    times: np.ndarray | None = None  # The --time column's numbers, or its dates as days since 1970.
    # Each row's line in the file, then the identifier and --groups columns as the file spells them.
    identifiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    grouped_by: list[str] = field(default_factory=list)  # The columns that link rows. A snapshot does not keep them.


class _Reading(NamedTuple):
    column: Column
    values: np.ndarray | None  # Only a feature's are kept.
    ranks: np.ndarray  # Equal values have equal ranks, and a gap has -1.


def load_dataset(data: Data, settings: TableSettings) -> Dataset:
    """Without a target, every label is 0: that is enough to see how the table is read."""
    name = settings.target or (SAMPLES[str(data)].target if is_sample(data) else None)
    grid = read_grid(data, settings, expected=[name] if name else [])
    roles = find_roles(grid, settings, name)
    target = read_target(grid, roles, settings)
    grid, labels = labelled_rows(grid, target.labels, str(roles.target), target.task == "classification")

    readings = _read_columns(grid, roles, labels if roles.target else None, target.unit)
    schema = Schema(
        rows=len(labels),
        columns=[reading.column for reading in readings.values()],
        task=target.task,
        classes={"|".join(members): int((labels == number).sum()) for number, members in enumerate(target.classes)},
        labels={label: number for number, members in enumerate(target.classes) for label in members},
        decimal=grid.decimal,
        keep=sorted(roles.keep),
        notes=grid.notes,
    )
    _note_readings(schema, grid)
    names = sorted(schema.named(*FEATURES), key=natural_order)
    ranks = {name: readings[name].ranks for name in names}
    keys = {name: readings[name].ranks for name in schema.named("identifier", "groups")}
    undeclared = set(schema.named(*FEATURES, "text", "date", "dropped")) - roles.categorical - roles.numeric
    suspects = {name: readings[name].ranks for name in undeclared}
    whole = compatible_keys(keys, roles.groups, schema.notes)
    groups, grouped_by = group_rows(list(ranks.values()), labels, target.task, whole, suspects, schema.notes)
    if roles.target:
        schema.leaks = find_leaks(ranks, set(schema.named("category")), labels, groups, target.task)
        _note_leaks(schema)

    features = feature_frame({name: readings[name].values for name in names}, len(labels))
    times = _read_times(grid, readings[roles.time].column) if roles.time else None
    line = "line"
    while line in grid:
        line += "_"
    identifiers = pd.DataFrame({line: grid.lines} | {name: grid.text(name) for name in keys})
    return Dataset(schema, features, labels, groups, times, identifiers, grouped_by)


def labelled_rows(grid: Grid, labels: np.ndarray, target: str, are_classes: bool) -> tuple[Grid, np.ndarray]:
    """Without the rows whose label is NaN, which are counted in a note."""
    if not (kept := ~np.isnan(labels)).any():
        raise InputError(f"{grid.source} has no row with a value of {target!r}.")
    if not kept.all():
        grid.notes.append(Note(f"Left out {(~kept).sum():,} of {len(kept):,} rows, which have no {target}."))
        grid = grid.rows(kept)
    return grid, labels[kept].astype(int if are_classes else float)


def feature_frame(columns: dict[str, np.ndarray | None], rows: int) -> pd.DataFrame:
    # Left to itself, pandas would give text its own string type.
    typed = {
        name: pd.Series(values, dtype=object) if values is not None and values.dtype == object else values
        for name, values in columns.items()
    }
    return pd.DataFrame(typed, range(rows))


def _read_columns(grid: Grid, roles: Roles, labels: np.ndarray | None, target_unit: str) -> dict[str, _Reading]:
    readings, with_na, marks_among_numbers = {}, {}, set()
    for name in grid.names:
        missing, known = roles.missing[name], roles.not_missing[name]
        cells = grid.column(name, missing)
        column = describe_column(grid, name, cells, roles, labels)
        if column.kind == "target":
            column.unit = target_unit
        if column.kind == "number" and not cells.is_gap.all():
            marks_among_numbers |= cells.gap_marks
        elif known:
            cells = grid.column(name, missing, known)
        elif column.kind == "category" and "na" in cells.gap_marks - {mark.lower() for mark in missing}:
            with_na[name] = column.model_copy(), cells
        readings[name] = _read_column(grid, column, cells)
    for name in na_categories({name: cells for name, (_, cells) in with_na.items()}, marks_among_numbers, grid.notes):
        readings[name] = _read_column(grid, with_na[name][0], grid.column(name, roles.missing[name], ["NA"]))
    for name in sorted(roles.keep):
        if (kind := readings[name].column.kind) not in FEATURES:
            raise InputError(f"--keep: column {name!r} is {kind}, so no model can use it.")
    return readings


def _read_column(grid: Grid, column: Column, cells: Cells) -> _Reading:
    if column.kind in FEATURES or cells.has_words or np.nanmax(np.abs(cells.values), initial=0) >= 1e15:
        values = clean(grid, column, cells)
    else:
        values = cells.numbers()
    if column.kind == "date":  # In the order of time, however they are spelt.
        values = read_dates(cells, grid.date_order).days[cells.codes]
    ranks, distinct = _rank(values)
    column.gaps, column.distinct = int((ranks < 0).sum()), len(distinct)
    if column.kind in FEATURES and len(distinct) < 2:
        column.kind = "constant" if len(distinct) else "empty"
    elif column.kind == "category":
        if len(distinct) > MAX_CATEGORIES:
            raise InputError(
                f"Column {column.name!r} has {len(distinct):,} categories, over the limit of {MAX_CATEGORIES:,}. "
                "Merge some, leave it out with --drop, or name it in --groups."
            )
        column.categories = distinct.tolist()
    return _Reading(column, values if column.kind in FEATURES else None, ranks)


def _rank(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype == object:
        ranks, distinct = pd.factorize(values, sort=True)
        return ranks.astype(np.int32), distinct
    distinct, ranks = np.unique(values, return_inverse=True)
    return np.where(np.isnan(values), -1, ranks).astype(np.int32), distinct[~np.isnan(distinct)]


def _read_times(grid: Grid, column: Column) -> np.ndarray:
    cells = grid.column(column.name, column.missing)
    is_dates = cells.words.sum() > np.isfinite(cells.numbers()).sum()
    times = (days_of(grid, column, cells) if is_dates else cells.values)[cells.codes]
    if (unknown := np.isnan(times)).any():
        raise InputError(
            f"{grid.locate(column.name, unknown)}, but --time needs a {'date' if is_dates else 'number'} in every row. "
            f"Correct it, or use --skip-lines {grid.lines[unknown.argmax()]}."
        )
    return times


def _note_readings(schema: Schema, grid: Grid) -> None:
    numbers = [column for column in schema.columns if column.kind == "number"]
    rare = [name for name, count in schema.classes.items() if count < RARE_CLASS and len(schema.classes) > 2]
    if rare:
        text = f"Classes with under {RARE_CLASS} rows, which may be slips of the pen: {listing(rare)}."
        schema.notes.append(Note(text, quotes_cells=True))
    for names, note in (
        ([f"{each.name} ({each.unit})" for each in schema.columns if each.unit], "Read without their units: {}."),
        ([each.name for each in numbers if each.date_order], "Dates read as days since 1970: {}."),
        (
            [each.name for each in numbers if each.name in grid.nominal and each.distinct > 2],
            "Declared nominal, but read as the numbers that they hold: {}. See --categorical.",
        ),
    ):
        if names:
            schema.notes.append(Note(note.format(listing(names))))


def _note_leaks(schema: Schema) -> None:
    for reason in sorted(set(schema.leaks.values())):
        names = listing([repr(name) for name, why in schema.leaks.items() if why == reason])
        schema.notes.append(
            Note(
                f"Possible leak in {names}: {reason}. It is kept; --drop it if it is not known before the outcome.",
                is_leak=True,
            )
        )
