"""A column's subgroups, cut so that their figures give no row away: not by name, and not by subtraction."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.study.bands import in_bands, number_name
from swarmsift.study.tested_rows import FEW_SUBJECTS

FEWEST_ROWS = 20  # Of a group that gets figures.
FEWEST_HIDDEN_ROWS = 10  # Whose totals may follow from subtracting the groups that are shown from all the rows.
FEW_VALUES = 8  # A numeric column with more is cut into bands.
MOST_GROUPS, MOST_SMALL_NAMES = 30, 12
GAPS, RARE, REST = "(missing)", "(other values)", "(the rest together)"
HIDDEN = -1


class Subgrouping(NamedTuple):
    of_row: np.ndarray  # A place in `names`, or `HIDDEN`.
    names: list[str]  # Of the groups that get figures.
    too_small: list[str]
    host: int | None = None  # The group that also holds the small ones, where those are too few to be left over.


def cut_into_subgroups(
    values: np.ndarray, subjects: np.ndarray, are_days: bool = False, most: int = MOST_GROUPS
) -> Subgrouping:
    """`values` are floats or text, with NaN for a gap. Beyond the `most` largest, groups count as small ones do."""
    codes, names = _groups(values, are_days)
    rows = np.bincount(codes, minlength=len(names))
    people = _subjects_in_each(codes, subjects, len(names))
    largest_first = np.argsort(-rows, kind="stable")
    is_large = (rows >= FEWEST_ROWS) & (people >= FEW_SUBJECTS)
    shown = np.sort(largest_first[is_large[largest_first]][:most])
    place = np.full(len(names), HIDDEN)
    place[shown] = range(len(shown))
    of_row, shown_names = place[codes], [names[code] for code in shown]

    may_be_named = ~is_large & (people >= FEW_SUBJECTS)
    may_be_named[-1] = rows[-1] > 0 and not is_large[-1]  # The gaps are no one's value.
    named = np.sort(largest_first[may_be_named[largest_first]][:MOST_SMALL_NAMES])
    too_small = [names[code] for code in named]
    if len(named) < (~is_large & (rows > 0)).sum():
        too_small.append(RARE)

    is_left = of_row == HIDDEN
    if not is_left.any() or not len(shown):
        return Subgrouping(of_row, shown_names, too_small)
    has_several = len(np.unique(subjects[is_left])) >= FEW_SUBJECTS
    if has_several and is_left.sum() >= FEWEST_ROWS:
        return Subgrouping(np.where(is_left, len(shown), of_row), [*shown_names, REST], too_small)
    if has_several and is_left.sum() >= FEWEST_HIDDEN_ROWS:
        return Subgrouping(of_row, shown_names, too_small)
    host = int(rows[shown].argmax())  # Its figures change least.
    return Subgrouping(np.where(is_left, host, of_row), shown_names, too_small, host)


def singles_out_rows(subgroupings: list[Subgrouping], subjects: np.ndarray) -> bool:
    """Whether adding and subtracting these columns' groups can leave just a few subjects who share all of them.

    The rows that share all their groups are a cell. Its totals follow from the groups' exactly if its leverage is 1,
    in the regression of the cells on the groups.
    """
    if len(subgroupings) < 2:
        return False
    cell_of_row = np.zeros(len(subjects), int)
    for one in subgroupings:
        cell_of_row = pd.factorize(cell_of_row * (len(one.names) + 1) + one.of_row - HIDDEN)[0]
    first_rows = np.unique(cell_of_row, return_index=True)[1]
    sizes = [len(one.names) + 1 for one in subgroupings]
    starts = np.cumsum([0, *sizes])
    groups_of_cell = [start + one.of_row[first_rows] - HIDDEN for start, one in zip(starts, subgroupings, strict=False)]
    together = np.zeros((starts[-1], starts[-1]))
    for first in groups_of_cell:
        for second in groups_of_cell:
            np.add.at(together, (first, second), 1)
    inverse = np.linalg.pinv(together, rcond=1e-10, hermitian=True)
    leverage = sum(inverse[first, second] for first in groups_of_cell for second in groups_of_cell)
    is_small = _subjects_in_each(cell_of_row, subjects, len(first_rows)) < FEW_SUBJECTS
    return bool((is_small & (leverage > 1 - 1e-6)).any())


def _groups(values: np.ndarray, are_days: bool) -> tuple[np.ndarray, list[str]]:
    """Each row's group, and the groups' names. The gaps come last, even if there are none."""
    is_gap = pd.isna(values)
    known, distinct = pd.factorize(values[~is_gap], sort=True)
    if values.dtype == object:
        names = [str(value) for value in distinct]
    elif len(distinct) > FEW_VALUES or (are_days and len(distinct)):
        known, names = in_bands(values[~is_gap], are_days, FEWEST_ROWS)
    else:
        names = [number_name(value) for value in distinct]
    codes = np.full(len(values), len(names))
    codes[~is_gap] = known
    return codes, [*names, GAPS]


def _subjects_in_each(codes: np.ndarray, subjects: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(pd.unique(subjects.astype(np.int64) * count + codes) % count, minlength=count)
