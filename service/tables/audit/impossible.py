"""Numbers such as -999, which stand for "not measured"."""

import re

import numpy as np

from swarmsift.tables.read.numbers import to_number
from swarmsift.tables.read.ranked import Ranked
from swarmsift.tables.read.table import Table
from swarmsift.tables.schema import Note

MOST_CODES = 3  # Surveys have several, such as -9, -8 and -7.
SCALE_STEPS = 20
IMPOSSIBLE = Note(
    "Read as gaps, since they repeat and lie far from all other values: {}. To keep one, use --not-missing COL=VALUE.",
    quotes_cells=True,
)


def blank_impossible(table: Table, name: str, kept: list[str]) -> None:
    """Make them gaps in a numeric column, and in its new rows."""
    column, values = table.columns[name], table.values[name]
    if column.date_order or name in table.faults:
        return
    found = [value for value in _impossible_values(values) if value not in map(to_number, kept)]
    if found:
        marks = [f"{value:.15g}" for value in found]
        column.missing = [*column.missing, *marks]
        table.remarks[IMPOSSIBLE][name] = f"{' and '.join(marks)} in {name}"
        numbers = np.where(np.isin(values.distinct, found), np.nan, values.distinct)
        table.values[name] = Ranked.of_numbers(np.append(numbers, np.nan), values.ranks)


def _impossible_values(numbers: Ranked) -> list[float]:
    """Repeated values that lie apart from all the others."""
    values = numbers.distinct
    if not len(values) or not (values[0] < 0 or _is_nines(values[-1])):
        return []
    counts = numbers.counts()
    high = _high_codes(values[values >= 0]) if counts[-1] > 1 and _is_nines(values[-1]) else 0
    low = 0
    for code, count in zip(values[:MOST_CODES], counts, strict=False):
        if code >= 0 or count < 2 or (code % 1 and not _is_nines(-code)):
            break
        others = values[values > code][: -high or None]
        # Where nothing else is negative, a clear step is enough. Else it must be far from the whole range.
        if len(others) > 1 and others[0] - code > (_clear_step(others) if others[0] >= 0 else 2 * np.ptp(others)):
            low = int((values <= code).sum())
    return [*values[:low].tolist(), *values[len(values) - high :].tolist()]


def _high_codes(values: np.ndarray) -> int:
    """How many of the highest values are codes. Beside 999, surveys also use 998 and 997, or 888 and 777."""
    found = 0
    for count in range(1, min(MOST_CODES, len(values) - 2) + 1):
        code, others = values[-count], values[:-count]
        if not _is_nines(code) and not re.fullmatch(r"9+[78]|77+|88+", f"{code:.15g}"):
            break
        if code - others[-1] > max(np.ptp(others) / 2, _clear_step(others)):
            found = count
    return found


def _is_nines(number: float) -> bool:
    return bool(re.fullmatch(r"9{2,}(\.9+)?", f"{number:.15g}"))


def _clear_step(values: np.ndarray) -> float:
    """More than these values leave between them. A few of them may be the steps of a coarse scale."""
    step = np.median(np.diff(values))
    return 6 * (step if len(values) <= SCALE_STEPS else min(step, 1))
