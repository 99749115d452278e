"""From raw rows to predictions. `swarmsift predict` and the saved model's own loader both run this code."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import FixedThresholdClassifier

from swarmsift.delivery.model import class_values, on_arrays
from swarmsift.delivery.tables import prediction_table
from swarmsift.tables.new_rows import NewRows, read_new_rows
from swarmsift.tables.read.frames import index_columns
from swarmsift.tables.read.sources import Data
from swarmsift.tables.schema import Schema
from swarmsift.tables.settings import FileSettings

BATCH_ROWS = 50_000  # Once prepared, a row may have thousands of columns.


class Predictor:
    """A fitted pipeline, with what is needed to read new rows for it.

    `is_flag` says whether a numeric column held just 0 and 1 in the study.
    """

    def __init__(self, pipeline: Any, schema: Schema, inputs: list[str], is_flag: Callable[[str], bool]) -> None:
        self.pipeline, self.schema, self.inputs, self._is_flag = pipeline, schema, inputs, is_flag

    def read(self, data: Data, settings: FileSettings, labelled: bool) -> NewRows:
        return read_new_rows(data, settings, self.schema, self.inputs, labelled, self._is_flag)

    @on_arrays
    def apply(self, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities (one column for two classes) and class numbers; or values, as a column and flat."""
        values = class_values(list(self.schema.classes))
        batches = (features[start : start + BATCH_ROWS] for start in range(0, len(features), BATCH_ROWS))
        if not len(values):
            predicted = np.concatenate([self.pipeline.predict(batch) for batch in batches])
            return predicted[:, None], predicted
        probabilities = np.concatenate([self.pipeline.predict_proba(batch) for batch in batches])
        places, head = self.pipeline.classes_.searchsorted(values), self.pipeline["model"]
        # The pipeline's own `predict` would run the whole model again to apply one of these two rules.
        if isinstance(head, FixedThresholdClassifier):
            predicted = (probabilities[:, places[1]] >= head.threshold).astype(int)
        else:
            predicted = places.argsort()[probabilities.argmax(axis=1)]
        return probabilities[:, places[1:] if len(values) == 2 else places], predicted

    def predict(self, data: Data, settings: FileSettings, note: Callable[[str], None]) -> pd.DataFrame:
        """A row for each row, in the same order. A frame's index is kept."""
        rows = self.read(data, settings, labelled=False)
        for remark in rows.notes:
            note(remark.text)
        answers, predicted = self.apply(rows.features)
        if not isinstance(data, pd.DataFrame):
            return prediction_table(self.schema, rows.identifiers, answers, predicted)
        # An identifier that is both index and column would make `reset_index`, `merge` and `groupby` fail.
        identifiers = rows.identifiers.drop(columns=index_columns(data), errors="ignore")
        table = prediction_table(self.schema, identifiers, answers, predicted)
        return table.set_axis(data.index[rows.lines - 1])
