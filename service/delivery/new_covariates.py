"""The --by, --reference and --sites columns of a new table."""

import numpy as np
import pandas as pd

from swarmsift.errors import InputError, listing
from swarmsift.study.appraisal import Covariates
from swarmsift.tables.dataset import feature_frame
from swarmsift.tables.new_rows import NewRows, read_feature
from swarmsift.tables.read.options import find_options
from swarmsift.tables.read.table import type_columns
from swarmsift.tables.schema import FEATURES, Note, Schema
from swarmsift.tables.settings import TableSettings


def read_covariates(new: NewRows, by: list[str], studied: Covariates, schema: Schema) -> Covariates:
    """Without `by`, those of the study's subgroups that the table has. A column is read as it was in the study."""
    grid = new.grid
    known = {grid.find(column.name, ""): column for column in schema.columns if column.name in grid}
    examples = dict(studied.by.items()) | dict(studied.reference.items())
    if studied.sites is not None:
        examples[studied.sites.name] = studied.sites
    dates = set(studied.dates)

    def read(name: str) -> np.ndarray:
        if name in new.features:
            return new.features[name].to_numpy()
        column = known.get(grid.find(name, "--by"))
        if column and column.kind in FEATURES:
            return read_feature(grid, column, [])
        if column and name in examples:
            is_text = examples[name].dtype == object
            as_studied = {"kind": "category", "categories": list(examples[name].dropna().unique())}
            return read_feature(grid, column.model_copy(update=as_studied if is_text else {"kind": "number"}), [])
        spelt = grid.find(name, "--by")
        options = find_options(grid, TableSettings())
        options.missing[spelt] = column.missing if column else []
        table = type_columns(grid, options, [spelt])
        if spelt in table.faults:
            raise table.faults[spelt]
        if table.columns[spelt].date_order:
            dates.add(name)
        return np.asarray(table.values[spelt])

    def frame(names: list[str]) -> pd.DataFrame:
        return feature_frame({name: read(name) for name in names}, len(new.features))

    asked = [known[name].name if name in known else name for name in grid.find_all(by, "--by")]
    if outcomes := set(asked) & set(schema.named("target", "duration")):
        raise InputError(f"--by cannot take {min(outcomes)!r}, which is part of the outcome.")
    subgroups = frame(asked or [name for name in studied.by if name in grid])
    reference = list(studied.reference)
    if absent := [repr(name) for name in reference if name not in grid]:
        new.notes.append(Note(f"The reference model is left out, since the table lacks {listing(absent)}."))
        reference = []
    sites = None
    if studied.sites is not None and str(studied.sites.name) in grid:
        sites = frame([str(studied.sites.name)]).iloc[:, 0]
    has_sites = sites is not None and sites.nunique() > 1
    return Covariates(frame(reference), subgroups, sites if has_sites else None, dates, studied.groups)
