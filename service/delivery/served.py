"""The saved model's loader, which `mlflow.pyfunc.load_model` and `mlflow models serve` run from the model's code/."""

import logging
from pathlib import Path
from typing import Any, Self

import mlflow.sklearn
import pandas as pd
from mlflow import MlflowException
from pydantic import BaseModel

from swarmsift.delivery.csv_bodies import read_csv_bodies_as_text
from swarmsift.delivery.model import as_fitted
from swarmsift.delivery.predictor import Predictor
from swarmsift.errors import InputError
from swarmsift.tables.new_rows import SKIPPING
from swarmsift.tables.schema import Column, Schema
from swarmsift.tables.settings import FileSettings

READING_FILE = "reading.json"
logger = logging.getLogger("swarmsift.model")


class Reading(BaseModel):
    """How the model reads new rows."""

    table: Schema
    inputs: list[str]
    flags: list[str]  # The numeric inputs that held just 0 and 1.

    @classmethod
    def of(cls, schema: Schema, inputs: list[str], flags: list[str]) -> Self:
        """The model is passed on, so it learns nothing of the other columns but the identifiers' names."""
        identifiers = schema.named("identifier", "groups")
        columns = [column for column in schema.columns if column.name in inputs]
        columns += [Column(name=name, kind="identifier") for name in identifiers]
        table = schema.model_copy(update={"columns": columns, "keep": [], "leaks": {}, "notes": []})
        return cls(table=table, inputs=inputs, flags=flags)

    @property
    def identifiers(self) -> list[str]:
        return self.table.named("identifier")

    def predictor(self, pipeline: Any) -> Predictor:
        return Predictor(pipeline, self.table, self.inputs, self.flags.__contains__)


class ServedModel:
    def __init__(self, pipeline: Any, reading: Reading) -> None:
        self._pipeline, self._predictor = pipeline, reading.predictor(as_fitted(pipeline))

    def get_raw_model(self) -> Any:
        return self._pipeline

    def predict(self, rows: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """MLflow has made a frame of the request, with only the signature's columns."""
        if len(rows) == 1 and any(isinstance(cell, list) for cell in rows.iloc[0]):
            rows = pd.DataFrame(rows.iloc[0].to_dict())  # MLflow takes a dict of lists of text for a single row.
        try:
            return self._predictor.predict(rows, FileSettings(), logger.warning)
        except InputError as error:  # The server passes on the message of no other kind of error.
            raise MlflowException.invalid_parameter_value(str(error).replace(SKIPPING, "")) from None


def _load_pyfunc(path: str) -> ServedModel:
    """MLflow calls this by name."""
    reading = Reading.model_validate_json(Path(path, READING_FILE).read_bytes())
    read_csv_bodies_as_text([*reading.inputs, *reading.identifiers])
    return ServedModel(mlflow.sklearn.load_model(path), reading)
