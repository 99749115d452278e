"""`swarmsift sync`, which fills any store from a study's journal, and the words that a store gets."""

from pathlib import Path
from typing import Any

from swarmsift.errors import InputError
from swarmsift.observer import Observer
from swarmsift.report import words
from swarmsift.settings import TrackingSettings
from swarmsift.settings.tracking_uri import NO_TRACKING, is_same_store, with_store, without_password
from swarmsift.storage.comparison_folder import ComparisonFolder, studies_in
from swarmsift.study.result import Result
from swarmsift.tracking.tracker import send_all
from swarmsift.workflow.saved import leak_warning, sentences


def sync(folder: str | Path, *, observer: Observer | None = None, **options: Any) -> str:
    """Send what the store lacks of a study or a comparison. Returns the store's URI, without its password."""
    name = TrackingSettings.of(options).registered_name
    if ComparisonFolder(folder).exists():
        refuse_registration(name)
    for study in studies_in(folder):
        with study.locked():
            if name and study.current_result() is None:
                raise InputError(f"The study in {study.path} has no model to register yet. Resume it with --register.")
            stored = study.read_settings()
            own_store = None if stored.tracking_uri == NO_TRACKING else stored.tracking_uri
            settings = stored.changed(**with_store(options, own_store, study.path))
            uri = settings.tracking_uri or NO_TRACKING
            if uri == NO_TRACKING:
                raise InputError("Name the store to fill with --tracking-uri.")
            send_all(study, settings, observer or Observer(), in_words)
            if settings != stored and (own_store is None or is_same_store(uri, own_store, study.path)):
                study.write_settings(settings)  # So that `ui`, `resume` and `pick` find the run.
    return without_password(uri)


def refuse_registration(name: str | None) -> None:
    """For a comparison."""
    if name:
        raise InputError(
            "--register takes one model, and a comparison has many. "
            "Once it has ended, give one of its studies to `swarmsift sync --register`."
        )


def in_words(result: Result) -> list[str]:
    """A run's description: any leak, the estimate, and the rest of what a printed result says."""
    first = [leak_warning(result), words.answer(result)]
    return [sentence for sentence in dict.fromkeys([*first, *sentences(result)]) if sentence]
