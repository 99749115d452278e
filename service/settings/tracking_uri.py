"""Which MLflow store a study uses."""

import os
import re
from pathlib import Path
from typing import Any

from swarmsift.errors import InputError
from swarmsift.paths import output_path

NO_TRACKING = "none"
SQLITE = "sqlite:///"
DEFAULT_URI = f"{SQLITE}mlflow.db"
SCHEMES = ("http", "https", "postgresql", "mysql", "mssql", "databricks")

# A web login goes whole: it may be a token, and a bare name would overrule MLFLOW_TRACKING_PASSWORD.
_WEB_LOGIN = re.compile(r"(?P<before>https?://)(?:[^/:@\s]*:\S*|[^/\s]*)@")
_PASSWORD_IN_LOGIN = re.compile(r"(?P<before>://[^/:@\s]*):\S*@")
_PASSWORD_IN_QUERY = re.compile(r"(?P<before>[?&][\w-]*(password|passwd|pwd|token|secret)=)[^&\s]*", re.IGNORECASE)


def resolve_uri(given: str | None, stored: str | None = None) -> str:
    """The URI to use, with a SQLite path made absolute so that a resume from elsewhere finds the same store."""
    ambient = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI
    if stored is not None:
        database = sqlite_path(stored)
        # The environment supplies the password that is never stored, or a store for a folder from another machine.
        if without_password(ambient) == stored or (database is not None and not database.parent.is_dir()):
            stored = None
    uri = given or stored or ambient
    if uri.lower() == NO_TRACKING:
        return NO_TRACKING
    if (database := sqlite_path(uri)) is not None:
        return f"{SQLITE}{database}"
    if re.search(r"\s", uri):  # It would hide the rest of a password from `without_password`.
        raise InputError("The tracking URI holds white space. Write a space as %20.")
    if re.split(r"[+:]", uri)[0] not in SCHEMES:
        raise InputError(
            f"Cannot track to {without_password(uri)!r}. Use sqlite:///FILE, a database or http(s) URI, or none."
        )
    return uri


def with_store(options: dict[str, Any], stored: str | None) -> dict[str, Any]:
    """Options for a stored study, with the URI resolved. Leave to send the model was given for one store only."""
    given = {key: value for key, value in options.items() if value is not None}
    uri = resolve_uri(given.get("tracking_uri"), stored)
    return ({} if without_password(uri) == stored else {"log_model": False}) | given | {"tracking_uri": uri}


def sqlite_path(uri: str) -> Path | None:
    return output_path(uri.removeprefix(SQLITE)) if uri.startswith(SQLITE) else None


def is_local(uri: str) -> bool:
    """Even localhost is not: it may be a tunnel, or a server that keeps its artifacts in the cloud."""
    return uri.startswith((SQLITE, "file:", "/"))


def without_password(text: str) -> str:
    """For a URI, or a message that quotes one."""
    text = _PASSWORD_IN_LOGIN.sub(r"\g<before>@", _WEB_LOGIN.sub(r"\g<before>", text))
    return _PASSWORD_IN_QUERY.sub(r"\g<before>", text)
