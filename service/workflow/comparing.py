"""Creates a comparison's studies, and runs them one after another on one Ray."""

import shutil
from contextlib import ExitStack
from typing import Any

from swarmsift.engines.ray_session import ray_session
from swarmsift.errors import InputError
from swarmsift.report.comparison import write_report
from swarmsift.settings import Settings
from swarmsift.stopping import StopSignals
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder, ComparisonPlan
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import write_text
from swarmsift.tables.names import split_entries
from swarmsift.workflow.checks import slow_search_warning
from swarmsift.workflow.context import Context
from swarmsift.workflow.creation import check_inputs, gather_settings, read_table, write_study
from swarmsift.workflow.lookup import find_searcher
from swarmsift.workflow.reopening import reopen
from swarmsift.workflow.running import finish_study
from swarmsift.workflow.tabulation import tabulate


def run_comparison(
    data: Any, searchers: list[str], seeds: int, options: dict[str, Any], context: Context
) -> Comparison:
    """A new comparison. Every study is written first, so all have the table as it is now."""
    settings, frame = gather_settings(data, options, context.objects)
    plan = _plan(settings, searchers, seeds)
    if settings.out:
        ComparisonFolder(settings.out).check_free()
    dataset = read_table(settings, frame)
    studies = {}
    for searcher, seed in plan.pairs():
        constants = _constants_for(searcher, plan.searchers, settings)
        own_settings = settings.changed(searcher=searcher, seed=seed, constants=constants)
        studies[searcher, seed] = check_inputs(own_settings, dataset, context.objects)
    first = next(iter(studies.values()))
    if warning := slow_search_warning(first.problem, first.settings):
        context.observer.note(f"For each study: {warning}")
    with ComparisonFolder.created(settings.out, settings.data, "compare") as folder:
        for pair, inputs in studies.items():
            path = folder.study(*pair).path
            shutil.rmtree(path, ignore_errors=True)  # Left by a creation that was cut short.
            with StudyFolder.created(path, settings.data, "") as study:
                write_study(study, inputs, {"comparison": folder.path.name})
        folder.write_plan(plan)
        # The URI is handed on because its password is not stored.
        return resume_comparison(folder, None, {"tracking_uri": settings.tracking_uri}, context)


def resume_comparison(
    folder: ComparisonFolder, budget: int | None, options: dict[str, Any], context: Context
) -> Comparison:
    """The caller holds the folder's lock."""
    studies = [StudyFolder.existing(study.path) for study in folder.studies()]
    with StopSignals(folder.path) as stop, ExitStack() as stack:
        for study in studies:
            stack.enter_context(study.locked())
        budgets = {study.read_settings().budget for study in studies}
        if budget is None and len(budgets) > 1:
            budget = max(budgets)  # A kill cut an extension short.
        all_settings = [reopen(study, budget, options, context.objects) for study in studies]
        shared = all_settings[0]
        if shared.engine == "tune" and not all(study.current_result() for study in studies):
            stack.enter_context(ray_session(shared, stop.install))
        context.observer.opened(folder.path, studies[0].read_schema())
        for number, (study, settings) in enumerate(zip(studies, all_settings, strict=True), start=1):
            stop.check()
            context.observer.note(f"Study {number} of {len(studies)}: {settings.searcher}, seed {settings.seed}")
            finish_study(study, settings, context, stop, context.deadline(settings.time_limit))
    comparison = tabulate(folder)
    write_report(folder, comparison)
    write_text(folder.result_file, comparison.model_dump_json(indent=2) + "\n")
    return comparison


def _plan(settings: Settings, searchers: list[str], seeds: int) -> ComparisonPlan:
    names = [settings.changed(searcher=name).searcher for name in split_entries(searchers)]
    if not names or seeds < 1:
        raise InputError("A comparison needs at least one searcher and one seed.")
    if not settings.outer:
        raise InputError("Searchers are compared on the outer folds, so --outer cannot be 0.")
    return ComparisonPlan(searchers=list(dict.fromkeys(names)), seeds=list(range(settings.seed, settings.seed + seeds)))


def _constants_for(searcher: str, searchers: list[str], settings: Settings) -> dict[str, Any]:
    """Those that this searcher has, and those that none has, which are then refused."""
    known = {name: find_searcher(name).constants_type.model_fields for name in searchers}
    return {
        key: value
        for key, value in settings.constants.items()
        if key in known[searcher] or not any(key in fields for fields in known.values())
    }
