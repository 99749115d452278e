"""Interprets a grid's columns, and gives the features, labels and groups that a study works on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.tables.cells import UNTICKED, Cells
from swarmsift.tables.grid import Grid, read_grid
from swarmsift.tables.groups import group_rows
from swarmsift.tables.identifiers import MANY_NAMES, is_identifier
from swarmsift.tables.roles import Roles, find_roles
from swarmsift.tables.samples import SAMPLES
from swarmsift.tables.schema import Column, Kind, Schema
from swarmsift.tables.settings import TableSettings
from swarmsift.tables.target import natural_order, read_classes

RARE_CLASS = 5
LARGEST_NUMBER = 1e100  # Its square is still a float, so a column's variance is too.


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: pd.DataFrame  # In order of name, so that the file's column order changes nothing.
    labels: np.ndarray
    groups: np.ndarray


def load_dataset(data: str, settings: TableSettings) -> Dataset:
    """Without a target, every label is 0: that is enough to see how the table is read."""
    target = settings.target or (SAMPLES[data].target if data in SAMPLES else None)
    grid = read_grid(data, settings, expected=[target] if target else [])
    roles = find_roles(grid, settings, target)

    classes: list[str] = []
    labels = np.zeros(len(grid.cells), int)
    if roles.target:
        cells = grid.column(roles.target, roles.missing[roles.target])
        classes, labels = read_classes(roles.target, cells, settings.positive, roles.target in roles.categorical)
        if unlabelled := (labels < 0).sum():
            grid.notes.append(f"Left out {unlabelled:,} of {len(labels):,} rows, which have no {roles.target}.")
            grid.cells, grid.lines, labels = (
                grid.cells[labels >= 0],
                grid.lines[labels >= 0],
                labels[labels >= 0],
            )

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
        if kind not in ("target", "identifier", "groups") and name not in roles.categorical | roles.numeric:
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
        classes=dict(zip(classes, np.bincount(labels).tolist(), strict=False)),
        decimal=grid.decimal,
        keep=sorted(roles.keep),
        notes=grid.notes,
    )
    if rare := [name for name, count in schema.classes.items() if count < RARE_CLASS and len(classes) > 2]:
        schema.notes.append(f"Classes with under {RARE_CLASS} rows, which may be slips of the pen: {listing(rare)}.")
    return Dataset(schema, features, labels, group_rows(features, labels, keys, suspects, schema.notes))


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
