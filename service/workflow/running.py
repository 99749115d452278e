"""Runs, resumes and picks from a study in a folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import class_values, on_arrays
from swarmsift.delivery.package import save_package
from swarmsift.delivery.tables import as_csv, out_of_fold_table
from swarmsift.engines.dispatch import make_engine
from swarmsift.engines.inline import InlineEngine
from swarmsift.errors import InputError, Stopped
from swarmsift.observer import Observer
from swarmsift.report.study import write_report
from swarmsift.settings import Settings
from swarmsift.settings.objects import is_label
from swarmsift.stopping import StopSignals
from swarmsift.storage.candidates import write_candidates
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import replacing, write_text
from swarmsift.study.deadline import Deadline, OutOfTimeError, Stage
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.study.sharing_workload import KnownOutcomes
from swarmsift.study.study import Study
from swarmsift.study.workload import Workload
from swarmsift.tables.dataset import Dataset
from swarmsift.tracking.tracker import Tracking
from swarmsift.workflow.checks import check_same_objects, refuse_too_short_a_limit, slow_search_warning
from swarmsift.workflow.context import Context
from swarmsift.workflow.covariates import build_covariates
from swarmsift.workflow.creation import StudyInputs, check_inputs, gather_settings, read_table, write_study
from swarmsift.workflow.explaining import write_explanation
from swarmsift.workflow.problem import build_plan
from swarmsift.workflow.reopening import reopen, take_point
from swarmsift.workflow.saved import SavedResult
from swarmsift.workflow.stored import load_inputs
from swarmsift.workflow.syncing import in_words
from swarmsift.workflow.timing import in_time, time_check, time_limited


def run_study(data: Any, options: dict[str, Any], context: Context) -> SavedResult:
    """A new study. Nothing is written until its input has passed every check."""
    settings, frame = gather_settings(data, options, context.objects)
    deadline = context.command_deadline(settings.time_limit)
    if settings.out:
        StudyFolder(settings.out).check_free()
    with time_limited(deadline, folder=None):
        inputs = in_time(
            lambda: check_inputs(settings, read_table(settings, frame), context.objects),
            deadline,
            Stage.SEARCH,
            "while the table was being read and checked",
            StopSignals.unwatched(),
        )
    refuse_too_short_a_limit(inputs.problem, inputs.settings)
    model = "custom" if is_label(settings.model) else inputs.settings.model
    with StudyFolder.created(settings.out, settings.data, f"{settings.searcher}-{model}") as folder:
        write_study(folder, inputs)
        with StopSignals(folder.path) as stop:
            context.observer.opened(folder.path, folder.read_schema())
            if warning := slow_search_warning(inputs.problem, inputs.settings):
                context.observer.note(warning)
            spelt_out = inputs.settings
            del inputs  # The study works on the table as its folder has it, and a long one is not kept twice.
            return finish_study(folder, spelt_out, context, stop, deadline)


def resume_study(folder: StudyFolder, budget: int | None, options: dict[str, Any], context: Context) -> SavedResult:
    """The caller holds the folder's lock."""
    settings = reopen(folder, budget, options, context.objects)
    with StopSignals(folder.path) as stop:
        context.observer.opened(folder.path, folder.read_schema())
        return finish_study(folder, settings, context, stop, context.command_deadline(settings.time_limit))


def pick_point(
    path: str | Path, max_features: int | None, max_cost: float | None, options: dict[str, Any], context: Context
) -> SavedResult:
    folder = StudyFolder.existing(path)
    if ComparisonFolder(folder.path.parent).exists():
        raise InputError(f"{path} is part of a comparison, which a pick would change. Copy it elsewhere first.")
    with folder.locked(), StopSignals(folder.path) as stop:
        settings = take_point(folder, max_features, max_cost, options, context.objects)
        # Only a calibration and the other families' estimates are left, which are not worth starting Ray for.
        return finish_study(folder, settings.changed(engine="inline", address="local"), context, stop, deadline=None)


