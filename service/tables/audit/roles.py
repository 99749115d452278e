"""What each column of a typed frame is for."""

import numpy as np
import pandas as pd

from swarmsift.errors import InputError
from swarmsift.tables.audit.identifiers import is_identifier
from swarmsift.tables.audit.impossible import blank_impossible
from swarmsift.tables.read.columns import FEW_VALUES, MANY_VALUES
from swarmsift.tables.read.options import ColumnOptions
from swarmsift.tables.read.table import Table
from swarmsift.tables.schema import FEATURES, Column, Kind


def assign_roles(table: Table, options: ColumnOptions) -> dict[str, np.ndarray]:
    """Fill in each column's kind and counts. Returns its ranks: equal for equal values, and -1 for a gap."""
    ranks = {}
    for name, values in table.values.items():
        column = table.columns[name]
        ranks[name], distinct = _rank(values)
        column.kind = _role(table, column, distinct, int((ranks[name] >= 0).sum()), options)
        if column.kind == "number" and blank_impossible(table, name, options.not_missing[name]):
            ranks[name], distinct = _rank(table.values[name])
        column.gaps, column.distinct = int((ranks[name] < 0).sum()), len(distinct)
        column.categories = distinct.tolist() if column.kind == "category" else []
        if name in options.keep and column.kind not in FEATURES:
            raise InputError(f"--keep: column {name!r} is {column.kind}, so no model can use it.")
    return ranks


def _rank(values: np.ndarray | pd.Categorical) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(values, pd.Categorical):
        return values.codes.astype(np.int32), values.categories.to_numpy()
    is_gap = np.isnan(values)
    distinct, ranks = np.unique(np.where(is_gap, np.inf, values), return_inverse=True)  # NaN makes a sort far slower.
    return np.where(is_gap, -1, ranks).astype(np.int32), distinct[np.isfinite(distinct)]


def _role(table: Table, column: Column, distinct: np.ndarray, present: int, options: ColumnOptions) -> Kind:
    name, rows = column.name, table.rows
    if role := options.role_of(name):
        return role
    is_wanted = name in options.categorical or name in options.numeric or name in options.keep
    if not is_wanted and not column.unit and column.kind != "date":
        is_whole = distinct.dtype == object or not (distinct % 1).any()
        if name == table.row_names and is_whole and len(distinct) >= min(rows, max(FEW_VALUES, rows / 5)):
            return "identifier"
        # A dropped identifier still says which rows belong together.
        if is_identifier(name, distinct, rows, present, name == "1"):
            return "identifier"
    if name in options.drop:
        return "dropped"
    if column.kind == "date" and not is_wanted:
        return "date"
    if len(distinct) < 2 and name not in table.faults:
        return "constant" if len(distinct) else "empty"
    if column.kind != "category":
        return "number"
    mostly_distinct = len(distinct) > max(MANY_VALUES, present / 2)
    return "text" if mostly_distinct and not is_wanted and name not in table.declared_categories else "category"
