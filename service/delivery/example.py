"""The saved model's input example: a typical row that is none of the table's."""

from typing import Any

import numpy as np
import pandas as pd

from swarmsift.tables.schema import Column, Schema

DIGITS = 3
MADE_UP_CATEGORY = "example"


def example_row(features: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Of rounded means and commonest categories, as a user would write them. `features` are the model's inputs."""
    columns = {column.name: column for column in schema.columns if column.name in features}
    row = {name: _typical(features[name], column) for name, column in columns.items()}
    numbers = [name for name, column in columns.items() if column.kind == "number"]
    changed = max(numbers or columns, key=lambda name: columns[name].distinct)
    while (features == pd.Series(row)[features.columns]).all(axis=1).any():
        if numbers:
            row[changed] += 1 if columns[changed].date_order else _step(features[changed])
        else:
            row[changed] = f"{MADE_UP_CATEGORY} {row[changed]}"
    return pd.DataFrame([{name: _written(row[name], column) for name, column in columns.items()}])


def _typical(values: pd.Series, column: Column) -> Any:
    if column.kind == "category":
        return values.mode()[0]
    known = values.dropna()
    if known.empty:
        return 0.0
    if column.date_order or (known % 1 == 0).all():
        return float(round(known.mean()))
    return float(f"{known.mean():.{DIGITS}g}")


def _step(values: pd.Series) -> float:
    """Half of the least distance between two values, so that one step leads to a value that no row has."""
    distances = values.drop_duplicates().sort_values().diff().dropna()
    return max(distances.min() / 2, values.abs().max() * 1e-9) if len(distances) else 1.0


def _written(value: Any, column: Column) -> Any:
    if column.date_order:
        return pd.Timestamp(value, unit="D").date().isoformat()
    return f"{np.format_float_positional(value, trim='-')}%" if column.unit == "%" else value
