"""Typed tables: frames, arrays and Parquet. Their numbers stay numbers, and all else becomes text."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmsift.errors import InputError
from swarmsift.tables.read.cells import RawColumn
from swarmsift.tables.read.limits import check_size
from swarmsift.tables.read.texts import BLANKS
from swarmsift.tables.schema import DeclaredType

BATCH_ROWS = 10_000
EXACT_INTEGERS = 2**53
# Else a column with a gap would become floats, which merge long identifiers, or Python's objects, which are slow.
_WHOLE_NUMBERS = {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in ("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64")
}


def read_parquet(data: bytes, source: str) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        stated = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        check_size(source, stated, file.metadata.num_rows, file.metadata.num_columns)
        batches, size = [], 0
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            batches.append(batch)
            size += batch.get_total_buffer_size()
            check_size(source, size)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        return table.to_pandas(types_mapper=_WHOLE_NUMBERS.get, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {source} as Parquet: {error}") from None


def to_frame(table: object, source: str) -> pd.DataFrame:
    """A named index becomes columns, since it usually holds an identifier or a date."""
    data = as_table(table)
    if isinstance(data, np.ndarray):
        if data.ndim != 2 and not data.dtype.names:
            raise InputError(f"An array must have two dimensions, rows and columns, and this has {data.ndim}.")
        check_size(source, rows=len(data), columns=len(data.dtype.names or range(data.shape[1])))
        return pd.DataFrame(data, copy=False, columns=data.dtype.names or [""] * data.shape[1])
    check_size(source, rows=len(data), columns=data.shape[1])
    if isinstance(data.columns, pd.MultiIndex):
        data = data.set_axis([" ".join(map(str, name)) for name in data.columns], axis=1)
    levels = index_columns(data)
    return data.reset_index(levels) if levels else data


def index_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name in frame.index.names if name is not None and name not in frame.columns]


def as_table(data: object) -> pd.DataFrame | np.ndarray:
    """A Series, or a mapping of single values, is one row. No error repeats the data, which may be a patient's."""
    if isinstance(data, pd.DataFrame | np.ndarray):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame().T.infer_objects()
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):  # A table of Polars or Arrow.
        return pa.table(data).to_pandas(integer_object_nulls=True, use_threads=False)
    if isinstance(data, Mapping) and not any(map(pd.api.types.is_list_like, data.values())):
        return pd.DataFrame([dict(data)])
    given = "a dict of several rows" if isinstance(data, Mapping) else f"of type {type(data).__name__}"
    raise InputError(
        f"The data is {given}. Give a path, a DataFrame of pandas or Polars, an Arrow table, an array, or one row as a "
        "Series or dict. pandas.DataFrame(data) converts most tables."
    )


def declared_type(column: pd.Series) -> DeclaredType | None:
    """None for a mixture of Python objects, which is read as its CSV would be."""
    if isinstance(column.dtype, pd.CategoricalDtype) or str(column.dtype).startswith("dictionary"):
        return "category"
    if column.dtype.kind in "fm" or (column.dtype.kind in "iu" and not (column.abs() >= EXACT_INTEGERS).any()):
        return "number"
    return "text" if pd.api.types.infer_dtype(column) == "string" else None


def raw_column(column: pd.Series) -> RawColumn:
    """Floats for numbers and durations, and text for all else."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    kind = column.dtype.kind
    if kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    if kind == "f" and getattr(column.dtype, "itemsize", 8) == 4:
        # The digits of a float32 0.1 are meant, not 0.10000000149.
        digits = pa.array(column.to_numpy(np.float32, na_value=np.nan)).cast(pa.string())
        return digits.cast(pa.float64()).to_numpy()
    if declared_type(column) == "number":
        return column.to_numpy(float, na_value=np.nan)
    if isinstance(column.dtype, np.dtype) and kind == "M" and column.dt.floor("s").equals(column):
        return _texts(pd.Series(pa.array(column).cast(pa.timestamp("s")).cast(pa.string()), dtype="str"))
    if isinstance(column.dtype, pd.CategoricalDtype) or kind in "bM":  # Each value is spelt once.
        column = column.astype("category")
        texts = _texts(pd.Series([*column.cat.categories.astype(object), ""], dtype=object))
        return texts.take(column.cat.codes.to_numpy(int) % len(texts))  # A gap's code is -1.
    return _texts(column)


def _texts(column: pd.Series) -> pa.ChunkedArray:
    if column.dtype == object and pd.api.types.infer_dtype(column) == "bytes":
        try:
            column = column.str.decode("utf-8")
        except UnicodeDecodeError:  # Such as binary identifiers.
            column = column.map(bytes.hex, na_action="ignore")
    texts = column if isinstance(column.dtype, pd.StringDtype) else column.astype(object).astype("str")
    return pc.utf8_trim(pa.chunked_array(pa.array(texts)).cast(pa.string()).fill_null(""), BLANKS)