def finish_study(
    folder: StudyFolder, settings: Settings, context: Context, stop: StopSignals, deadline: Deadline | None
) -> SavedResult:
    """From wherever the journal stands to the result, the model and MLflow. The caller holds the folder's lock."""
    with Tracking(context.observer, stop, in_words) as tracking:
        if folder.current_result():
            catch_up(folder, settings, tracking, deadline)
        else:
            run_alone(folder, load_inputs(folder, settings, context.objects), context, stop, tracking, deadline)
    return SavedResult.read(folder)


def catch_up(folder: StudyFolder, settings: Settings, tracking: Tracking, deadline: Deadline | None = None) -> None:
    """Of a finished study, only MLflow may be behind."""
    with (
        Journal.open(folder.journal_file, write=True) as journal,
        tracking.following(folder, journal, settings, deadline),
    ):
        pass


def run_alone(
    folder: StudyFolder,
    inputs: StudyInputs,
    context: Context,
    stop: StopSignals,
    tracking: Tracking,
    deadline: Deadline | None,
) -> None:
    """With all the workers to itself."""
    with working_on(folder, inputs, context, stop, tracking, deadline) as workload:
        if not workload.done:
            make_engine(inputs.settings, context.observer, stop, deadline).run(inputs.problem, workload)


@contextmanager
def working_on(
    folder: StudyFolder,
    inputs: StudyInputs,
    context: Context,
    stop: StopSignals,
    tracking: Tracking,
    deadline: Deadline | None = None,
    known: KnownOutcomes | None = None,
) -> Iterator[Workload]:
    """The block has an engine carry out the workload, and the result is then delivered."""
    (settings, dataset, problem), observer = inputs, context.observer
    if deadline and ComparisonFolder(folder.path.parent).exists():
        deadline = replace(deadline, needs_estimate=True)
    with Journal.open(folder.journal_file, write=True) as journal:
        if context.objects:
            scored = list(islice((entry for entry in journal.entries(MAIN) if not entry.outcome.error), 1))
            with time_limited(deadline, stop.folder):
                when = "while an earlier candidate was scored again"
                in_time(lambda: check_same_objects(problem, scored), deadline, Stage.SEARCH, when, stop)
        study = Study(problem, build_plan(settings, dataset.schema), journal, build_covariates(settings, dataset))
        with tracking.following(folder, journal, settings, deadline):
            with time_limited(deadline, stop.folder):
                try:
                    yield study.begin(InlineEngine(stop=stop), observer, deadline, known)
                except (Stopped, OutOfTimeError):
                    write_candidates(folder.candidates_file, study.entries(), problem.space)
                    raise
                result = study.conclude()
                observer.stage("Fitting the final model")
                check_time = time_check(deadline, Stage.FIT, "while the final model was being fitted")
                model = _fit(study, result, stop, check_time)
            _deliver(folder, dataset, study, result, model, stop, observer, deadline)


@on_arrays
def _fit(study: Study, result: Result, stop: StopSignals, check_time: Callable[[], None]) -> Pipeline:
    labels = class_values(list(result.classes))
    return stop.wait_for(partial(fit_model, study.problem, study.best.candidate, study.calibration, labels), check_time)


@on_arrays
def _deliver(
    folder: StudyFolder,
    dataset: Dataset,
    study: Study,
    result: Result,
    model: Pipeline,
    stop: StopSignals,
    observer: Observer,
    deadline: Deadline | None,
) -> None:
    """`result.json` comes last: it says that all the rest is there."""
    write_candidates(folder.candidates_file, study.entries(), study.problem.space)
    if study.held_out:
        write_text(folder.out_of_fold_file, as_csv(out_of_fold_table(dataset, study.held_out)))
    else:
        folder.out_of_fold_file.unlink(missing_ok=True)  # An earlier result may have had an estimate.
    check_time = time_check(deadline, Stage.EXPLANATION, "before the model was explained")
    write_explanation(folder, dataset, result, model, stop, observer, check_time)
    write_report(folder, result)
    with replacing(folder.model_folder) as draft:
        save_package(model, draft, dataset, result.inputs, stock=not is_label(result.model))
        folder.result_file.unlink(missing_ok=True)  # No result may stand beside another's model.
    folder.write_result(result)
