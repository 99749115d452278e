"""Runs, resumes and picks from a study in a folder."""

from pathlib import Path
from typing import Any

from sklearn import config_context

from swarmsift.delivery.fitting import fit_model
from swarmsift.delivery.model import class_values
from swarmsift.delivery.package import save_package
from swarmsift.delivery.tables import as_csv, out_of_fold_table
from swarmsift.engines.dispatch import make_engine
from swarmsift.engines.inline import InlineEngine
from swarmsift.errors import InputError, Stopped
from swarmsift.observer import Observer
from swarmsift.report.study import write_report
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects, is_label
from swarmsift.stopping import StopSignals
from swarmsift.storage.candidates import write_candidates
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import replacing, write_text
from swarmsift.study.deadline import Deadline
from swarmsift.study.journal import MAIN, Journal
from swarmsift.study.result import Result
from swarmsift.study.study import Study
from swarmsift.tables.dataset import Dataset
from swarmsift.tracking.tracker import tracking
from swarmsift.workflow.checks import check_same_objects, slow_search_warning
from swarmsift.workflow.context import Context
from swarmsift.workflow.covariates import build_covariates
from swarmsift.workflow.creation import check_inputs, gather_settings, read_table, write_study
from swarmsift.workflow.explaining import write_explanation
from swarmsift.workflow.problem import build_plan, build_problem
from swarmsift.workflow.reopening import reopen, take_point
from swarmsift.workflow.saved import SavedResult
from swarmsift.workflow.syncing import in_words


def run_study(data: Any, options: dict[str, Any], context: Context) -> SavedResult:
    """A new study. Nothing is written until its input has passed every check."""
    settings, frame = gather_settings(data, options, context.objects)
    deadline = context.deadline(settings.time_limit)
    if settings.out:
        StudyFolder(settings.out).check_free()
    inputs = check_inputs(settings, read_table(settings, frame), context.objects)
    model = "custom" if is_label(settings.model) else inputs.settings.model
    with StudyFolder.created(settings.out, settings.data, f"{settings.searcher}-{model}") as folder:
        write_study(folder, inputs)
        with StopSignals(folder.path) as stop:
            context.observer.opened(folder.path, folder.read_schema())
            if warning := slow_search_warning(inputs.problem, inputs.settings):
                context.observer.note(warning)
            return finish_study(folder, inputs.settings, context, stop, deadline)


def resume_study(folder: StudyFolder, budget: int | None, options: dict[str, Any], context: Context) -> SavedResult:
    """The caller holds the folder's lock."""
    settings = reopen(folder, budget, options, context.objects)
    with StopSignals(folder.path) as stop:
        context.observer.opened(folder.path, folder.read_schema())
        return finish_study(folder, settings, context, stop, context.deadline(settings.time_limit))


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
    observer = context.observer
    with Journal.open(folder.journal_file, write=True) as journal:
        if folder.current_result():
            with tracking(folder, journal, settings, observer, stop, in_words):
                return SavedResult.read(folder)  # Only MLflow may have to catch up.
        dataset = load_snapshot(folder)
        study = _stored_study(settings, dataset, journal, context.objects)
        with tracking(folder, journal, settings, observer, stop, in_words):
            try:
                engine = make_engine(settings, observer, stop)
                result = study.run(engine, observer, deadline, reference_engine=InlineEngine(stop=stop))
            except Stopped:
                write_candidates(folder.candidates_file, study.entries(), study.problem.space)
                raise
            observer.stage("Fitting the final model")
            _deliver(folder, dataset, study, result, stop, observer)
    return SavedResult.read(folder)


def _stored_study(settings: Settings, dataset: Dataset, journal: Journal, objects: PythonObjects) -> Study:
    target, scopes = dataset.target, journal.scopes()
    _, problem = build_problem(settings, dataset.features, target, scopes, objects, groups=dataset.groups)
    if objects:
        check_same_objects(problem, journal.entries(MAIN))
    return Study(problem, build_plan(settings, dataset.schema), journal, build_covariates(settings, dataset))


@config_context(transform_output="default")  # The model's steps work on each other's arrays.
def _deliver(
    folder: StudyFolder, dataset: Dataset, study: Study, result: Result, stop: StopSignals, observer: Observer
) -> None:
    """`result.json` comes last: it says that all the rest is there."""
    labels = class_values(list(result.classes))
    model = stop.wait_for(lambda: fit_model(study.problem, study.best.candidate, study.calibration, labels))
    write_candidates(folder.candidates_file, study.entries(), study.problem.space)
    if study.held_out:
        write_text(folder.out_of_fold_file, as_csv(out_of_fold_table(dataset, study.held_out)))
    write_explanation(folder, dataset, result, model, stop, observer)
    write_report(folder, result)
    with replacing(folder.model_folder) as draft:
        save_package(model, draft, dataset, result.inputs, stock=not is_label(result.model))
        folder.result_file.unlink(missing_ok=True)  # No result may stand beside another's model.
    folder.write_result(result)
