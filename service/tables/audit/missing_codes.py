"""Numbers such as -999, which stand for "not measured"."""

import re

import numpy as np

from swarmsift.tables.read.numbers import to_number
from swarmsift.tables.read.ranked import Ranked
from swarmsift.tables.read.table import Table
from swarmsift.tables.schema import Note

MAX_CODES = 3  # Surveys have several, such as -9, -8 and -7.
SCALE_STEPS = 20
MISSING_CODES = Note(
    "Read as gaps, since they repeat and lie far from all other values: {}. To keep one, use --not-missing COL=VALUE.",
    quotes_cells=True,
)


def blank_missing_codes(table: Table, name: str, kept: list[str]) -> None:
    """Make them gaps in a numeric column, and in its new rows."""
    column, values = table.columns[name], table.values[name]
    if column.date_order or name in table.faults:
        return
    found = [value for value in _missing_codes(values) if value not in map(to_number, kept)]
    if found:
        marks = [f"{value:.15g}" for value in found]
        column.missing = [*column.missing, *marks]
        table.remarks[MISSING_CODES][name] = f"{' and '.join(marks)} in {name}"
        numbers = np.where(np.isin(values.distinct, found), np.nan, values.distinct)
        table.values[name] = Ranked.of_numbers(np.append(numbers, np.nan), values.ranks)


def _missing_codes(numbers: Ranked) -> list[float]:
    """Repeated values that lie apart from all the others."""
    values = numbers.distinct
    if not len(values) or not (values[0] < 0 or _is_nines(values[-1])):
        return []
    counts = numbers.counts()
    high = _high_codes(values[values >= 0]) if counts[-1] > 1 and _is_nines(values[-1]) else 0
    low, measured = 0, values[: len(values) - high]
    for code, count in zip(values[:MAX_CODES], counts, strict=False):
        if code >= 0 or count < 2 or (code % 1 and not _is_nines(-code)):
            break
        others = measured[measured > code]
        if len(others) < 2:
            continue
        # Where nothing else is negative, a clear step is enough. Else it must be far from the whole range.
        far = _clear_step(others) if others[0] >= 0 else 2 * np.ptp(others)
        if others[0] - code > far:
            low = int((values <= code).sum())
    return [*values[:low].tolist(), *values[len(measured) :].tolist()]


def _high_codes(values: np.ndarray) -> int:
    """How many of the highest values are codes. Beside 999, surveys also use 998 and 997, or 888 and 777."""
    found = 0
    for count in range(1, min(MAX_CODES, len(values) - 2) + 1):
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
