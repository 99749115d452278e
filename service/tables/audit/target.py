"""The target column: a quantity or classes, and which class is the positive one."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing, suggest
from swarmsift.tables.audit.missing_codes import blank_missing_codes
from swarmsift.tables.names import caseless, natural_order, split_entries
from swarmsift.tables.outcomes import refuse_total
from swarmsift.tables.read.categories import YES_AND_NO, Vocabulary, canonical_number
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.columns import CODES, TEXT_AS_CATEGORIES, read_numbers
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.options import ColumnOptions
from swarmsift.tables.read.ranked import Ranked
from swarmsift.tables.read.table import UNITS, Table, categorical, type_columns
from swarmsift.tables.schema import Column, Note, TargetKind
from swarmsift.tables.settings import TableSettings

MAX_CLASSES, RARE_CLASS = 100, 5
# Between these counts of different whole numbers, their spread tells classes from a quantity.
FEW_CODES, MANY_CODES = 10, 30
POSITIVE_IS_GUESSED = Note("The labels do not show which class is positive, so it is the rarer one. See --positive.")
_NEGATION = r"(?:no|non|not|without)"


class TargetColumn(NamedTuple):
    column: Column
    kind: TargetKind
    classes: list[list[str]]  # The labels of each class. Of two, the second is the positive one.
    labels: np.ndarray  # Each row's class number or quantity, and NaN where it has none.
    notes: list[Note]


def read_target(grid: Grid, options: ColumnOptions, settings: TableSettings) -> TargetColumn:
    name = options.target
    if not name:
        return TargetColumn(Column(name="", kind="target"), "classification", [], np.zeros(len(grid.lines)), [])
    if settings.task == "regression" and (settings.positive or name in options.categorical):
        raise InputError(f"--task regression reads {name!r} as a quantity, so --positive and --categorical conflict.")
    known = [*options.not_missing[name], *split_entries(settings.positive)]
    table = type_columns(grid, options._replace(not_missing={name: known}), [name])
    column, notes = table.columns[name], list[Note]()
    if column.kind == "number":
        blank_missing_codes(table, name, known)
    elif column.kind == "category":
        known += table.values[name].distinct.tolist()
    cells = grid.cells(name, column.missing, known)
    refuse_total(grid, name, cells)
    kind = settings.task or ("classification" if settings.positive else _detect_task(table, name, cells, notes))
    classes: list[list[str]] = []
    if kind == "regression":
        labels = read_numbers(grid, column, cells, "Correct it, make it a gap with --missing COL=VALUE, or see --task.")
        column.distinct = pd.Series(labels).nunique()
        if column.distinct < 2:
            raise InputError(f"The target {name!r} needs two different values or more.")
    else:
        written = _written_labels(table, column, cells)
        classes = _find_classes(name, pd.Series(written.counts(), written.distinct), settings.positive, notes)
        numbers = {label: number for number, members in enumerate(classes) for label in members}
        labels = np.array([*map(numbers.get, written.distinct), np.nan]).take(written.ranks)
        column.distinct, column.unit = len(numbers), ""
        table.remarks.pop(UNITS, None)
    column.kind, column.categories = "target", []
    for remark in (CODES, TEXT_AS_CATEGORIES):  # The task says whether the target holds categories.
        table.remarks.pop(remark, None)
    return TargetColumn(column, kind, classes, labels, table.notes([name]) + notes)


def _written_labels(table: Table, column: Column, cells: Cells) -> Ranked:
    """Among numbers, 1.0 is the 1 that other rows hold. A blank is no label, even beside ticks."""
    whole = [text for text in cells.texts[~cells.is_gap] if column.kind == "number" and text.lstrip("-").isdigit()]
    if column.words_are_gaps and not column.unit:
        cells = cells.without(cells.words)
    return categorical(table, column.model_copy(update={"categories": whole}), cells)


def _find_classes(name: str, counts: pd.Series, positive: list[str], notes: list[Note]) -> list[list[str]]:
    labels = sorted(counts.sort_values(ascending=False, kind="stable").index, key=natural_order)
    if len(labels) < 2:
        held = f"only the value {labels[0]!r}" if labels else "no values"
        raise InputError(f"The target {name!r} has {held}. It needs two classes or more.")
    if positive:
        return _split_by_positive(name, labels, positive)
    if len(labels) == 2:
        for no, yes in (labels, labels[::-1]):
            if _negates(no, yes):
                return [[no], [yes]]
        notes.append(POSITIVE_IS_GUESSED)
        return [[label] for label in sorted(labels, key=lambda label: -counts[label])]
    if len(labels) > min(MAX_CLASSES, counts.sum() / 2):
        raise InputError(
            f"The target {name!r} has {len(labels):,} different values, too many for classes ({MAX_CLASSES} at most, "
            "with two rows each on average). Check --target and --task."
        )
    if rare := [label for label in labels if counts[label] < RARE_CLASS]:
        text = f"Classes with under {RARE_CLASS} rows, which may be slips of the pen: {listing(rare)}."
        notes.append(Note(text, quotes_cells=True))
    return [[label] for label in labels]


def _negates(no: str, yes: str) -> bool:
    """As notckd does ckd, 0 does 1, and ER- does ER+. Words that both labels hold do not count."""
    no, yes = (caseless(canonical_number(label)).replace("\N{MINUS SIGN}", "-") for label in (no, yes))
    no_words, yes_words = (set(re.findall(r"^-\d+|[^\W_]+|[+-]$", label)) for label in (no, yes))
    own_no, own_yes = " ".join(sorted(no_words - yes_words)), " ".join(sorted(yes_words - no_words))
    if (own_yes, own_no) in (*YES_AND_NO, ("+", "-")) or re.fullmatch(_NEGATION + re.escape(own_yes), own_no):
        return True
    return bool(re.search(rf"\b{_NEGATION}\b", own_no)) and not re.search(rf"\b{_NEGATION}\b", own_yes)


def _split_by_positive(name: str, labels: list[str], positive: list[str]) -> list[list[str]]:
    vocabulary, wanted = Vocabulary(labels), set()
    for entry in split_entries(positive, set(map(caseless, labels))):
        label = vocabulary.find(entry, is_typed=True)
        if label is None:
            raise InputError(f"--positive: the target {name!r} has no label {entry!r}. {suggest(entry, labels)}")
        wanted.add(label)
    if len(wanted) in (0, len(labels)):
        raise InputError(f"--positive must name some labels of {name!r}, and leave some for the negative class.")
    return [[label for label in labels if (label in wanted) == side] for side in (False, True)]


def _detect_task(table: Table, name: str, cells: Cells, notes: list[Note]) -> TargetKind:
    """Whether the values name classes or measure a quantity. A close call gets a note."""
    column = table.columns[name]
    if column.kind != "number":
        return "classification"
    if name in table.faults:  # Words among the numbers.
        return "regression" if column.unit or np.isfinite(cells.values).sum() > FEW_CODES else "classification"
    values, counts = table.values[name].distinct, table.values[name].counts()
    if len(values) <= 2:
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
        notes.append(Note(f"The {len(values)} numbers in {name!r} were read as {read}. If not, use --task {other}."))
    return "regression" if is_quantity else "classification"
