"""The --reference, --by and --sites columns, as a study appraises its model by them."""

import pandas as pd

from swarmsift.errors import InputError
from swarmsift.settings import Settings
from swarmsift.study.appraisal import Covariates
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.schema import WHY_LEFT_OUT, Note


def build_covariates(settings: Settings, dataset: Dataset) -> Covariates:
    def columns(names: list[str]) -> pd.DataFrame:
        """A feature is taken as the model gets it, which is after --zero-gaps."""
        tables = {name: dataset.features if name in dataset.features else dataset.covariates for name in names}
        return pd.DataFrame({name: table[name] for name, table in tables.items()})

    return Covariates(
        reference=columns(settings.reference),
        by=columns(settings.by),
        sites=None if dataset.sites is None else pd.Series(dataset.sites, name=settings.sites, dtype=object),
        dates={column.name for column in dataset.schema.columns if column.date_order},
        groups=next(iter(dataset.schema.named("groups")), None),
    )


def check_covariates(settings: Settings, dataset: Dataset) -> list[Note]:
    """Refuse a reference model that cannot be fitted or tested."""
    if settings.reference and not settings.outer:
        raise InputError("--reference compares two models on unseen rows, and --outer 0 leaves none. Drop one of them.")
    kinds = {column.name: column.kind for column in dataset.schema.columns}
    for name, values in build_covariates(settings, dataset).reference.items():
        if kinds[name] in ("identifier", "text"):
            raise InputError(
                f"--reference: column {name!r} was left out ({WHY_LEFT_OUT[kinds[name]]}), so no model can use it. "
                "If it is a measurement or a category, name it in --numeric or --categorical."
            )
        if values.nunique() < 2:
            raise InputError(f"--reference: column {name!r} has fewer than two values, so no model can use it.")
    if settings.by and not settings.outer:
        return [Note("--outer 0 leaves no unseen rows, so --by gives nothing until `evaluate` is run on a new table.")]
    return []
