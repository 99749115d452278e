"""`run` and `resume`: what the command line does, from Python."""

from pathlib import Path
from typing import Any

from swarmsift.errors import InputError, listing
from swarmsift.settings import RunSettings, Settings
from swarmsift.study.creation import fixed_settings, new_study
from swarmsift.study.driver import Driver
from swarmsift.study.folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.study.observer import Observer
from swarmsift.study.result import Result
from swarmsift.study.stopping import StopSignals
from swarmsift.tracking.store import resolve_uri


def run(data: str | Path, *, observer: Observer | None = None, **options: Any) -> Result:
    """Run a new study on a table, a sample's name or a study TOML. The keywords are the TOML's keys.

        result = swarmsift.run("patients.csv", target="outcome", searcher="goa", max_features=8)

    Raises `InputError` before anything is written, `Stopped` on a signal, and else `StudyError`.
    """
    with (
        new_study(Settings.gather(data, options)) as (folder, settings),
        StopSignals(folder.path) as stop,
        Journal.open(folder.journal_file, write=True) as journal,
    ):
        return Driver(folder, settings, journal, observer or Observer()).run(stop)


def resume(study: str | Path, *, budget: int | None = None, observer: Observer | None = None, **options: Any) -> Result:
    """Carry on with a study, or extend it to a larger budget. The options may change how it runs, not what."""
    RunSettings.of(options)
    folder = StudyFolder.existing(study)
    with (
        folder.locked(),
        StopSignals(folder.path) as stop,
        Journal.open(folder.journal_file, write=True) as journal,
    ):
        stored, budgets = folder.read_settings(), journal.fact("budgets")
        now, then = fixed_settings(stored), journal.fact("settings")
        if edited := [key for key in then if now[key] != then[key]]:
            raise InputError(
                f"{listing(edited)} changed in {folder.settings_file} after the study began. "
                "Undo that, or give the file to `swarmsift run` for a new study."
            )
        options["tracking_uri"] = resolve_uri(options.get("tracking_uri"), stored.tracking_uri)
        settings = stored.changed(budget=max(stored.budget, budgets[-1]) if budget is None else budget, **options)
        if settings.budget < budgets[-1]:
            raise InputError(f"--budget can only grow: this study's is {budgets[-1]:,}.")
        folder.write_settings(settings)
        journal.note(budgets=sorted({*budgets, settings.budget}))
        return Driver(folder, settings, journal, observer or Observer()).run(stop)
