"""One column's type, and its values as that type."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from swarmsift.errors import InputError
from swarmsift.tables.names import caseless
from swarmsift.tables.read.categories import DASHES, MAX_EXACT_FLOAT, TICKS, UNTICKED, canonical_number
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.read.dates import looks_like_dates, read_dates
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.numbers import is_number, to_number
from swarmsift.tables.schema import Column, DeclaredType, Note

LARGEST_NUMBER = 1e100  # Its square is still a float, so a column's variance is too.
FEW_VALUES, MANY_VALUES = 10, 30
SAMPLE = 50
SYMBOLS = {"%", "$", "€", "£", "¥", "₹"}  # People add these to some cells and not to others.
REMEDY = (
    "Correct it, or use --missing COL=VALUE to make it a gap, --numeric COL to make every word there a gap, "
    "or --categorical COL."
)

CODES = Note("Read as categories, since they hold codes, grades or lists of answers: {}. See --numeric.")
TEXT_AS_CATEGORIES = Note("Read as categories, since their type is text: {}. See --numeric.")
TEXT_AS_NUMBERS = Note("Read as the numbers that they hold, though their type is text: {}. See --categorical.")


def detect_type(grid: Grid, column: Column, cells: Cells, declared: DeclaredType | None) -> Note | None:
    """Fill in how a column is to be read. If that was a close call, the note for it."""
    if declared != "category" and looks_like_dates(cells):
        column.kind = "number" if declared == "number" else "date"
        column.date_order = read_dates(cells, grid.date_order).order
    elif not column.words_are_gaps and _is_tick_box(cells, declared):
        column.kind, column.categories = "category", [UNTICKED]
    elif declared == "category":
        column.kind = "category"
    elif unit := find_unit(cells, column.words_are_gaps):
        column.unit, column.dash_is_zero = unit, _dash_is_zero(cells)
    elif declared == "number":
        pass
    elif _holds_words(cells) or (declared == "text" and np.isnan(cells.values).all()):
        column.kind = "category"
    elif _holds_codes(cells) or _holds_grades(cells) or _holds_lists(cells, grid.decimal):
        column.kind = "category"
        return CODES
    elif declared == "text":
        column.kind = "category" if _is_text_on_purpose(cells) else "number"
        return TEXT_AS_CATEGORIES if column.kind == "category" else TEXT_AS_NUMBERS
    else:
        column.dash_is_zero = _dash_is_zero(cells)
    return None


def _is_tick_box(cells: Cells, declared: DeclaredType | None) -> bool:
    """One mark for yes, and many rows left blank for no. A declared column may hold nothing else."""
    if len(cells.values) > (2 if declared else 8) or not cells.is_gap.any():
        return False
    marks = {caseless(canonical_number(text, cells.decimal)) for text in cells.texts[~cells.is_gap]}
    return len(marks) == 1 and marks <= TICKS and (cells.texts == "")[cells.codes].mean() >= 0.1


def _holds_words(cells: Cells) -> bool:
    """By rows and by values: a test may be "<0.01" in most rows and a measurement in the rest."""
    distinct, numbers = (~cells.is_gap).sum(), np.isfinite(cells.values).sum()
    return cells.is_mostly_words and numbers <= min(max(2, distinct / 2), max(FEW_VALUES, distinct / 4))


def _holds_codes(cells: Cells) -> bool:
    """Leading zeros, as in 02134, or more digits than a float can tell apart. One stray 07 is a slip."""
    numbers = cells.values[np.isfinite(cells.values)]
    if not len(numbers) or numbers.min() < 0:
        return False
    if numbers.max() >= MAX_EXACT_FLOAT and len(np.unique(numbers)) < len(numbers):
        return True
    # Instruments pad their measurements too. Those are short, and mostly different.
    if numbers.max() < 10_000 and not cells.words and _mostly_differ(cells):
        return False
    padded = np.flatnonzero(pc.match_substring_regex(cells.distinct, r"^0\d+(\.\d+)?$"))
    return len(padded) > 0 and cells.counts[padded].sum() > 1


def _mostly_differ(cells: Cells) -> bool:
    """Then they would be of no use as categories."""
    return (~cells.is_gap).sum() > max(MANY_VALUES, cells.counts[~cells.is_gap].sum() / 2)


def _holds_grades(cells: Cells) -> bool:
    """A few whole numbers beside the likes of 3+ and 3a."""
    is_few = (~cells.is_gap).sum() <= min(FEW_VALUES + 2, len(cells.codes) / 2)
    return is_few and any(re.search(r"\d", word) for word in cells.words) and not (cells.values % 1 > 0).any()


def _holds_lists(cells: Cells, file_decimal: str) -> bool:
    """Answers such as 1, 2 and "1,2". Each list rises, or is made of answers that are also given alone."""
    if cells.decimal == "." and not cells.words:
        return False
    texts = cells.texts[~cells.is_gap]
    if not all(re.fullmatch(r"[1-9]\d?([,;|] ?[1-9]\d?)*|0", text) for text in texts):
        return False
    answers = [[int(answer) for answer in re.findall(r"\d+", text)] for text in texts]
    alone = {each[0] for each in answers if len(each) == 1}
    are_lists = all(each == sorted(set(each)) or alone.issuperset(each) for each in answers)
    return bool(cells.words) or (are_lists and file_decimal == "." and len(alone) < len(answers))


def _is_text_on_purpose(cells: Cells) -> bool:
    """Else a program that could not read these numbers left them as text, or they are plainly measurements."""
    is_unusual = cells.words or cells.gap_marks - {""} or any("," in text for text in cells.texts)
    return not (is_unusual or _mostly_differ(cells))


def _dash_is_zero(cells: Cells) -> bool:
    """Accounts, which put negative amounts in brackets, write 0 as a dash."""
    if not cells.gap_marks & DASHES or (cells.values == 0).any():
        return False
    return any(text.endswith(")") for text in cells.texts)


def find_unit(cells: Cells, is_numeric: bool = False) -> str:
    """The unit, such as % or $, of a column of amounts. Nothing for any other column."""
    sample = cells.words[:SAMPLE]
    if sum(any(map(str.isdigit, text)) for text in sample) < (1 if len(sample) < SAMPLE else SAMPLE / 2):
        return ""
    amounts, units = cells.quantities
    is_amount = np.isfinite(amounts) & (units != "")
    if not is_amount.any():
        return ""
    rows = pd.Series(cells.counts[is_amount]).groupby(units[is_amount]).sum()
    unit = rows.idxmax()
    present, bare = cells.counts[~cells.is_gap].sum(), cells.counts[np.isfinite(cells.values)].sum()
    if is_numeric:
        return unit
    # A few doses beside "placebo", or "1 day" beside "2 weeks", are categories.
    if is_amount.sum() <= FEW_VALUES and rows.max() + bare < 0.9 * present:
        return ""
    # In codes such as 101M and 102F, some letters only happen to be units.
    if len(unit) == 1 and unit.isalpha() and rows.sum() + bare < 0.9 * present:
        return ""
    # A unit on a few cells may be there because it is not the others'. Then it is reported as a stray word.
    return unit if rows.sum() >= present / 2 or (unit in SYMBOLS and bare) else ""


def read_numbers(grid: Grid, column: Column, cells: Cells, remedy: str = REMEDY) -> np.ndarray:
    """Each row's number, or its date as days since 1970. A gap is NaN."""
    return distinct_numbers(grid, column, cells, remedy).take(cells.codes)


