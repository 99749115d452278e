"""What each column of a typed frame is for."""

import numpy as np

from swarmsift.errors import InputError
from swarmsift.tables.audit.identifiers import is_identifier
from swarmsift.tables.audit.missing_codes import blank_missing_codes
from swarmsift.tables.read.columns import FEW_VALUES, MANY_VALUES
from swarmsift.tables.read.options import ColumnOptions
from swarmsift.tables.read.table import Table
from swarmsift.tables.schema import FEATURES, Column, Kind


def assign_roles(table: Table, options: ColumnOptions) -> None:
    """Fill in each column's kind and counts."""
    for name, column in table.columns.items():
        column.kind = _role(table, column, options)
        if column.kind == "number":
            blank_missing_codes(table, name, options.not_missing[name])
        values = table.values[name]
        column.gaps, column.distinct = int(np.count_nonzero(values.ranks < 0)), len(values.distinct)
        column.categories = values.distinct.tolist() if column.kind == "category" else []
        if name in options.keep and column.kind not in FEATURES:
            raise InputError(f"--keep: column {name!r} is {column.kind}, so no model can use it.")


def _role(table: Table, column: Column, options: ColumnOptions) -> Kind:
    name, rows, values = column.name, table.rows, table.values[column.name]
    distinct, present = values.distinct, int(np.count_nonzero(values.ranks >= 0))
    if role := options.role_of(name):
        return role
    is_wanted = name in options.categorical or name in options.numeric or name in options.keep
    if not is_wanted and not column.unit and column.kind != "date":
        is_varied = len(distinct) >= min(rows, max(FEW_VALUES, rows / 5))
        if name == table.row_names and is_varied and not values.has_fractions:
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
