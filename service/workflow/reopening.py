"""Asks more of a study that exists: a larger budget, more time, or another point of its front."""

from typing import Any

from swarmsift.errors import InputError, listing
from swarmsift.report import panels
from swarmsift.settings import Settings
from swarmsift.settings.formats import from_format_1
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.tracking_uri import with_store
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import BUDGETS, CUTS, GIVEN_UP, MAIN_ONLY, Journal
from swarmsift.study.result import Point, Result
from swarmsift.workflow.creation import fixed_settings


def reopen(folder: StudyFolder, budget: int | None, options: dict[str, Any], objects: PythonObjects) -> Settings:
    """Store a larger budget and other ways to run, and return the settings. The caller holds the folder's lock."""
    with Journal.open(folder.journal_file, write=True) as journal:
        stored, budgets = folder.read_settings(), journal.fact(BUDGETS)
        now, then = fixed_settings(stored), journal.fact("settings")
        if journal.fact("format", 1) == 1:
            then = from_format_1(then)
        if edited := [key for key in then if now[key] != then[key]]:
            raise InputError(
                f"{listing(edited)} changed in {folder.settings_file} after the study began. "
                "Undo that, or give the file to `swarmsift run` for a new study."
            )
        options = with_store(options, stored.tracking_uri, folder.path)
        settings = stored.changed(budget=max(stored.budget, budgets[-1]) if budget is None else budget, **options)
        if settings.budget < budgets[-1]:
            raise InputError(f"--budget can only grow: this study's is {budgets[-1]:,}.")
        more_time = journal.fact(CUTS) and (budget is not None or "time_limit" in options)
        extended = settings.budget > budgets[-1] or more_time
        if extended:
            objects.check_complete(settings)
            folder.reopened_file.touch()
        folder.write_settings(settings)
        if extended:
            journal.set_facts({BUDGETS: sorted({*budgets, settings.budget}), CUTS: {}, GIVEN_UP: {}, MAIN_ONLY: False})
    return settings


def take_point(
    folder: StudyFolder,
    max_features: int | None,
    max_cost: float | None,
    options: dict[str, Any],
    objects: PythonObjects,
) -> Settings:
    """The last point within the limits becomes the answer. Without a limit, the search's own choice does."""
    if (result := folder.current_result()) is None:
        raise InputError(f"The study in {folder.path} is not finished. Finish it with `swarmsift resume`.")
    pick = None
    if max_features is not None or max_cost is not None:
        pick = _last_point_within(result, max_features, max_cost).limit
    settings = reopen(folder, None, options, objects).model_copy(update={"pick": pick})
    if pick != result.pick:
        objects.check_complete(settings)
        folder.reopened_file.touch()
        folder.write_settings(settings)
    return settings


def _last_point_within(result: Result, max_features: int | None, max_cost: float | None) -> Point:
    if max_cost is not None and result.cost is None:
        raise InputError("--max-cost: this study has no costs. Use --max-features.")
    points = result.front
    if max_features is not None and result.cost is None:
        points = _within(points, max_features)
    elif max_features is not None:  # The front's limits are costs, so each point's own size decides.
        points = [point for point in points if len(point.features) <= max_features]
    if max_cost is not None:
        points = _within(points, max_cost)
    if not points:
        places = listing([f"{panels.place(point):g}" for point in panels.points(result)], 20) or "none"
        kind = "sizes" if result.cost is None else "costs"
        raise InputError(f"The front has no point that small. Its {kind} are: {places}.")
    return points[-1]


def _within(points: list[Point], most: float) -> list[Point]:
    """The next point counts too if its own answer fits. Later ones' estimates rest on far larger answers."""
    within = [point for point in points if point.limit <= most]
    beyond = [point for point in points if point.limit > most]
    is_a_limit = any(point.limit == most for point in points)
    if beyond and not is_a_limit and beyond[0].price <= most:
        within.append(beyond[0])
    return within
