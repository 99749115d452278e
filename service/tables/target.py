"""The target column: its classes, and which is the positive one."""

import re

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, suggest
from swarmsift.tables.cells import Cells, fold, spell
from swarmsift.tables.grid import split_entries

MAX_NUMBERED_CLASSES, MAX_CLASSES = 20, 100
YES_AND_NO = [("1", "0"), ("1", "-1"), ("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f")]
YES_AND_NO += [("positive", "negative"), ("pos", "neg")]


def natural_order(name: str) -> list[tuple[str, int, str]]:
    """A sort key that puts `x2` before `x10`, whatever the letter case."""
    return [(word, len(digits), digits) for word, digits in re.findall(r"(\D*)(\d*)", fold(name))]


def read_classes(name: str, cells: Cells, positive: list[str], as_categories: bool) -> tuple[list[str], np.ndarray]:
    """The classes, with the positive one second if there are two, and each row's class number (-1: none)."""
    values = pd.Series(cells.categories())
    counts = values.value_counts()
    labels = sorted(counts.index, key=natural_order)
    if len(labels) < 2:
        held = f"only the value {labels[0]!r}" if labels else "no values"
        raise InputError(f"The target {name!r} has {held}. It needs two classes or more.")

    if positive:
        members = _split_by_positive(name, labels, positive)
    elif len(labels) == 2:
        yes = next((yes for yes, no in YES_AND_NO if {yes, no} == set(map(fold, labels))), None)
        members = [[label] for label in sorted(labels, key=lambda label: (fold(label) == yes, -counts[label]))]
    else:
        _check_classes(name, cells, len(labels), as_categories)
        members = [[label] for label in labels]
    numbers = {label: number for number, group in enumerate(members) for label in group}
    return ["|".join(group) for group in members], values.map(numbers).fillna(-1).to_numpy(int)


def _split_by_positive(name: str, labels: list[str], positive: list[str]) -> list[list[str]]:
    known = set(map(fold, labels))
    wanted = {fold(spell(label)): label for label in split_entries(positive, known)}
    for folded, label in wanted.items():
        if folded not in known:
            raise InputError(f"--positive: the target {name!r} has no label {label!r}. {suggest(label, labels)}")
    if len(wanted) in (0, len(labels)):
        raise InputError(f"--positive must name some labels of {name!r}, and leave some for the negative class.")
    return [[label for label in labels if (fold(label) in wanted) == side] for side in (False, True)]


def _check_classes(name: str, cells: Cells, count: int, as_categories: bool) -> None:
    numbered = not cells.words.any() and not as_categories
    if count > (MAX_NUMBERED_CLASSES if numbered else MAX_CLASSES) or count > (~cells.gaps).sum() / 2:
        hint = f"If these numbers are class codes, add --categorical {name}." if numbered else "Check --target."
        raise InputError(
            f"The target {name!r} has {count:,} different values, and swarmsift predicts classes "
            f"({MAX_CLASSES} at most). {hint}"
        )
