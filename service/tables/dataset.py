"""The features, labels and groups that a study works on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmsift.errors import InputError, listing
from swarmsift.tables.audit.groups import Grouping, group_rows
from swarmsift.tables.audit.leaks import find_leaks, follow_up_times
from swarmsift.tables.audit.roles import assign_roles
from swarmsift.tables.audit.target import POSITIVE_IS_GUESSED, TargetColumn, read_target
from swarmsift.tables.features import feature_frame
from swarmsift.tables.horizon import check_horizon
from swarmsift.tables.outcomes import Outcomes, read_outcomes
from swarmsift.tables.read.columns import read_numbers
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.options import ColumnOptions, find_options
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.read.sources import Data, is_sample, read_grid
from swarmsift.tables.read.table import Table, type_columns
from swarmsift.tables.schema import FEATURES, READER, Column, Note, Schema
from swarmsift.tables.settings import TableSettings
from swarmsift.tables.sites import number_within_sites, read_sites
from swarmsift.trainables.target import Target

MAX_FAULTS = 5


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: pd.DataFrame  # In order of name, so that the file's column order changes nothing.
    labels: np.ndarray  # Class numbers, or floats for regression. With durations, 1 is the event, at any time.
    groups: np.ndarray
    times: np.ndarray | None = None  # The --time column's numbers, or its dates as days since 1970.
    # Each row's line in the file, then the identifier and --groups columns as the file spells them.
    identifiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    grouped_by: list[str] = field(default_factory=list)  # The columns that link rows. A snapshot does not keep them.
    weights: np.ndarray | None = None
    durations: np.ndarray | None = None
    sites: np.ndarray | None = None  # Each row's, by name.
    # The --by and --reference columns, typed as features are, whether or not they are any.
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)

    @cached_property
    def target(self) -> Target:
        return Outcomes(self.labels, self.weights, self.durations).as_target(self.schema)


def load_dataset(data: Data, settings: TableSettings, doubt_stops: bool = True) -> Dataset:
    """Without a target, every label is 0: that is enough to see how the table is read.

    Where the rows leave open whether they are independent, that is an error or, without `doubt_stops`, a note.
    """
    if settings.horizon and not settings.duration:
        raise InputError("--horizon needs --duration, the column that says how long each row was followed.")
    if is_sample(data) and not settings.target:
        settings = settings.model_copy(update={"target": SAMPLES[str(data)].target})
    grid = read_grid(data, settings, expected=[settings.target] if settings.target else [])
    options = find_options(grid, settings)
    target = read_target(grid, options, settings)
    if options.duration and options.target:
        _check_event(target)
    weights, duration = (
        Column(name=name, kind="number", missing=options.missing[name]) if name else None
        for name in (options.weights, options.duration)
    )
    are_classes = target.kind == "classification"
    grid, outcomes = read_outcomes(grid, target.labels, str(options.target), are_classes, weights, duration)
    labels = outcomes.labels
    if outcomes.durations is not None and options.target:
        grid.notes.append(check_horizon(settings.horizon, outcomes.durations, labels == 1, str(options.duration)))
    table = type_columns(grid, options, [name for name in grid.names if name != options.target])
    assign_roles(table, options)
    covariates = sorted(options.by | options.reference)
    used = {*table.named(*FEATURES), *covariates}
    if faults := [str(fault) for name, fault in table.faults.items() if name in used]:
        raise InputError("\n".join(faults[:MAX_FAULTS]))
    sites = read_sites(grid, table, options.sites) if options.sites else None
    grouping = _group(table, labels, sites, options, settings.independent)
    if grouping.doubt and doubt_stops:
        raise InputError(grouping.doubt)

    schema = Schema(
        reader=READER,
        rows=len(labels),
        columns=[table.columns.get(name, target.column) for name in grid.names],
        task=target.kind,
        classes={"|".join(members): int((labels == number).sum()) for number, members in enumerate(target.classes)},
        labels={label: number for number, members in enumerate(target.classes) for label in members},
        horizon=settings.horizon,
        decimal=grid.decimal,
        keep=sorted(options.keep),
    )
    names = table.named(*FEATURES)
    schema.notes = grid.notes + table.notes(set(names)) + grouping.notes + target.notes
    if grouping.doubt:
        schema.notes.append(Note(grouping.doubt))
    if options.target:
        _flag_leaks(schema, table, labels, grouping.groups)
    times = _read_times(grid, table.columns[options.time]) if options.time else None
    line = "line"
    while line in grid:
        line += "_"
    identifiers = grid.text_frame(schema.named("identifier", "groups"))
    identifiers.insert(0, line, grid.lines)
    del grid  # The file's text is as large as the features. Arrow would keep its memory for itself.
    pa.default_memory_pool().release_unused()
    return Dataset(
        schema=schema,
        features=feature_frame({name: table.values[name] for name in names}, table.rows),
        labels=labels,
        groups=grouping.groups,
        times=times,
        identifiers=identifiers,
        grouped_by=grouping.columns,
        weights=outcomes.weights,
        durations=outcomes.durations,
        sites=sites,
        covariates=feature_frame({name: table.values[name] for name in covariates}, table.rows),
    )


def _check_event(target: TargetColumn) -> None:
    """A guess at which label is the event would turn every risk round."""
    if len(target.classes) != 2 or POSITIVE_IS_GUESSED in target.notes:
        labels = listing([repr(label) for members in target.classes for label in members]) or "a quantity"
        raise InputError(
            f"With --duration, the target says whether the event happened, and {target.column.name!r} holds {labels}. "
            "Name the event with --positive. Any other label then counts as censored."
        )


def _group(
    table: Table, labels: np.ndarray, sites: np.ndarray | None, options: ColumnOptions, independent: bool
) -> Grouping:
    """A site, a weight or a duration names no subject, however alike its rows are."""
    others = (options.sites, options.weights, options.duration)
    keys = {name: values.ranks for name, values in table.values.items() if name not in others}
    notes: list[Note] = []
    if sites is not None and not independent:
        renumbered, notes = number_within_sites({name: keys[name] for name in table.named("identifier")}, sites)
        keys |= renumbered
    grouping = group_rows(table, keys, labels, options, independent)
    grouping.notes += notes
    return grouping


def _read_times(grid: Grid, column: Column) -> np.ndarray:
    cells = grid.cells(column.name, column.missing)
    times = read_numbers(grid, column.model_copy(update={"words_are_gaps": True}), cells)
    needed = "date" if column.date_order else "number"
    grid.refuse(column.name, np.isnan(times), f"--time needs a {needed} in every row")
    return times


def _flag_leaks(schema: Schema, table: Table, labels: np.ndarray, groups: np.ndarray) -> None:
    ranks = {name: table.values[name].ranks for name in table.named(*FEATURES)}
    if schema.classes:
        schema.leaks = follow_up_times({name: table.values[name] for name in schema.named("number")}, labels)
    schema.leaks = find_leaks(ranks, set(schema.named("category")), labels, groups) | schema.leaks
    for reason in sorted(set(schema.leaks.values())):
        names = listing([repr(name) for name, why in schema.leaks.items() if why == reason])
        text = f"Possible leak in {names}: {reason}. It is kept; --drop it if it is not known before the outcome."
        schema.notes.append(Note(text, is_leak=True))
