"""The files of SPSS, Stata and SAS."""

import io
from typing import Any

import pandas as pd

from swarmsift.errors import InputError
from swarmsift.tables.read.limits import MAX_CELLS, MAX_ROWS, check_size

READERS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}


def read_statistics(data: bytes, source: str, program: str) -> tuple[pd.DataFrame, list[dict[Any, str]]]:
    """The codes, with NaN for each of the program's kinds of gap, and each column's value labels."""
    import pyreadstat

    read = getattr(pyreadstat, READERS[program])
    try:
        _, header = read(io.BytesIO(data), metadataonly=True)
        check_size(source, rows=header.number_rows or 0, columns=header.number_columns)
        # Not every header counts the rows. One row over the limit is enough for the table to be refused.
        most_rows = min(MAX_ROWS, MAX_CELLS // max(header.number_columns, 1)) + 1
        frame, header = read(io.BytesIO(data), row_limit=0 if header.number_rows else most_rows)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(f"Cannot read {source} as a file of {program}: {error}.") from None
    return frame, [header.variable_value_labels.get(name, {}) for name in frame.columns]
