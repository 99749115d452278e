"""Checks a new study's input, and only then writes its folder."""

import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from swarmsift.errors import InputError, listing
from swarmsift.settings import Settings, StudySettings
from swarmsift.settings.objects import Objects
from swarmsift.settings.tracking_uri import resolve_uri
from swarmsift.storage.snapshot import save_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.tables.dataset import Dataset, load_dataset
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.schema import Note
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Target
from swarmsift.workflow.prices import read_prices, unpriced
from swarmsift.workflow.problem import pose, rehearse
from swarmsift.workflow.splits import name_columns, split, trained_rows, with_zero_gaps

LONG_HOURS = 2


class Blueprint(NamedTuple):
    """A study that has passed every check."""

    settings: Settings
    dataset: Dataset
    scopes: list[Scope]
    warning: str | None


def read_table(settings: Settings, frame: Any = None) -> Dataset:
    if settings.target is None and settings.data not in SAMPLES:
        raise InputError("Name the column to predict with --target. `swarmsift inspect` lists the columns.")
    dataset = load_dataset(settings.data if frame is None else frame, settings)
    if dataset.features.empty:
        reasons = [f"{name} ({why})" for name, why in dataset.schema.left_out.items()]
        raise InputError(f"No column is left to predict from. Left out: {listing(reasons) or 'none'}.")
    return dataset


def check_study(settings: Settings, dataset: Dataset, objects: Objects) -> Blueprint:
    dataset = replace(dataset, schema=dataset.schema.model_copy(update={"notes": list(dataset.schema.notes)}))
    source, schema = Path(settings.data).expanduser(), dataset.schema
    prices = read_prices(settings.costs, [column.name for column in schema.columns]) if settings.costs else None
    if prices and (free := unpriced(prices, list(dataset.features.columns))):
        schema.notes.append(Note(f"Columns without a price, which count as free: {listing(free)}."))
    settings = settings.changed(
        **name_columns(settings, dataset),
        costs=prices,
        data=source.absolute() if source.exists() else settings.data,
        tracking_uri=resolve_uri(settings.tracking_uri),
    )
    scopes = split(dataset, settings)
    if outliers := schema.rows - len(trained_rows(scopes[0])):
        schema.notes.append(
            Note(f"{outliers:,} rows hold an outlier. They are not trained on, but count in the estimate.")
        )
    dataset = with_zero_gaps(dataset, settings.zero_gaps)
    settings, problem = pose(settings, dataset.features, Target.of(schema.task, dataset.labels), scopes, objects)
    rehearse(problem)
    return Blueprint(settings, dataset, scopes, _long_search(problem, settings))


def write_study(folder: StudyFolder, blueprint: Blueprint, tags: dict[str, str] | None = None) -> None:
    settings, dataset, scopes, _ = blueprint
    save_snapshot(folder, dataset)
    Journal.create(folder.journal_file, first_facts(settings, list(dataset.features.columns), tags), scopes)
    folder.write_settings(settings)


def first_facts(settings: Settings, features: list[str], tags: dict[str, str] | None = None) -> dict[str, Any]:
    return {
        "id": uuid.uuid4().hex,
        "created": time.time(),
        "features": features,
        "budgets": [settings.budget],
        "settings": fixed_settings(settings),
        "tags": tags or {},
    }


def fixed_settings(settings: Settings) -> dict[str, Any]:
    """The settings that decide the result, and so cannot change once a study has begun."""
    return settings.model_dump(include=set(StudySettings.model_fields) - {"budget"})


def _long_search(problem: Problem, settings: Settings) -> str | None:
    _, folds, rows = problem.scopes[0].inner.shape
    fits = settings.budget * folds * (1 + settings.outer)
    hours = fits * problem.model.fit_seconds(int(0.7 * rows), problem.space.max_size // 2 + 1) / 3600
    if hours < LONG_HOURS or settings.time_limit:
        return None
    linear = problem.target.reference_model
    return (
        f"This search will take hours: roughly {float(f'{hours:.1g}'):,.0f} on one core, since {settings.model} is "
        f"slow on a table of this size. --model hist-gradient-boosting and --model {linear} scale well. "
        "See also --time-limit, --budget and --outer."
    )
