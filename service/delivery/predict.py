"""The model in a study's folder."""

from functools import cached_property

import pandas as pd
from sklearn.pipeline import Pipeline

from swarmsift.delivery.model import load_model
from swarmsift.delivery.predictor import Predictor
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.tables.dataset import Dataset


class DeliveredModel(Predictor):
    """A finished study's model. `refitted` takes the place of the stored pipeline: see `workflow/opening.py`."""

    def __init__(self, folder: StudyFolder, trust: bool, refitted: Pipeline | None = None) -> None:
        self._folder, self.result = folder, folder.finished_result()
        pipeline = load_model(folder.model_folder, trust) if refitted is None else refitted
        super().__init__(pipeline, folder.read_schema(), self.result.inputs, self._was_flag)

    @cached_property
    def training(self) -> Dataset:
        return load_snapshot(self._folder)

    def _was_flag(self, name: str) -> bool:
        """Predicting must also work without the table."""
        return self._folder.table_file.exists() and is_flag(self.training.features[name])


def is_flag(column: pd.Series) -> bool:
    """In a column coded 1 and 2, nothing says which is True."""
    return set(column.dropna()) == {0, 1}
