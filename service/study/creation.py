"""Checks a new study's input, and only then writes its folder."""

import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from swarmsift.errors import InputError, listing
from swarmsift.settings import SearchSettings, Settings
from swarmsift.study.folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.study.snapshot import save_snapshot
from swarmsift.study.space import build_space, resolve
from swarmsift.tables.dataset import Dataset, load_dataset
from swarmsift.tables.samples import SAMPLES
from swarmsift.tables.settings import TableSettings
from swarmsift.tracking.store import resolve_uri
from swarmsift.trainables.folds import Folds, TooFewRowsError, make_scopes


class Blueprint(NamedTuple):
    """A study that has passed every check."""

    settings: Settings
    dataset: Dataset
    scopes: list[Folds]


def read_table(settings: Settings) -> Dataset:
    if settings.target is None and settings.data not in SAMPLES:
        raise InputError("Name the column to predict with --target. `swarmsift inspect` lists the columns.")
    dataset = load_dataset(settings.data, settings)
    if dataset.features.empty:
        reasons = [f"{name} ({why})" for name, why in dataset.schema.left_out.items()]
        raise InputError(f"No column is left to predict from. Left out: {listing(reasons) or 'none'}.")
    return dataset


def check_study(settings: Settings, dataset: Dataset) -> Blueprint:
    source = Path(settings.data).expanduser()
    settings = resolve(settings, build_space(settings, dataset)).changed(
        data=source.absolute() if source.exists() else settings.data,
        target=dataset.schema.named("target")[0],
        tracking_uri=resolve_uri(settings.tracking_uri),
    )
    return Blueprint(settings, dataset, _split(dataset, settings))


def write_study(folder: StudyFolder, blueprint: Blueprint, tags: dict[str, str] | None = None) -> None:
    settings, dataset, scopes = blueprint
    save_snapshot(folder, dataset)
    facts = {
        "id": uuid.uuid4().hex,
        "created": time.time(),
        "features": list(dataset.features.columns),
        "budgets": [settings.budget],
        "settings": fixed_settings(settings),
        "tags": tags or {},
    }
    Journal.create(folder.journal_file, facts, scopes)
    folder.write_settings(settings)


def fixed_settings(settings: Settings) -> dict[str, Any]:
    """The settings that decide the result, and so cannot change once a study has begun."""
    return settings.model_dump(include={*TableSettings.model_fields, *SearchSettings.model_fields} - {"budget"})


def _split(dataset: Dataset, settings: Settings) -> list[Folds]:
    def attempt(inner: int, outer: int) -> list[Folds] | None:
        try:
            return make_scopes(dataset.labels, dataset.groups, inner, outer, settings.seed)
        except TooFewRowsError:
            return None

    if scopes := attempt(settings.folds, settings.outer):
        return scopes
    fewer = [(min(count, settings.folds), min(count, settings.outer)) for count in (10, 5, 4, 3, 2)]
    advice = next(
        (f"Try --folds {inner} --outer {outer}." for inner, outer in [*fewer, (2, 0)] if attempt(inner, outer)),
        "More rows of the rarer class are needed.",
    )
    schema, n_groups = dataset.schema, dataset.groups.max() + 1
    grouped = f" in {n_groups} groups that must stay whole" if n_groups < schema.rows else ""
    classes = listing([f"{count} {name!r}" for name, count in schema.classes.items()])
    raise InputError(
        f"Too few rows for --folds {settings.folds} --outer {settings.outer}: each fold needs two classes, "
        f"and there are {schema.rows} rows{grouped} ({classes}). {advice}"
    )
