"""Predictions for new rows, cleaned as the study's table was."""

from collections.abc import Callable

import pandas as pd

from swarmsift.delivery.model import class_values, load_model
from swarmsift.errors import InputError
from swarmsift.study.folder import StudyFolder
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.settings import FileSettings


def predict(folder: StudyFolder, data: str, settings: FileSettings, note: Callable[[str], None]) -> pd.DataFrame:
    """A row for each row: any identifiers, `prediction`, and `probability_<class>`."""
    result, schema = folder.read_result(), folder.read_schema()
    if result is None:
        raise InputError(f"The study in {folder.path} has no model yet. Finish it with `swarmsift resume`.")
    rows = read_new_rows(data, settings, schema, result.features, labelled=False)
    for message in rows.notes:
        note(message)

    features = rows.features
    model = load_model(folder.model_folder)
    probabilities = model.predict_proba(features)
    output = {"prediction": model.predict(features)}
    for name, value in zip(schema.classes, class_values(list(schema.classes)), strict=True):
        output[f"probability_{name}"] = probabilities[:, model.classes_.searchsorted(value)]
    return pd.DataFrame({name: column for name, column in rows.identifiers.items() if name not in output} | output)
