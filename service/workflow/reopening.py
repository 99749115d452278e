"""Asks more of a study that exists: a larger budget, more time, or another point of its front."""

from typing import Any

from swarmsift.errors import InputError, listing
from swarmsift.settings import Settings
from swarmsift.settings.objects import Objects
from swarmsift.settings.tracking_uri import with_store
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.study.result import Point
from swarmsift.study.search import CUTS
from swarmsift.workflow.creation import fixed_settings


def reopen(folder: StudyFolder, budget: int | None, options: dict[str, Any], objects: Objects) -> Settings:
    """Store a larger budget and other ways to run, and return the settings. The caller holds the folder's lock."""
    with Journal.open(folder.journal_file, write=True) as journal:
        stored, budgets = folder.read_settings(), journal.fact("budgets")
        now, then = fixed_settings(stored), journal.fact("settings")
        if edited := [key for key in then if now[key] != then[key]]:
            raise InputError(
                f"{listing(edited)} changed in {folder.settings_file} after the study began. "
                "Undo that, or give the file to `swarmsift run` for a new study."
            )
        options = with_store(options, stored.tracking_uri)
        settings = stored.changed(budget=max(stored.budget, budgets[-1]) if budget is None else budget, **options)
        if settings.budget < budgets[-1]:
            raise InputError(f"--budget can only grow: this study's is {budgets[-1]:,}.")
        more_time = journal.fact(CUTS) and (budget is not None or "time_limit" in options)
        if extended := settings.budget > budgets[-1] or more_time:
            objects.check_complete(settings)
            folder.reopened_file.touch()
        folder.write_settings(settings)
        if extended:
            journal.note(budgets=sorted({*budgets, settings.budget}), **{CUTS: {}})
    return settings


def take_point(folder: StudyFolder, max_features: int | None, max_cost: float | None, objects: Objects) -> Settings:
    """The last point within the limits becomes the answer. Without a limit, the search's own choice does."""
    if (result := folder.current_result()) is None:
        raise InputError(f"The study in {folder.path} is not finished. Finish it with `swarmsift resume`.")
    points = result.front
    if max_cost is not None and result.cost is None:
        raise InputError("--max-cost: this study has no costs. Use --max-features.")
    if max_features is not None:
        sized = result.cost is None
        points = _within(points, max_features) if sized else [p for p in points if len(p.features) <= max_features]
    if max_cost is not None:
        points = _within(points, max_cost)
    if not points and (max_features, max_cost) != (None, None):
        limits = listing([f"{point.limit:g}" for point in result.front], 20) or "none"
        raise InputError(f"The front has no point that small. Its limits are: {limits}.")
    pick = None if (max_features, max_cost) == (None, None) else points[-1].limit
    settings = reopen(folder, None, {}, objects).model_copy(update={"pick": pick})
    if pick != result.pick:
        objects.check_complete(settings)
        folder.reopened_file.touch()
        folder.write_settings(settings)
    return settings


def _within(points: list[Point], most: float) -> list[Point]:
    """The next point counts too if its own answer fits. Later ones' estimates rest on far larger answers."""
    count = sum(point.limit <= most for point in points)
    if count < len(points) and most not in [point.limit for point in points]:
        following = points[count]
        count += (len(following.features) if following.cost is None else following.cost) <= most
    return points[:count]
