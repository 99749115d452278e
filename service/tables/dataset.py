"""Interprets a grid's columns, and gives the features, labels and groups that a study works on."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import InputError
from swarmsift.settings import TableSettings
from swarmsift.tables.cells import Cells
from swarmsift.tables.grid import Grid, read_grid
from swarmsift.tables.groups import find_copies, link_rows
from swarmsift.tables.identifiers import MANY_NAMES, is_identifier
from swarmsift.tables.samples import SAMPLES
from swarmsift.tables.schema import Column, Kind, Schema
from swarmsift.tables.target import natural_order, read_classes

LARGEST_NUMBER = 1e100  # Its square is still a float, so a column's variance is too.


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: pd.DataFrame  # In order of name, so that the file's column order changes nothing.
    labels: np.ndarray
    groups: np.ndarray


class _Roles(NamedTuple):
    """The settings that name columns, in the file's own spelling."""

    target: str | None
    groups: str | None
    drop: set[str]
    keep: set[str]
    categorical: set[str]
    numeric: set[str]
    missing: dict[str, list[str]]


def load_dataset(data: str, settings: TableSettings) -> Dataset:
    """Without a target, every label is 0: that is enough to see how the table is read."""
    target = settings.target or (SAMPLES[data].target if data in SAMPLES else None)
    grid = read_grid(data, settings, expected=[target] if target else [])
    roles = _find_roles(grid, settings, target)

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

    columns, values, keys = [], {}, {}
    for name in grid.names:
        cells = grid.column(name, roles.missing[name])
        kind = _kind(name, cells, roles, labels if classes else None)
        column = Column(name=name, kind=kind, missing=roles.missing[name], words_are_gaps=name in roles.numeric)
        read = clean(grid, column, cells)
        codes, distinct = pd.factorize(read)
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
        keep=sorted(roles.keep),
        notes=grid.notes,
    )
    return Dataset(schema, features, labels, _group(features, keys, schema.notes))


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


def _kind(name: str, cells: Cells, roles: _Roles, labels: np.ndarray | None) -> Kind:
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


def _find_roles(grid: Grid, settings: TableSettings, target: str | None) -> _Roles:
    named = {
        "--target": {grid.find(target, "--target")} if target else set(),
        "--groups": {grid.find(settings.groups, "--groups")} if settings.groups else set(),
    }
    for key in ("drop", "keep", "categorical", "numeric"):
        named[f"--{key}"] = set(grid.find_all(getattr(settings, key), f"--{key}"))
    conflicts = [("--target", other) for other in ("--groups", "--drop", "--keep")]
    conflicts += [("--keep", "--drop"), ("--keep", "--groups"), ("--categorical", "--numeric")]
    for one, other in conflicts:
        if both := named[one] & named[other]:
            raise InputError(f"Column {min(both)!r} is named by both {one} and {other}.")
    targets, groups, drop, keep, categorical, numeric = named.values()
    missing = _find_missing(grid, settings.missing)
    return _Roles(min(targets, default=None), min(groups, default=None), drop, keep, categorical, numeric, missing)


def _find_missing(grid: Grid, entries: list[str]) -> dict[str, list[str]]:
    """Entries are VALUE, COL=VALUE, A,B=VALUE or A=VALUE,B=VALUE."""
    missing = defaultdict(list)
    for entry in entries:
        parts = entry.split(",")
        for part in parts if all("=" in part for part in parts) else [entry]:
            # A name or a value may hold "=" itself: split where the left side is a column.
            splits = [(part[:at], part[at + 1 :]) for at, letter in enumerate(part) if letter == "="]
            known = [split for split in splits if split[0] in grid]
            names, value = (known or splits or [("", part)])[0]
            for name in grid.find_all([names], "--missing") if names else grid.names:
                missing[name].append(value.strip())
    return missing


def _group(features: pd.DataFrame, keys: dict[str, np.ndarray], notes: list[str]) -> np.ndarray:
    copies = find_copies(features)
    reasons = {f"share a value of column {name!r}": key for name, key in keys.items()} | {"are copies": copies}
    for reason, key in reasons.items():
        sizes = np.bincount(key[key >= 0])
        if repeated := sizes[sizes > 1].sum():
            notes.append(f"{repeated:,} rows {reason}; each such set stays in one fold.")
    return link_rows(list(reasons.values()))
