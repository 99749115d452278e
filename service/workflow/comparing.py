"""Creates a comparison's studies, and runs them one after another on one Ray."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from swarmsift.engines.ray_session import ray_session
from swarmsift.errors import InputError
from swarmsift.observer import Observer
from swarmsift.report.comparison import write_report
from swarmsift.settings import Settings
from swarmsift.settings.objects import Objects
from swarmsift.stopping import StopSignals
from swarmsift.storage.comparison_folder import ComparisonFolder, Plan
from swarmsift.storage.folder import write_text
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.comparison import Comparison
from swarmsift.tables.names import split_entries
from swarmsift.workflow.creation import check_study, read_table, write_study
from swarmsift.workflow.lookup import find_searcher
from swarmsift.workflow.reopening import reopen
from swarmsift.workflow.running import drive
from swarmsift.workflow.tabulation import tabulate


@contextmanager
def new_comparison(
    settings: Settings, frame: Any, objects: Objects, searchers: list[str], seeds: int, observer: Observer
) -> Iterator[ComparisonFolder]:
    """Yields the folder, locked. Every study is written first, so all have the table as it is now."""
    names = list(dict.fromkeys(settings.changed(searcher=name).searcher for name in split_entries(searchers)))
    if not names or seeds < 1:
        raise InputError("A comparison needs at least one searcher and one seed.")
    if not settings.outer:
        raise InputError("Searchers are compared on the outer folds, so --outer cannot be 0.")
    if settings.out:
        ComparisonFolder(settings.out).check_free()
    plan = Plan(searchers=names, seeds=list(range(settings.seed, settings.seed + seeds)))
    dataset = read_table(settings, frame)
    blueprints = {
        (name, seed): check_study(
            settings.changed(searcher=name, seed=seed, constants=_constants_for(name, names, settings)),
            dataset,
            objects,
        )
        for name, seed in plan.pairs()
    }
    if warning := next(iter(blueprints.values())).warning:
        observer.note(f"For each study: {warning}")
    with ComparisonFolder.created(settings.out, settings.data, "compare") as folder:
        for pair, blueprint in blueprints.items():
            path = folder.study(*pair).path
            shutil.rmtree(path, ignore_errors=True)  # Left by a creation that was cut short.
            with StudyFolder.created(path, settings.data, "") as study:
                write_study(study, blueprint, {"comparison": folder.path.name})
        folder.write_plan(plan)
        yield folder


def run_comparison(
    folder: ComparisonFolder, budget: int | None, options: dict[str, Any], objects: Objects, observer: Observer
) -> Comparison:
    """The caller holds the folder's lock."""
    studies = [StudyFolder.existing(study.path) for study in folder.studies()]
    with StopSignals(folder.path) as stop, ExitStack() as stack:
        for study in studies:
            stack.enter_context(study.locked())
        if budget is None and len(budgets := {study.read_settings().budget for study in studies}) > 1:
            budget = max(budgets)  # A kill cut an extension short.
        all_settings = [reopen(study, budget, options, objects) for study in studies]
        shared = all_settings[0]
        if shared.engine == "tune" and not all(study.current_result() for study in studies):
            stack.enter_context(ray_session(shared, stop.install))
        observer.opened(folder.path, studies[0].read_schema())
        for number, (study, settings) in enumerate(zip(studies, all_settings, strict=True), start=1):
            stop.check()
            observer.note(f"Study {number} of {len(studies)}: {settings.searcher}, seed {settings.seed}")
            drive(study, settings, objects, observer, stop)
    comparison = tabulate(folder)
    write_report(folder, comparison)
    write_text(folder.result_file, comparison.model_dump_json(indent=2) + "\n")
    return comparison


def _constants_for(searcher: str, searchers: list[str], settings: Settings) -> dict[str, Any]:
    """Those that this searcher has, and those that none has, which are then refused."""
    known = {name: find_searcher(name).constants_type.model_fields for name in searchers}
    return {
        key: value
        for key, value in settings.constants.items()
        if key in known[searcher] or not any(key in fields for fields in known.values())
    }
