"""What the command line does, from Python."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from swarmsift.environment import undisturbed
from swarmsift.errors import InputError
from swarmsift.explanation.record import Explanation
from swarmsift.observer import FaultWarner, Observer
from swarmsift.settings import RunSettings
from swarmsift.settings.objects import KEYS, PythonObjects
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder, open_folder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Evaluation
from swarmsift.tables.read.frames import as_table
from swarmsift.tables.settings import EvaluationSettings, FileSettings
from swarmsift.workflow.autolog import without_autologging
from swarmsift.workflow.comparing import resume_comparison, run_comparison
from swarmsift.workflow.context import Context
from swarmsift.workflow.evaluating import evaluate_study
from swarmsift.workflow.explaining import explain_study
from swarmsift.workflow.opening import open_model
from swarmsift.workflow.running import pick_point, resume_study, run_study
from swarmsift.workflow.saved import SavedResult

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    Table: TypeAlias = str | Path | pd.DataFrame | np.ndarray
    Rows: TypeAlias = Table | pd.Series | Mapping[str, Any]


@undisturbed()
@without_autologging()
def run(data: Table, *, observer: Observer | None = None, **options: Any) -> SavedResult:
    """Run a new study on a file, a frame, a sample's name or a study TOML. The keywords are the TOML's keys.

        result = swarmsift.run("patients.csv", target="outcome", max_features=8)

    `model` may also be a scikit-learn estimator, `metric` a scorer, and `params` may hold SciPy distributions.
    Raises `InputError` before anything is written, `Stopped` on a signal, and else `StudyError`.
    """
    return run_study(data, options, Context(observer or FaultWarner()))


@undisturbed()
@without_autologging()
def compare(
    data: Table,
    *,
    searchers: str | Sequence[str] | None = None,
    models: str | Sequence[str] | None = None,
    seeds: int = 3,
    observer: Observer | None = None,
    **options: Any,
) -> Comparison:
    """Run a study for each searcher, each model and each of `seeds` seeds, counted from `seed`.

    Without `searchers` they are sift, pso, ga and goa or, with `models`, only the study's own searcher.
    The rest is as for `run`.
    """
    return run_comparison(
        data, _as_list(searchers), _as_list(models), seeds, options, Context(observer or FaultWarner())
    )


@undisturbed()
@without_autologging()
def resume(
    folder: str | Path, *, budget: int | None = None, observer: Observer | None = None, **options: Any
) -> SavedResult | Comparison:
    """Carry on with a study or a comparison, or extend it. The options may change how it runs, not what.

    If `model`, `metric` or `params` held Python objects, give them again.
    """
    objects, options = _take_objects(options)
    RunSettings.of(options)
    context = Context(observer or FaultWarner(), objects)
    opened = open_folder(folder)
    with opened.locked():
        if isinstance(opened, ComparisonFolder):
            return resume_comparison(opened, budget, options, context)
        return resume_study(opened, budget, options, context)


@undisturbed()
@without_autologging()
def pick(
    folder: str | Path,
    *,
    max_features: int | None = None,
    max_cost: float | None = None,
    register: str | None = None,
    observer: Observer | None = None,
    **given: Any,
) -> SavedResult:
    """Take a point of the front as the study's model, without searching. With no limit, go back to its own choice."""
    objects, unknown = _take_objects(given)
    if unknown:
        raise InputError(f"Unknown setting {min(unknown)!r}. Give max_features or max_cost.")
    return pick_point(
        folder, max_features, max_cost, {"register": register}, Context(observer or FaultWarner(), objects)
    )


def predict(folder: str | Path, data: Rows, *, trust: bool = False, **options: Any) -> pd.DataFrame:
    """A row for each new row: any identifiers, `prediction`, and `probability_<class>`. Notes become warnings.

    A frame's index is kept. A Series or a dict is one row.
    """
    study, rows, settings = StudyFolder.existing(folder), _source(data), FileSettings.of(options)
    return open_model(study, trust, _warn).predict(rows, settings, _warn)


def evaluate(
    folder: str | Path, data: Rows, *, report: str | Path | bool = True, trust: bool = False, **options: Any
) -> Evaluation:
    """Score a study's frozen model and threshold on a new labelled table. Notes become warnings.

    `report` names the HTML file to write. By default it goes into the study's folder, and False writes none.
    """
    study, rows, settings = StudyFolder.existing(folder), _source(data), EvaluationSettings.of(options)
    return evaluate_study(study, rows, settings, report, trust, _warn)


def explain(folder: str | Path, *, trust: bool = False) -> Explanation:
    """What each chosen column contributes on held-out rows, its effect curve, and a linear model's equation."""
    return explain_study(StudyFolder.existing(folder), trust, _warn)


def _as_list(names: str | Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _source(data: Rows) -> Any:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else as_table(data)


def _take_objects(options: dict[str, Any]) -> tuple[PythonObjects, dict[str, Any]]:
    """The Python objects that a stored study is given again, and the other options."""
    objects = PythonObjects()
    objects.labelled(options)
    if not objects:
        return objects, options
    return objects, {key: value for key, value in options.items() if key not in KEYS}
