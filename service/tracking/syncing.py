"""`swarmsift sync`: fills any store from a study's journal."""

from pathlib import Path
from typing import Any

from swarmsift.comparison.folder import studies_in
from swarmsift.errors import InputError
from swarmsift.settings import TrackingSettings
from swarmsift.study.observer import Observer
from swarmsift.tracking.store import NO_TRACKING, resolve_uri, without_password
from swarmsift.tracking.tracker import send_all


def sync(folder: str | Path, *, observer: Observer | None = None, **options: Any) -> str:
    """Send what the store lacks of a study or a comparison. Returns the store's URI, without its password."""
    given = TrackingSettings.of(options).tracking_uri
    for study in studies_in(folder):
        with study.locked():
            stored = study.read_settings()
            untracked = stored.tracking_uri == NO_TRACKING
            if (uri := resolve_uri(given, None if untracked else stored.tracking_uri)) == NO_TRACKING:
                raise InputError("Name the store to fill with --tracking-uri.")
            # Consent to send the model was given for one store, not for any.
            consent = {} if without_password(uri) == stored.tracking_uri else {"log_model": False}
            settings = stored.changed(**consent).changed(**options | {"tracking_uri": uri})
            send_all(study, settings, observer or Observer())
            if untracked:
                study.write_settings(settings)  # So that `ui` and `resume` find it.
    return without_password(uri)
