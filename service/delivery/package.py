"""The study's model folder: an MLflow model that takes raw rows, and needs neither swarmsift nor Ray."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from swarmsift.delivery.example import example_row
from swarmsift.delivery.model import save_model
from swarmsift.delivery.predict import is_flag
from swarmsift.delivery.recorded import record_answer
from swarmsift.delivery.respelling import with_respelling
from swarmsift.delivery.shipping import shipment
from swarmsift.environment import MLFLOW_OFFLINE, environment
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.settings import FileSettings

LOADER = "swarmsift.delivery.served"
CODE_FOLDER = "code"


def save_package(pipeline: Pipeline, path: Path, dataset: Dataset, inputs: list[str], stock: bool) -> None:
    """Its `sklearn` flavor is the pipeline alone. Its `python_function` flavor runs a copy of `predict`'s code."""
    with environment(**MLFLOW_OFFLINE):
        from mlflow.models import Model

        from swarmsift.delivery.served import READING_FILE, Reading

        features = dataset.features[inputs]
        two_valued = {column.name for column in dataset.schema.columns if column.distinct == 2}
        flags = [name for name in inputs if name in two_valued and is_flag(features[name])]
        reading = Reading.of(dataset.schema, inputs, flags)
        example = example_row(features, dataset.schema)
        answer = reading.predictor(pipeline).predict(example, FileSettings(), note=lambda text: None)
        code = shipment(LOADER)
        description = Model()  # Saving fills it in. `Model.load` would take a % in the path for an escape.
        save_model(
            with_respelling(pipeline, reading.table, inputs),
            path,
            stock,
            code.libraries,
            mlflow_model=description,
            signature=_signature(inputs, reading.identifiers, answer),
            # MLflow compares the names with a range, which pandas 3.0 refuses for its own type of text.
            input_example=example.set_axis(example.columns.astype(object), axis=1),
        )
        code.write(path / CODE_FOLDER)
        (path / READING_FILE).write_text(reading.model_dump_json(indent=1, exclude_defaults=True), encoding="utf-8")
        record_answer(path, example, answer)
        loader = {"loader_module": code.name_of(LOADER), "code": CODE_FOLDER}
        description.flavors["python_function"] |= loader
        description.save(path / "MLmodel")


def _signature(inputs: list[str], identifiers: list[str], answer: pd.DataFrame) -> Any:
    """An input is of any type: for a double MLflow refuses whole numbers, and for a string, True and 3."""
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    taken = [ColSpec(AnyType(), name, required=name in inputs) for name in [*inputs, *identifiers]]
    given = [ColSpec("string", f"{name} (input)" if name in answer else name, required=False) for name in identifiers]
    given += [ColSpec("double" if column.dtype.kind == "f" else "string", name) for name, column in answer.items()]
    return ModelSignature(Schema(list(taken)), Schema(list(given)))
