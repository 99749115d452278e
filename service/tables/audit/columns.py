"""One column: what kind it is, and its clean values."""

import numpy as np
import pandas as pd

from swarmsift.errors import InputError
from swarmsift.tables.audit.identifiers import MANY_NAMES, is_identifier
from swarmsift.tables.audit.roles import Roles
from swarmsift.tables.read.cells import UNTICKED, Cells
from swarmsift.tables.read.dates import looks_like_dates, read_dates
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.read.numbers import is_number, to_number
from swarmsift.tables.schema import Column, Kind

LARGEST_NUMBER = 1e100  # Its square is still a float, so a column's variance is too.
FEW_AMOUNTS = 10
SAMPLE = 50
SYMBOLS = {"%", "$", "€", "£", "¥", "₹"}  # People add these to some cells and not to others.


def describe_column(grid: Grid, name: str, cells: Cells, roles: Roles, labels: np.ndarray | None) -> Column:
    """All that `clean` needs to know. The counts and most categories are still to be filled in."""
    column = Column(name=name, kind="number", missing=roles.missing[name], words_are_gaps=name in roles.numeric)
    is_dates = name not in roles.categorical and looks_like_dates(cells)
    if not is_dates and name not in roles.categorical:
        column.unit = find_unit(cells, name in roles.numeric)
    column.kind = _kind(column, cells, roles, labels, is_dates, name in grid.categorical)
    if column.kind in ("number", "category") and name not in roles.numeric and cells.is_tick_box:
        column.kind, column.categories = "category", [UNTICKED]
    if column.kind != "number":
        column.unit = ""
    elif is_dates:
        column.date_order = read_dates(cells, grid.date_order).order
    return column


def _kind(
    column: Column, cells: Cells, roles: Roles, labels: np.ndarray | None, is_dates: bool, typed_category: bool
) -> Kind:
    name = column.name
    if name in (roles.target, roles.groups, roles.time):
        return "target" if name == roles.target else "groups" if name == roles.groups else "time"
    declared = name in roles.categorical or name in roles.numeric or name in roles.keep
    # A dropped identifier still says which rows belong together.
    if not declared and is_identifier(name, cells, None if column.unit else labels):
        return "identifier"
    if name in roles.drop:
        return "dropped"
    if name in roles.categorical or (typed_category and name not in roles.numeric):
        return "category"
    if is_dates:
        return "number" if declared else "date"
    if name in roles.numeric or column.unit or not cells.has_words:
        return "number"
    present, distinct = (~cells.gaps).sum(), (~cells.is_gap).sum()
    numbers = np.isfinite(cells.values).sum()
    # By rows or by values: a test may be "<0.01" in most rows and a measurement in the rest.
    if cells.words.sum() <= present / 2 or numbers > min(max(2, distinct / 2), max(FEW_AMOUNTS, distinct / 4)):
        return "number"
    mostly_distinct = distinct > MANY_NAMES and distinct > present / 2
    return "text" if mostly_distinct and not declared else "category"


def find_unit(cells: Cells, is_numeric: bool = False) -> str:
    """The unit, such as % or $, of a column of amounts. Nothing for any other column."""
    if not cells.has_words:
        return ""
    sample = cells.texts[cells.is_word][:SAMPLE]
    if sum(any(map(str.isdigit, text)) for text in sample) < (1 if len(sample) < SAMPLE else SAMPLE / 2):
        return ""
    amounts, units = cells.quantities()
    if not (is_amount := np.isfinite(amounts) & (units != "")).any():
        return ""
    rows = pd.Series(cells.counts[is_amount]).groupby(units[is_amount]).sum()
    present, bare = cells.counts[~cells.is_gap].sum(), cells.counts[np.isfinite(cells.values)].sum()
    if is_numeric:
        return rows.idxmax()
    # A few doses beside "placebo", or "1 day" beside "2 weeks", are categories.
    if is_amount.sum() <= FEW_AMOUNTS and rows.max() + bare < 0.9 * present:
        return ""
    # In codes such as 101M and 102F, some letters only happen to be units.
    if len(rows.idxmax()) == 1 and rows.idxmax().isalpha() and rows.sum() + bare < 0.9 * present:
        return ""
    # A unit on a few cells may be there because it is not the others'. Then it is reported as a stray word.
    return rows.idxmax() if rows.sum() >= present / 2 or (rows.idxmax() in SYMBOLS and bare) else ""


def clean(grid: Grid, column: Column, cells: Cells, remedy: str = "") -> np.ndarray:
    """A column's values: floats for a number, else text. A gap is NaN in both."""
    if column.kind != "number":
        return cells.categories(column.categories)
    values = cells.values
    if column.date_order:
        values = days_of(grid, column, cells)
    elif column.unit:
        values = _amounts(grid, column, cells)
    if (stray := np.isnan(values) & ~cells.is_gap).any() and not column.words_are_gaps:
        raise _stray_word(grid, column, stray[cells.codes], remedy)
    if (huge := np.abs(values) > LARGEST_NUMBER).any():
        where = grid.locate(column.name, huge[cells.codes])
        raise InputError(f"{where}, which is too large. Is it a mark for --missing?")
    if column.unit and column.missing:
        values = np.where(np.isin(values, [to_number(mark, cells.decimal) for mark in column.missing]), np.nan, values)
    return values[cells.codes] + 0.0  # Which turns -0 into 0.


def days_of(grid: Grid, column: Column, cells: Cells) -> np.ndarray:
    """For each distinct cell, its days since 1970, or NaN if it is no date."""
    dates = read_dates(cells, grid.date_order, column.date_order)
    if dates.doubtful.any():
        raise InputError(
            f"{grid.locate(column.name, dates.doubtful[cells.codes])}, and no date there shows which number is the "
            "day. Say so with --date-order dmy, mdy or ymd."
        )
    return dates.days


def _amounts(grid: Grid, column: Column, cells: Cells) -> np.ndarray:
    amounts, units = cells.quantities()
    amounts[units != column.unit] = np.nan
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
    among = "dates" if column.date_order else f"numbers in {column.unit}" if column.unit else "numbers"
    remedy = remedy or (
        "Correct it, or use --missing COL=VALUE to make it a gap, --numeric COL to make every word there a gap, "
        "or --categorical COL."
    )
    return InputError(f"{where} among {among}. {remedy}")
