"""Interprets a grid's columns, and gives the features, labels and groups that a study works on."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.tables.cells import UNTICKED, Cells
from swarmsift.tables.grid import Data, Grid, read_grid
from swarmsift.tables.groups import group_rows
from swarmsift.tables.identifiers import MANY_NAMES, is_identifier
from swarmsift.tables.roles import Roles, find_roles
from swarmsift.tables.samples import SAMPLES
from swarmsift.tables.schema import Column, Kind, Schema, Task
from swarmsift.tables.settings import TableSettings
from swarmsift.tables.target import detect_task, natural_order, read_classes

RARE_CLASS = 5
LARGEST_NUMBER = 1e100  # Its square is still a float, so a column's variance is too.


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: pd.DataFrame  # In order of name, so that the file's column order changes nothing.
    labels: np.ndarray  # Class numbers, or floats for regression.
    groups: np.ndarray
    times: np.ndarray | None = None
    # Each row's line in the file, then the identifier and --groups columns as the file spells them.
    identifiers: pd.DataFrame = field(default_factory=pd.DataFrame)


def load_dataset(data: Data, settings: TableSettings) -> Dataset:
    """Without a target, every label is 0: that is enough to see how the table is read."""
    target = settings.target or (SAMPLES[data].target if isinstance(data, str) and data in SAMPLES else None)
    grid = read_grid(data, settings, expected=[target] if target else [])
    roles = find_roles(grid, settings, target)

    task, classes, labels = _read_target(grid, roles, settings)
    if not (labelled := ~np.isnan(labels)).all():
        grid.notes.append(f"Left out {(~labelled).sum():,} of {len(labels):,} rows, which have no {roles.target}.")
        grid, labels = grid.rows(labelled), labels[labelled]
    labels = labels if task == "regression" else labels.astype(int)

    columns, values, keys, suspects = [], {}, {}, {}
    for name in grid.names:
        cells = grid.column(name, roles.missing[name])
        kind = _kind(name, cells, roles, labels if classes else None)
        column = Column(name=name, kind=kind, missing=roles.missing[name], words_are_gaps=name in roles.numeric)
        if kind in ("number", "category") and name not in roles.numeric and cells.is_tick_box:
            kind = column.kind = "category"
            column.categories = [UNTICKED]
        read = clean(grid, column, cells)
        codes, distinct = pd.factorize(read, sort=True)
        if kind not in ("target", "identifier", "groups", "time") and name not in roles.categorical | roles.numeric:
            suspects[name] = codes if kind == "number" or cells.words.any() else pd.factorize(cells.numbers(), True)[0]
        column.gaps, column.distinct = int((codes < 0).sum()), len(distinct)
        if kind in ("number", "category") and len(distinct) < 2:
            column.kind = "constant" if len(distinct) else "empty"
            if name in roles.keep:
                raise InputError(f"--keep: column {name!r} is {column.kind}, so no model can use it.")
        elif kind in ("number", "category"):
            values[name] = pd.Series(read, dtype=read.dtype)
            column.categories = sorted(distinct) if kind == "category" else []
        elif kind in ("identifier", "groups"):
            keys[name] = codes
        columns.append(column)

    features = pd.DataFrame({name: values[name] for name in sorted(values, key=natural_order)}, range(len(labels)))
    schema = Schema(
        rows=len(labels),
        columns=columns,
        task=task,
        classes={"|".join(members): int((labels == number).sum()) for number, members in enumerate(classes)},
        labels={label: number for number, members in enumerate(classes) for label in members},
        decimal=grid.decimal,
        keep=sorted(roles.keep),
        notes=grid.notes,
    )
    if rare := [name for name, count in schema.classes.items() if count < RARE_CLASS and len(classes) > 2]:
        schema.notes.append(f"Classes with under {RARE_CLASS} rows, which may be slips of the pen: {listing(rare)}.")
    groups = group_rows(features, labels, keys, suspects, schema.notes)
    times = _read_times(grid, roles.time, roles.missing[roles.time]) if roles.time else None
    line = "line"
    while line in grid:
        line += "_"
    identifiers = pd.DataFrame({line: grid.lines} | {name: grid.text(name) for name in keys})
    return Dataset(schema, features, labels, groups, times, identifiers)


def _read_target(grid: Grid, roles: Roles, settings: TableSettings) -> tuple[Task, list[list[str]], np.ndarray]:
    """The task, the classes, and each row's class number or quantity, which is NaN without a target."""
    if not (name := roles.target):
        return "classification", [], np.zeros(len(grid.lines))
    cells = grid.column(name, roles.missing[name])
    has_classes = settings.positive or name in roles.categorical
    if has_classes and settings.task == "regression":
        raise InputError(
            f"--task regression reads {name!r} as a quantity, so --positive and --categorical do not apply."
        )
    task = settings.task or ("classification" if has_classes else detect_task(name, cells, grid.notes))
    if task == "classification":
        classes, labels = read_classes(name, cells, settings.positive)
        return task, classes, np.where(labels < 0, np.nan, labels)
    numbers = clean(grid, Column(name=name, kind="number", words_are_gaps=name in roles.numeric), cells)
    if pd.Series(numbers).nunique() < 2:
        raise InputError(f"The target {name!r} needs two different values or more.")
    return task, [], numbers


def _read_times(grid: Grid, name: str, missing: list[str]) -> np.ndarray:
    cells = grid.column(name, missing)
    times = cells.numbers()
    if cells.words.any():
        dates = pd.to_datetime(cells.texts, format="ISO8601", errors="coerce", utc=True)
        times = ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy()[cells.codes]
    if (unknown := np.isnan(times) | cells.gaps).any():
        raise InputError(f"{grid.locate(name, unknown)}, but --time needs a date or a number in every row.")
    return times


def clean(grid: Grid, column: Column, cells: Cells) -> np.ndarray:
    """A column's values: floats for a number, else text. A gap is NaN in both."""
    if column.kind != "number":
        return cells.categories(column.categories)
    if cells.words.any() and not column.words_are_gaps:
        raise InputError(
            f"{grid.locate(column.name, cells.words)} among numbers. Correct it, or use --missing COL=VALUE to "
            "make it a gap, --numeric COL to make every word there a gap, or --categorical COL."
        )
    numbers = cells.numbers()
    if (huge := np.abs(numbers) > LARGEST_NUMBER).any():
        raise InputError(f"{grid.locate(column.name, huge)}, which is too large. Is it a mark for --missing?")
    return numbers


def _kind(name: str, cells: Cells, roles: Roles, labels: np.ndarray | None) -> Kind:
    if name in (roles.target, roles.groups):
        return "target" if name == roles.target else "groups"
    if name == roles.time:
        return "time"
    declared = name in roles.categorical or name in roles.numeric or name in roles.keep
    # A dropped identifier still says which rows belong together.
    if not declared and is_identifier(name, cells, labels):
        return "identifier"
    if name in roles.drop:
        return "dropped"
    if name in roles.categorical:
        return "category"
    present, distinct = (~cells.gaps).sum(), (~cells.is_gap).sum()
    numbers = (~np.isnan(cells.values)).sum()
    # By rows or by values: a test may be "<0.01" in most rows and a measurement in the rest.
    if name in roles.numeric or cells.words.sum() <= present / 2 or numbers > max(2, distinct / 2):
        return "number"
    mostly_distinct = distinct > MANY_NAMES and distinct > present / 2
    return "text" if mostly_distinct and not declared else "category"
