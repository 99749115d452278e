"""A study's frozen model, applied to new rows that are cleaned as the study's table was."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from swarmsift.delivery.model import class_values, load_model
from swarmsift.delivery.tables import prediction_table
from swarmsift.study.folder import StudyFolder
from swarmsift.tables.grid import Data
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.settings import FileSettings


class Frozen:
    def __init__(self, folder: StudyFolder, trust: bool) -> None:
        self.result, self.schema = folder.finished_result(), folder.read_schema()
        self._model = load_model(folder.model_folder, trust)

    def apply(self, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities (one column for two classes) and class numbers; or values, as a column and flat."""
        predicted = self._model.predict(features)
        if not self.schema.classes:
            return predicted[:, None], predicted
        values = class_values(list(self.schema.classes))
        probabilities = self._model.predict_proba(features)[:, self._model.classes_.searchsorted(values)]
        return probabilities[:, 1:] if len(values) == 2 else probabilities, pd.Index(values).get_indexer(predicted)


def predict(
    folder: StudyFolder, data: Data, settings: FileSettings, trust: bool, note: Callable[[str], None]
) -> pd.DataFrame:
    """A row for each row, in the same order."""
    frozen = Frozen(folder, trust)
    rows = read_new_rows(data, settings, frozen.schema, frozen.result.inputs, labelled=False)
    for message in rows.notes:
        note(message)
    return prediction_table(frozen.schema, rows.identifiers, *frozen.apply(rows.features))
