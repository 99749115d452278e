"""The features, labels and groups that a study works on."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.tables.audit.groups import group_rows
from swarmsift.tables.audit.leaks import find_leaks, follow_up_times
from swarmsift.tables.audit.roles import assign_roles
from swarmsift.tables.audit.target import read_target
from swarmsift.tables.read.columns import read_numbers
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.options import find_options
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.read.sources import Data, is_sample, read_grid
from swarmsift.tables.read.table import type_columns
from swarmsift.tables.schema import FEATURES, READER, Column, Note, Schema
from swarmsift.tables.settings import TableSettings

MOST_FAULTS = 5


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


def load_dataset(data: Data, settings: TableSettings, doubt_stops: bool = True) -> Dataset:
    """Without a target, every label is 0: that is enough to see how the table is read.

    Where the rows leave open whether they are independent, that is an error or, without `doubt_stops`, a note.
    """
    if is_sample(data) and not settings.target:
        settings = settings.model_copy(update={"target": SAMPLES[str(data)].target})
    grid = read_grid(data, settings, expected=[settings.target] if settings.target else [])
    options = find_options(grid, settings)
    target = read_target(grid, options, settings)
    grid, labels = labelled_rows(grid, target.labels, str(options.target), target.kind == "classification")
    table = type_columns(grid, options, [name for name in grid.names if name != options.target])
    ranks = assign_roles(table, options)
    if faults := [str(fault) for name, fault in table.faults.items() if table.columns[name].kind in FEATURES]:
        raise InputError("\n".join(faults[:MOST_FAULTS]))
    grouping = group_rows(table, ranks, labels, options, settings.independent)
    if grouping.doubt and doubt_stops:
        raise InputError(grouping.doubt)

    schema = Schema(
        reader=READER,
        rows=len(labels),
        columns=[table.columns.get(name, target.column) for name in grid.names],
        task=target.kind,
        classes={"|".join(members): int((labels == number).sum()) for number, members in enumerate(target.classes)},
        labels={label: number for number, members in enumerate(target.classes) for label in members},
        decimal=grid.decimal,
        keep=sorted(options.keep),
    )
    names = table.named(*FEATURES)
    schema.notes = grid.notes + table.notes(set(names)) + grouping.notes + target.notes
    schema.notes += [Note(grouping.doubt)] if grouping.doubt else []
    if options.target:
        _flag_leaks(schema, {name: ranks[name] for name in names}, labels, grouping.groups)
    features = feature_frame({name: np.asarray(table.frame[name].array) for name in names}, len(labels))
    times = _read_times(grid, table.columns[options.time]) if options.time else None
    line = "line"
    while line in grid:
        line += "_"
    identifiers = {line: grid.lines} | {name: grid.text(name) for name in schema.named("identifier", "groups")}
    return Dataset(schema, features, labels, grouping.groups, times, pd.DataFrame(identifiers), grouping.columns)


def labelled_rows(grid: Grid, labels: np.ndarray, target: str, are_classes: bool) -> tuple[Grid, np.ndarray]:
    """Without the rows whose label is NaN, which are counted in a note."""
    if not (kept := ~np.isnan(labels)).any():
        raise InputError(f"{grid.source} has no row with a value of {target!r}.")
    if not kept.all():
        grid.notes.append(Note(f"Left out {(~kept).sum():,} of {len(kept):,} rows, which have no {target}."))
        grid = grid.rows(kept)
    return grid, labels[kept].astype(int if are_classes else float)


def feature_frame(columns: dict[str, np.ndarray], rows: int) -> pd.DataFrame:
    # Left to itself, pandas would give text its own string type.
    texts = {name: pd.Series(values, dtype=object) for name, values in columns.items() if values.dtype == object}
    return pd.DataFrame(columns | texts, range(rows))


def _read_times(grid: Grid, column: Column) -> np.ndarray:
    cells = grid.cells(column.name, column.missing)
    times = read_numbers(grid, column.model_copy(update={"words_are_gaps": True}), cells)
    if (unknown := np.isnan(times)).any():
        raise InputError(
            f"{grid.locate(column.name, unknown)}, but --time needs a {'date' if column.date_order else 'number'} in "
            f"every row. Correct it, or use --skip-lines {grid.lines[unknown.argmax()]}."
        )
    return times


def _flag_leaks(schema: Schema, ranks: dict[str, np.ndarray], labels: np.ndarray, groups: np.ndarray) -> None:
    if schema.classes:
        schema.leaks = follow_up_times({name: ranks[name] for name in schema.named("number")}, labels)
    schema.leaks = find_leaks(ranks, set(schema.named("category")), labels, groups) | schema.leaks
    for reason in sorted(set(schema.leaks.values())):
        names = listing([repr(name) for name, why in schema.leaks.items() if why == reason])
        text = f"Possible leak in {names}: {reason}. It is kept; --drop it if it is not known before the outcome."
        schema.notes.append(Note(text, is_leak=True))
