"""Predictions for new rows, cleaned as the study's table was."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from swarmsift.delivery.model import class_values, load_model
from swarmsift.errors import InputError, listing
from swarmsift.study.folder import StudyFolder
from swarmsift.tables.dataset import clean
from swarmsift.tables.grid import Grid, read_grid
from swarmsift.tables.schema import Schema
from swarmsift.tables.settings import FileSettings


def predict(folder: StudyFolder, data: str, settings: FileSettings, note: Callable[[str], None]) -> pd.DataFrame:
    """A row for each row: any identifiers, `prediction`, and `probability_<class>`."""
    result, schema = folder.read_result(), folder.read_schema()
    if result is None:
        raise InputError(f"The study in {folder.path} has no model yet. Finish it with `swarmsift resume`.")
    grid = read_grid(data, settings, expected=[column.name for column in schema.columns], usual_decimal=schema.decimal)
    if not grid.has_header and not settings.names:
        grid = _name_as_in_study(grid, schema)
    if absent := [name for name in result.features if name not in grid]:
        raise InputError(f"{data} lacks columns that the model needs: {listing(absent, 20)}.")
    if empty := listing([str(line) for line in grid.empty_lines]):
        # In a file of only the model's columns this can be a case without results, and the rows must stay aligned.
        if len(grid.names) == len(result.features):
            grid = grid.with_empty_rows()
            note(f"Line {empty}: every value is missing, so the prediction is for a typical row.")
        else:
            note(f"Skipped empty rows, on line {empty}.")
    for message in grid.notes:
        note(message)

    features = _read_features(grid, schema, result.features, note)
    model = load_model(folder.model_folder)
    probabilities = model.predict_proba(features)
    output = {"prediction": model.predict(features)}
    for name, value in zip(schema.classes, class_values(list(schema.classes)), strict=True):
        output[f"probability_{name}"] = probabilities[:, model.classes_.searchsorted(value)]
    identifiers = [name for name in schema.named("identifier", "groups") if name in grid and name not in output]
    return pd.DataFrame({name: grid.text(name) for name in identifiers} | output)


def _name_as_in_study(grid: Grid, schema: Schema) -> Grid:
    everything = [column.name for column in schema.columns]
    unlabelled = [column.name for column in schema.columns if column.kind != "target"]
    for names in (everything, unlabelled):
        if len(names) == len(grid.names):
            return grid.renamed(names)
    raise InputError(
        f"{grid.source} seems to have no header, and has {len(grid.names)} columns where the study's table had "
        f"{len(everything)}. Name them with --names, or add --header."
    )


def _read_features(grid: Grid, schema: Schema, names: list[str], note: Callable[[str], None]) -> pd.DataFrame:
    columns = {column.name: column for column in schema.columns}
    features = {}
    for name in names:
        column, cells = columns[name], grid.column(name, columns[name].missing, columns[name].categories)
        if column.kind == "number" and cells.words.any() and not column.words_are_gaps:
            raise InputError(f"{grid.locate(name, cells.words)}, where the model needs a number or a gap.")
        values = clean(grid, column, cells)
        features[name] = series = pd.Series(values, dtype=values.dtype)
        if series.isna().all():
            note(f"Column {name!r} is empty, so the study's typical value stands in for it.")
        elif column.kind == "category" and np.any(unseen := series.notna() & ~series.isin(column.categories)):
            found = listing([repr(value) for value in series[unseen].unique()])
            note(f"Column {name!r} has categories that the model has not seen, and ignores: {found}.")
    return pd.DataFrame(features)
