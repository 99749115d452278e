"""Checks a new study's input, and only then writes its folder."""

import os
import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from swarmsift.engines.ray_client import refuse_ray_client
from swarmsift.errors import InputError, listing
from swarmsift.settings import FORMAT_VERSION, FRAME, Settings, StudySettings
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.tracking_uri import resolve_uri
from swarmsift.storage.snapshot import save_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import BUDGETS, Journal
from swarmsift.tables.dataset import Dataset, load_dataset
from swarmsift.tables.read.frames import as_table
from swarmsift.tables.read.samples import SAMPLES
from swarmsift.tables.schema import Note
from swarmsift.trainables.problem import Problem
from swarmsift.workflow.checks import check_model_and_metric
from swarmsift.workflow.covariates import check_covariates
from swarmsift.workflow.long_tables import describe_spending, fewer_folds, race_budget
from swarmsift.workflow.lookup import find_metric
from swarmsift.workflow.many_classes import adapt_to_classes
from swarmsift.workflow.prices import read_prices, unpriced
from swarmsift.workflow.problem import build_problem
from swarmsift.workflow.splits import folds_for_groups, name_columns, split, with_zero_gaps


class StudyInputs(NamedTuple):
    """Input that has passed every check. The settings have every default spelt out."""

    settings: Settings
    dataset: Dataset
    problem: Problem


def gather_settings(data: Any, options: dict[str, Any], objects: PythonObjects) -> tuple[Settings, Any]:
    """The settings and, unless `data` names a file or a sample, the table. Python objects go into `objects`."""
    options = objects.labelled(options)
    if isinstance(data, str | os.PathLike):
        if StudyFolder(os.fspath(data)).exists():
            raise InputError(f"{os.fspath(data)} is a study, and not a table. To carry on with it, use `resume`.")
        return Settings.gather(os.fspath(data), options), None
    return Settings.gather(FRAME, options), as_table(data)


def read_table(settings: Settings, frame: Any = None) -> Dataset:
    if settings.target is None and settings.data not in SAMPLES:
        raise InputError("Name the column to predict with --target. `swarmsift inspect` lists the columns.")
    dataset = load_dataset(settings.data if frame is None else frame, settings)
    if dataset.features.empty:
        reasons = [f"{name} ({why})" for name, why in dataset.schema.left_out.items()]
        raise InputError(f"No column is left to predict from. Left out: {listing(reasons) or 'none'}.")
    return dataset


def check_inputs(settings: Settings, dataset: Dataset, objects: PythonObjects) -> StudyInputs:
    """Refuse what cannot work. `dataset` is left as it is, since the studies of a comparison share one."""
    refuse_ray_client(settings)
    notes = list(dataset.schema.notes)
    prices = None
    if settings.costs:
        prices = read_prices(settings.costs, [column.name for column in dataset.schema.columns])
        free = unpriced(prices, list(dataset.features.columns))
        if prices and free:
            notes.append(Note(f"Columns without a price, which count as free: {listing(free)}."))
    source = Path(settings.data).expanduser()
    settings = settings.changed(
        **name_columns(settings, dataset),
        costs=prices,
        data=source.absolute() if source.exists() else settings.data,
        tracking_uri=resolve_uri(settings.tracking_uri),
    )
    notes += check_covariates(settings, dataset)
    if dataset.sites is not None and settings.outer:
        settings = settings.changed(outer=len(set(dataset.sites)))
    if fewer := folds_for_groups(dataset, settings):
        settings = settings.changed(**fewer)
        options = f"--folds {settings.folds} --outer {settings.outer}"
        notes.append(Note(f"There are only {dataset.groups.max() + 1} groups of rows, so the study uses {options}."))
    for_length = fewer_folds(dataset, settings, find_metric(settings.metric, dataset.target, objects))
    scopes = split(dataset, settings.changed(**for_length))
    for_length |= race_budget(scopes, settings)
    settings = settings.changed(**for_length)
    notes += describe_spending(for_length, scopes, settings)
    for_classes, about_classes = adapt_to_classes(settings, dataset.target)
    adapted = (settings.adapted or {}) | fewer | for_length | for_classes
    settings = settings.changed(**for_classes, adapted=adapted or None)
    notes += about_classes
    if outliers := dataset.schema.rows - len(scopes[0].training_rows):
        notes.append(Note(f"{outliers:,} rows hold an outlier. They are not trained on, but count in the estimate."))
    dataset = replace(dataset, schema=dataset.schema.model_copy(update={"notes": notes}))
    dataset = with_zero_gaps(dataset, settings.zero_gaps)
    settings, problem = build_problem(
        settings, dataset.features, dataset.target, scopes, objects, groups=dataset.groups
    )
    check_model_and_metric(problem)
    return StudyInputs(settings, dataset, problem)


def write_study(folder: StudyFolder, inputs: StudyInputs, tags: dict[str, str] | None = None) -> None:
    save_snapshot(folder, inputs.dataset)
    Journal.create(folder.journal_file, first_facts(inputs.settings, inputs.problem, tags), inputs.problem.scopes)
    folder.write_settings(inputs.settings)


def first_facts(settings: Settings, problem: Problem, tags: dict[str, str] | None = None) -> dict[str, Any]:
    """What resuming and MLflow need to find in a new journal."""
    return {
        "id": uuid.uuid4().hex,
        "format": FORMAT_VERSION,
        "created": time.time(),
        "features": list(problem.space.features),
        BUDGETS: [settings.budget],
        "settings": fixed_settings(settings),
        "tags": tags or {},
    }


def fixed_settings(settings: Settings) -> dict[str, Any]:
    """The settings that decide the result, and so cannot change once a study has begun."""
    return settings.model_dump(include=set(StudySettings.model_fields) - {"budget"})
