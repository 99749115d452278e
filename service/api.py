"""What the command line does, from Python."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from swarmsift.delivery import evaluation
from swarmsift.delivery import predict as prediction
from swarmsift.environment import undisturbed
from swarmsift.errors import InputError
from swarmsift.observer import Observer
from swarmsift.settings import FRAME, RunSettings, Settings
from swarmsift.settings.objects import KEYS, Objects, is_label
from swarmsift.stopping import StopSignals
from swarmsift.storage.comparison_folder import ComparisonFolder, open_folder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.comparison import Comparison
from swarmsift.study.result import Evaluation, Result
from swarmsift.tables.read.frames import as_table
from swarmsift.tables.settings import FileSettings
from swarmsift.workflow.comparing import new_comparison, run_comparison
from swarmsift.workflow.creation import check_study, read_table, write_study
from swarmsift.workflow.reopening import reopen, take_point
from swarmsift.workflow.running import drive

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    Table: TypeAlias = str | Path | pd.DataFrame | np.ndarray
    Rows: TypeAlias = Table | pd.Series | Mapping[str, Any]


@undisturbed()
def run(data: Table, *, observer: Observer | None = None, **options: Any) -> Result:
    """Run a new study on a file, a frame, a sample's name or a study TOML. The keywords are the TOML's keys.

        result = swarmsift.run("patients.csv", target="outcome", max_features=8)

    `model` may also be a scikit-learn estimator, `metric` a scorer, and `params` may hold SciPy distributions.
    Raises `InputError` before anything is written, `Stopped` on a signal, and else `StudyError`.
    """
    started, objects, observer = time.monotonic(), Objects(), observer or Observer()
    settings, frame = _gather(data, objects.labelled(options))
    if settings.out:
        StudyFolder(settings.out).check_free()
    blueprint = check_study(settings, read_table(settings, frame), objects)
    model = "custom" if is_label(settings.model) else blueprint.settings.model
    with StudyFolder.created(settings.out, settings.data, f"{settings.searcher}-{model}") as folder:
        write_study(folder, blueprint)
        return _carry_on(folder, blueprint.settings, objects, observer, started, blueprint.warning)


@undisturbed()
def compare(
    data: Table,
    *,
    searchers: str | Sequence[str] = ("sift", "pso", "ga", "goa"),
    seeds: int = 3,
    observer: Observer | None = None,
    **options: Any,
) -> Comparison:
    """Run a study for each searcher and each of `seeds` seeds, counted from `seed`. The rest is as for `run`."""
    objects, names = Objects(), [searchers] if isinstance(searchers, str) else list(searchers)
    settings, frame = _gather(data, objects.labelled(options))
    with new_comparison(settings, frame, objects, names, seeds, observer := observer or Observer()) as folder:
        # The URI is handed on because its password is not stored.
        return run_comparison(folder, None, {"tracking_uri": settings.tracking_uri}, objects, observer)


@undisturbed()
def resume(
    folder: str | Path, *, budget: int | None = None, observer: Observer | None = None, **options: Any
) -> Result | Comparison:
    """Carry on with a study or a comparison, or extend it. The options may change how it runs, not what.

    If `model`, `metric` or `params` held Python objects, give them again.
    """
    objects, options = _objects_again(options)
    RunSettings.of(options)
    opened, observer = open_folder(folder), observer or Observer()
    with opened.locked():
        if isinstance(opened, ComparisonFolder):
            return run_comparison(opened, budget, options, objects, observer)
        return _carry_on(opened, reopen(opened, budget, options, objects), objects, observer)


@undisturbed()
def pick(
    folder: str | Path,
    *,
    max_features: int | None = None,
    max_cost: float | None = None,
    observer: Observer | None = None,
    **given: Any,
) -> Result:
    """Take a point of the front as the study's model, without searching. With no limit, go back to its own choice."""
    objects, unknown = _objects_again(given)
    if unknown:
        raise InputError(f"Unknown setting {min(unknown)!r}. Give max_features or max_cost.")
    study = StudyFolder.existing(folder)
    if ComparisonFolder(study.path.parent).exists():
        raise InputError(f"{folder} is part of a comparison, which a pick would change. Copy it elsewhere first.")
    with study.locked(), StopSignals(study.path) as stop:
        settings = take_point(study, max_features, max_cost, objects).changed(engine="inline", time_limit=0)
        return drive(study, settings, objects, observer or Observer(), stop)


def predict(folder: str | Path, data: Rows, *, trust: bool = False, **options: Any) -> pd.DataFrame:
    """A row for each new row: any identifiers, `prediction`, and `probability_<class>`. Notes become warnings.

    A frame's index is kept. A Series or a dict is one row.
    """
    return prediction.predict(StudyFolder.existing(folder), _source(data), FileSettings.of(options), trust, _warn)


def evaluate(folder: str | Path, data: Rows, *, trust: bool = False, **options: Any) -> Evaluation:
    """Score a study's frozen model and threshold on a new labelled table. Notes become warnings."""
    return evaluation.evaluate(StudyFolder.existing(folder), _source(data), FileSettings.of(options), trust, _warn)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _source(data: Rows) -> Any:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else as_table(data)


def _gather(data: Table, options: dict[str, Any]) -> tuple[Settings, Any]:
    if isinstance(data := _source(data), str):
        return Settings.gather(data, options), None
    return Settings.gather(FRAME, options), data


def _objects_again(options: dict[str, Any]) -> tuple[Objects, dict[str, Any]]:
    (objects := Objects()).labelled(options)
    return objects, {key: value for key, value in options.items() if key not in KEYS or not objects}


def _carry_on(
    folder: StudyFolder,
    settings: Settings,
    objects: Objects,
    observer: Observer,
    started: float | None = None,
    warning: str | None = None,
) -> Result:
    with StopSignals(folder.path) as stop:
        observer.opened(folder.path, folder.read_schema())
        if warning:
            observer.note(warning)
        return drive(folder, settings, objects, observer, stop, started)
