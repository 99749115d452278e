"""The cleaned table as a study keeps it, so that neither the file nor the reader can change under it."""

import json
from typing import Any

import numpy as np
import pandas as pd

from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import replacing, write_text
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.features import feature_frame
from swarmsift.tables.read.ranked import Ranked


def save_snapshot(folder: StudyFolder, dataset: Dataset) -> None:
    """One matrix of floats, in which a category is its place in the schema's list."""
    categories = {column.name: column.categories for column in dataset.schema.columns}
    values = np.empty(dataset.features.shape[::-1])
    for place, (name, column) in enumerate(dataset.features.items()):
        values[place] = pd.Index(categories[name], object).get_indexer(column) if categories[name] else column
    sites = None if dataset.sites is None else dataset.sites.astype(str)
    arrays = {"weights": dataset.weights, "durations": dataset.durations, "sites": sites}
    optional: dict[str, Any] = {name: array for name, array in arrays.items() if array is not None}
    with replacing(folder.table_file) as draft, draft.open("wb") as file:
        np.savez(
            file,
            names=np.array(list(dataset.features.columns)),
            values=values,
            labels=dataset.labels,
            groups=dataset.groups,
            times=np.empty(0) if dataset.times is None else dataset.times,
            identifiers=_as_bytes(dataset.identifiers),
            covariates=_as_bytes(dataset.covariates),
            **optional,
        )
    write_text(folder.schema_file, dataset.schema.model_dump_json(indent=1, exclude_defaults=True))


def load_snapshot(folder: StudyFolder) -> Dataset:
    schema = folder.read_schema()
    categories = {column.name: column.categories for column in schema.columns}
    with np.load(folder.table_file) as stored:
        columns = dict(zip(stored["names"].tolist(), stored["values"], strict=True))
        labels, groups = stored["labels"], stored["groups"]
        times = stored["times"] if stored["times"].size else None
        identifiers = pd.DataFrame(json.loads(stored["identifiers"].tobytes()))
        weights, durations, sites = (stored.get(name) for name in ("weights", "durations", "sites"))
        covariates = json.loads(stored["covariates"].tobytes()) if "covariates" in stored else {}
    for name in schema.named("category"):
        columns[name] = Ranked(columns[name].astype(np.int32), np.array(categories[name], object))
    return Dataset(
        schema,
        feature_frame(columns, len(labels)),
        labels,
        groups,
        times,
        identifiers,
        weights=weights,
        durations=durations,
        sites=None if sites is None else sites.astype(object),
        covariates=feature_frame({name: _as_column(values) for name, values in covariates.items()}, len(labels)),
    )


def _as_bytes(frame: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(json.dumps({name: column.tolist() for name, column in frame.items()}).encode(), np.uint8)


def _as_column(values: list[Any]) -> np.ndarray:
    return np.array(values, object if any(isinstance(value, str) for value in values) else float)
