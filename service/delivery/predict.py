"""A study's delivered model, applied to new rows that are cleaned as the study's table was."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from swarmsift.delivery.model import class_values, load_model
from swarmsift.delivery.tables import prediction_table
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.new_rows import NewRows, read_new_rows
from swarmsift.tables.read.frames import index_columns
from swarmsift.tables.read.sources import Data
from swarmsift.tables.settings import FileSettings


class DeliveredModel:
    """A finished study's model, with what is needed to read new rows for it."""

    def __init__(self, folder: StudyFolder, trust: bool) -> None:
        self.result, self.schema = folder.finished_result(), folder.read_schema()
        self._folder, self._model = folder, load_model(folder.model_folder, trust)

    @cached_property
    def training(self) -> Dataset:
        return load_snapshot(self._folder)

    def read(self, data: Data, settings: FileSettings, labelled: bool) -> NewRows:
        return read_new_rows(data, settings, self.schema, self.result.inputs, labelled, self._is_flag)

    def _is_flag(self, name: str) -> bool:
        """In a column coded 1 and 2, nothing says which is True. Predicting must also work without the table."""
        return self._folder.table_file.exists() and set(self.training.features[name].dropna()) == {0, 1}

    def apply(self, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities (one column for two classes) and class numbers; or values, as a column and flat."""
        predicted = self._model.predict(features)
        if not self.schema.classes:
            return predicted[:, None], predicted
        values = class_values(list(self.schema.classes))
        probabilities = self._model.predict_proba(features)[:, self._model.classes_.searchsorted(values)]
        answers = probabilities[:, 1:] if len(values) == 2 else probabilities
        return answers, pd.Index(values).get_indexer(predicted)


def predict(
    folder: StudyFolder, data: Data, settings: FileSettings, trust: bool, note: Callable[[str], None]
) -> pd.DataFrame:
    """A row for each row, in the same order. A frame's index is kept."""
    model = DeliveredModel(folder, trust)
    rows = model.read(data, settings, labelled=False)
    for remark in rows.notes:
        note(remark.text)
    answers, predicted = model.apply(rows.features)
    if not isinstance(data, pd.DataFrame):
        return prediction_table(model.schema, rows.identifiers, answers, predicted)
    # An identifier that is both index and column would make `reset_index`, `merge` and `groupby` fail.
    identifiers = rows.identifiers.drop(columns=index_columns(data), errors="ignore")
    table = prediction_table(model.schema, identifiers, answers, predicted)
    return table.set_axis(data.index[rows.lines - 1])
