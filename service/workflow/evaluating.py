"""Evaluates a study's model on a new table, and writes the report of that."""

import os
import re
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from swarmsift.delivery.evaluation import evaluate
from swarmsift.delivery.reference import fit_reference
from swarmsift.errors import InputError
from swarmsift.paths import output_path
from swarmsift.report.evaluation import evaluation_page
from swarmsift.storage.sealed import is_ours, write_sealed
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Evaluation
from swarmsift.tables.read.sources import Data
from swarmsift.tables.settings import EvaluationSettings
from swarmsift.workflow.covariates import build_covariates
from swarmsift.workflow.opening import open_model

NO_REPORT = "none"
NAME_LETTERS = 40


def evaluate_study(
    folder: StudyFolder,
    data: Data,
    settings: EvaluationSettings,
    report: str | Path | bool,
    trust: bool,
    note: Callable[[str], None],
) -> Evaluation:
    """`report` is a file, True for one in the study's folder, or False for none."""
    source = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    path = _report_file(folder, source, report)
    model, study_settings = open_model(folder, trust, note), folder.read_settings()
    studied = build_covariates(study_settings, model.training)
    reference = partial(fit_reference, folder, model, study_settings, studied.reference)
    evaluation, tested, notes, shifts = evaluate(model, data, settings, studied, reference, note)
    if path is None:
        return evaluation
    page = evaluation_page(evaluation.model_copy(update={"shifts": shifts}), model.result, tested, notes, source)
    try:
        write_sealed(path, page)
    except OSError as error:
        if report is not True:
            raise
        note(f"No report was written into the study's folder ({error.strerror}). Name a file with --report.")
    else:
        evaluation.report = path
    return evaluation


def _report_file(folder: StudyFolder, source: str | None, report: str | Path | bool) -> Path | None:
    if report is True:
        table = re.sub(r"\W+", "-", Path(source or "").stem)[:NAME_LETTERS]
        stem = f"evaluation-{table}".rstrip("-")
        names = (f"{stem}.html" if number == 1 else f"{stem}-{number}.html" for number in count(1))
        return next(folder.path / name for name in names if _is_free(folder.path / name))
    if not report or report == NO_REPORT:
        return None
    path = output_path(report)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"--report {report} must name a file in a folder that exists.")
    if not _is_free(path):
        raise InputError(
            f"--report {report} would overwrite something other than an unchanged report of `evaluate`. "
            "Name another file, or delete it first."
        )
    return path


def _is_free(path: Path) -> bool:
    return not os.path.lexists(path) or is_ours(path)
