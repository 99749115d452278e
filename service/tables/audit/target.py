"""The target column: a quantity or classes, and which class is the positive one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, suggest
from swarmsift.tables.audit.columns import clean, find_unit
from swarmsift.tables.audit.roles import Roles
from swarmsift.tables.names import caseless, natural_order, split_entries
from swarmsift.tables.read.cells import YES_AND_NO, Cells, spell
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.schema import Column, Note, TargetKind
from swarmsift.tables.settings import TableSettings

MAX_CLASSES = 100
# Between these counts of different whole numbers, their spread tells classes from a quantity.
FEW_CODES, MANY_CODES = 10, 30


class Target(NamedTuple):
    task: TargetKind
    classes: list[list[str]]  # The labels of each class.
    labels: np.ndarray  # Each row's class number or quantity, and NaN where it has none.
    unit: str = ""


def read_target(grid: Grid, roles: Roles, settings: TableSettings) -> Target:
    if not (name := roles.target):
        return Target("classification", [], np.zeros(len(grid.lines)))
    cells = grid.column(name, roles.missing[name], roles.not_missing[name])
    column = Column(name=name, kind="number", words_are_gaps=name in roles.numeric)
    column.unit = find_unit(cells, column.words_are_gaps)
    has_classes = bool(settings.positive) or name in roles.categorical
    if has_classes and settings.task == "regression":
        raise InputError(f"--task regression reads {name!r} as a quantity, so --positive and --categorical conflict.")
    if not (task := settings.task) and (has_classes or name in grid.categorical | grid.nominal):
        task = "classification"
    if not task:
        amounts = np.where(cells.is_word, cells.quantities()[0], cells.values) if column.unit else cells.values
        task = detect_task(name, replace(cells, values=amounts), grid.notes)
    if task == "classification":
        if column.words_are_gaps and not column.unit:
            cells = cells.without(cells.texts[cells.is_word].tolist())
        classes, labels = read_classes(name, cells, settings.positive)
        return Target(task, classes, np.where(labels < 0, np.nan, labels))
    numbers = clean(grid, column, cells, "Correct it, make it a gap with --missing COL=VALUE, or see --task.")
    if pd.Series(numbers).nunique() < 2:
        raise InputError(f"The target {name!r} needs two different values or more.")
    return Target(task, [], numbers, column.unit)


def read_classes(name: str, cells: Cells, positive: list[str]) -> tuple[list[list[str]], np.ndarray]:
    """Each class's labels, the positive class second of two, and each row's class number (-1: none)."""
    values = pd.Series(cells.categories())
    counts = values.value_counts()
    labels = sorted(counts.index, key=natural_order)
    if len(labels) < 2:
        held = f"only the value {labels[0]!r}" if labels else "no values"
        raise InputError(f"The target {name!r} has {held}. It needs two classes or more.")

    if positive:
        members = _split_by_positive(name, labels, positive)
    elif len(labels) == 2:
        yes = next((yes for yes, no in YES_AND_NO if {yes, no} == set(map(caseless, labels))), None)
        members = [[label] for label in sorted(labels, key=lambda label: (caseless(label) == yes, -counts[label]))]
    else:
        _check_classes(name, cells, len(labels))
        members = [[label] for label in labels]
    numbers = {label: number for number, group in enumerate(members) for label in group}
    return members, values.map(numbers).fillna(-1).to_numpy(int)


def _split_by_positive(name: str, labels: list[str], positive: list[str]) -> list[list[str]]:
    known = set(map(caseless, labels))
    wanted = {caseless(spell(label)): label for label in split_entries(positive, known)}
    for folded, label in wanted.items():
        if folded not in known:
            raise InputError(f"--positive: the target {name!r} has no label {label!r}. {suggest(label, labels)}")
    if len(wanted) in (0, len(labels)):
        raise InputError(f"--positive must name some labels of {name!r}, and leave some for the negative class.")
    return [[label for label in labels if (caseless(label) in wanted) == side] for side in (False, True)]


def _check_classes(name: str, cells: Cells, count: int) -> None:
    if count > MAX_CLASSES or count > (~cells.gaps).sum() / 2:
        raise InputError(
            f"The target {name!r} has {count:,} different values, too many for classes ({MAX_CLASSES} at most, "
            "with two rows each on average). Check --target and --task."
        )


def detect_task(name: str, cells: Cells, notes: list[Note]) -> TargetKind:
    """Whether the values name classes or measure a quantity. A close call gets a note."""
    numbers = cells.numbers()
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= 2 or (cells.words.any() and len(values) <= FEW_CODES):
        return "classification"
    if cells.words.sum() > counts.sum():
        return "classification"
    whole = (values == values.round()).all()
    # Classes are often sampled evenly, or one of them is the normal case. A quantity thins out towards its ends.
    even = counts.min() >= max(counts.max() / 3, 5) and values[0] in (0, 1) and np.ptp(values) < len(values)
    if len(values) > min(MANY_CODES, counts.sum() / 2):
        is_quantity = True
    elif len(values) <= FEW_CODES:
        is_quantity = not whole and len(values) > 5
    else:
        is_quantity = not whole or not (even or (counts.max() > counts.sum() / 3 and len(values) <= 20))
    if len(values) <= MANY_CODES and (is_quantity or len(values) > 5 or not whole):
        read, other = ("a quantity", "classification") if is_quantity else ("classes", "regression")
        notes.append(
            Note(f"The {len(values)} different numbers in {name!r} were read as {read}. If not, use --task {other}.")
        )
    return "regression" if is_quantity else "classification"
