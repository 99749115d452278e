"""Predictions as tables for users."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from swarmsift.tables.dataset import Dataset
from swarmsift.tables.schema import Schema
from swarmsift.text import inert_cell

if TYPE_CHECKING:
    from swarmsift.study.findings import HeldOut


def prediction_table(
    schema: Schema, identifiers: pd.DataFrame, answers: np.ndarray, predicted: np.ndarray, **before: Any
) -> pd.DataFrame:
    """Any identifiers, `prediction`, and `probability_<class>`."""
    columns = before | {"prediction": _named(schema, predicted)}
    probabilities = np.hstack([1 - answers, answers]) if schema.positive else answers
    columns |= {f"probability_{name}": probabilities[:, number] for number, name in enumerate(schema.classes)}
    kept = {f"{name} (input)" if name in columns else name: column.to_numpy() for name, column in identifiers.items()}
    return pd.DataFrame(kept | columns)


def out_of_fold_table(dataset: Dataset, held_out: HeldOut) -> pd.DataFrame:
    schema, identifiers = dataset.schema, dataset.identifiers.iloc[held_out.rows]
    actual = _named(schema, held_out.labels)
    return prediction_table(
        schema, identifiers, held_out.answers, held_out.predicted, fold=held_out.folds, actual=actual
    )


def as_csv(table: pd.DataFrame) -> str:
    """Safe to open in a spreadsheet."""
    texts = {name: column.astype(str).map(inert_cell) for name, column in table.select_dtypes(exclude="number").items()}
    return pd.DataFrame({**table, **texts}).rename(columns=inert_cell).to_csv(index=False, lineterminator="\n")


def _named(schema: Schema, labels: np.ndarray) -> np.ndarray:
    return np.array(list(schema.classes), object)[labels] if schema.classes else labels