def distinct_numbers(grid: Grid, column: Column, cells: Cells, remedy: str = REMEDY) -> np.ndarray:
    """The same for each distinct cell."""
    values = cells.values
    if column.date_order:
        values = _days(grid, column, cells)
    elif column.unit:
        values = _amounts(grid, column, cells)
    if column.dash_is_zero:
        values = np.where(np.isin(cells.texts, list(DASHES - set(column.missing))), 0, values)
    stray, huge = np.isnan(values) & ~cells.is_gap, np.abs(values) > LARGEST_NUMBER
    if stray.any() and not column.words_are_gaps:
        raise _stray_word(grid, column, stray[cells.codes], remedy)
    if huge.any():
        where = grid.locate(column.name, huge[cells.codes])
        raise InputError(f"{where}, which is too large. Is it a mark for --missing?")
    if column.unit and column.missing:
        values = np.where(np.isin(values, [to_number(mark, cells.decimal) for mark in column.missing]), np.nan, values)
    return values + 0.0  # Which turns -0 into 0.


def _days(grid: Grid, column: Column, cells: Cells) -> np.ndarray:
    dates = read_dates(cells, grid.date_order, column.date_order)
    if dates.doubtful.any():
        raise InputError(
            f"{grid.locate(column.name, dates.doubtful[cells.codes])}, and no date there shows which number is the "
            "day. Say so with --date-order dmy, mdy or ymd."
        )
    return dates.days


def _amounts(grid: Grid, column: Column, cells: Cells) -> np.ndarray:
    amounts, units = cells.quantities
    amounts = np.where(units == column.unit, amounts, np.nan)
    shares = (cells.values > 0) & (cells.values < 1)
    # A workbook holds 12% as 0.12, so new rows from one have nothing but shares.
    if column.unit == "%" and shares.any() and ((amounts > 1).any() or np.nanmax(cells.values) <= 1):
        raise InputError(
            f"{grid.locate(column.name, shares[cells.codes])} in a column of percentages, so it may be a share or a "
            "percentage. Write it with %, or make it a gap with --missing COL=VALUE."
        )
    return np.where(cells.is_word, amounts, cells.values)


def _stray_word(grid: Grid, column: Column, stray: np.ndarray, remedy: str) -> InputError:
    where = grid.locate(column.name, stray)
    if stray[0] and stray.sum() == 1 < len(stray) and not any(map(is_number, grid.row(0))):
        return InputError(f"{where}. If this is a row of units or a second header, use --skip-lines {grid.lines[0]}.")
    among = f"numbers in {column.unit}" if column.unit else "numbers"
    return InputError(f"{where} among {'dates' if column.date_order else among}. {remedy}")
