"""`swarmsift sync`: fills any store from a study's journal."""

from pathlib import Path
from typing import Any

from swarmsift.errors import InputError
from swarmsift.observer import Observer
from swarmsift.settings import TrackingSettings
from swarmsift.settings.tracking_uri import NO_TRACKING, with_store, without_password
from swarmsift.storage.comparison_folder import studies_in
from swarmsift.tracking.tracker import send_all


def sync(folder: str | Path, *, observer: Observer | None = None, **options: Any) -> str:
    """Send what the store lacks of a study or a comparison. Returns the store's URI, without its password."""
    TrackingSettings.of(options)
    for study in studies_in(folder):
        with study.locked():
            stored = study.read_settings()
            untracked = stored.tracking_uri == NO_TRACKING
            settings = stored.changed(**with_store(options, None if untracked else stored.tracking_uri))
            if settings.tracking_uri == NO_TRACKING:
                raise InputError("Name the store to fill with --tracking-uri.")
            send_all(study, settings, observer or Observer())
            if untracked:
                study.write_settings(settings)  # So that `ui` and `resume` find it.
    return without_password(settings.tracking_uri or "")
