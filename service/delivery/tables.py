"""Predictions as tables for users."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from swarmsift.tables.schema import Schema
from swarmsift.text import inert_cell
from swarmsift.trainables.follow_up import FollowUp

if TYPE_CHECKING:  # A saved model holds a copy of all else that this file imports.
    from swarmsift.study.estimate import HeldOut
    from swarmsift.tables.dataset import Dataset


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
    truth, before = held_out.truth, {}
    actual = _named(schema, truth.labels)
    if isinstance(truth, FollowUp):
        before = {"duration": truth.durations, "event": truth.events.astype(int)}
        actual[truth.is_censored] = ""
    if truth.weights is not None:
        before["weight"] = truth.weights
    before |= {"fold": held_out.folds, "actual": actual}
    return prediction_table(schema, identifiers, held_out.answers, held_out.predicted, **before)


def as_csv(table: pd.DataFrame) -> str:
    """Safe to open in a spreadsheet."""
    texts = {name: column.astype(str).map(inert_cell) for name, column in table.select_dtypes(exclude="number").items()}
    return pd.DataFrame({**table, **texts}).rename(columns=inert_cell).to_csv(index=False, lineterminator="\n")


def holds_only_predictions(path: Path, schema: Schema) -> bool:
    """Whether a file has the columns that `predict` writes for this study, and no others."""
    answers, predicted = np.empty((0, 1 if schema.positive else len(schema.classes))), np.empty(0, int)

    def header(identifiers: list[str]) -> set[str]:
        table = prediction_table(schema, pd.DataFrame(columns=identifiers), answers, predicted)
        return set(map(inert_cell, table.columns))

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        found = next(csv.reader([file.readline(csv.field_size_limit())]), [])
    return header([]) <= set(found) <= header(schema.named("identifier", "groups")) and len(set(found)) == len(found)


def _named(schema: Schema, labels: np.ndarray) -> np.ndarray:
    return np.array(list(schema.classes), object)[labels] if schema.classes else labels
