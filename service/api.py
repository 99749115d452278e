"""What the command line does, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from swarmsift.comparison.folder import ComparisonFolder, open_folder
from swarmsift.comparison.result import Comparison
from swarmsift.comparison.running import new_comparison, run_comparison
from swarmsift.settings import RunSettings, Settings
from swarmsift.study.creation import check_study, read_table, write_study
from swarmsift.study.driver import drive, reopen
from swarmsift.study.folder import StudyFolder
from swarmsift.study.observer import Observer
from swarmsift.study.result import Result
from swarmsift.study.stopping import StopSignals


def run(data: str | Path, *, observer: Observer | None = None, **options: Any) -> Result:
    """Run a new study on a table, a sample's name or a study TOML. The keywords are the TOML's keys.

        result = swarmsift.run("patients.csv", target="outcome", searcher="goa", max_features=8)

    Raises `InputError` before anything is written, `Stopped` on a signal, and else `StudyError`.
    """
    settings = Settings.gather(data, options)
    if settings.out:
        StudyFolder(settings.out).check_free()
    blueprint = check_study(settings, read_table(settings))
    with StudyFolder.created(settings.out, settings.data, f"{settings.searcher}-{settings.model}") as folder:
        write_study(folder, blueprint)
        return _carry_on(folder, blueprint.settings, observer or Observer())


def compare(
    data: str | Path,
    *,
    searchers: str | Sequence[str] = ("pso", "ga", "goa"),
    seeds: int = 3,
    observer: Observer | None = None,
    **options: Any,
) -> Comparison:
    """Run a study for each searcher and each of `seeds` seeds, counted from `seed`. The rest is as for `run`."""
    settings = Settings.gather(data, options)
    with new_comparison(settings, [searchers] if isinstance(searchers, str) else list(searchers), seeds) as folder:
        # The URI is handed on because its password is not stored.
        return run_comparison(folder, None, {"tracking_uri": settings.tracking_uri}, observer or Observer())


def resume(
    folder: str | Path, *, budget: int | None = None, observer: Observer | None = None, **options: Any
) -> Result | Comparison:
    """Carry on with a study or a comparison, or extend it. The options may change how it runs, not what."""
    RunSettings.of(options)
    opened, observer = open_folder(folder), observer or Observer()
    with opened.locked():
        if isinstance(opened, ComparisonFolder):
            return run_comparison(opened, budget, options, observer)
        return _carry_on(opened, reopen(opened, budget, options), observer)


def _carry_on(folder: StudyFolder, settings: Settings, observer: Observer) -> Result:
    with StopSignals(folder.path) as stop:
        observer.opened(folder.path, folder.read_schema())
        return drive(folder, settings, observer, stop)
