"""Which MLflow store a study uses."""

import os
import re
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from swarmsift.errors import InputError
from swarmsift.paths import output_path

NO_TRACKING = "none"
SQLITE = "sqlite:///"
DEFAULT_URI = f"{SQLITE}mlflow.db"
DATABASES = ("postgresql", "mysql", "mssql")
SCHEMES = ("http", "https", "databricks", *DATABASES)
PLUGINS = {"azureml": "azureml-mlflow", "arn": "sagemaker-mlflow"}
# What a study was allowed for one store only.
LEAVE_TO_SEND = {"log_model": False, "register": ""}

_QUERY = re.compile(r"(\?\w+=[^/]*)?$")
# A web login goes whole: it may be a token, and a bare name would overrule MLFLOW_TRACKING_PASSWORD.
_WEB_LOGIN = re.compile(r"(?P<before>https?://)(?:[^/:@\s]*:\S*|[^/\s]*)@")
_PASSWORD_IN_LOGIN = re.compile(r"(?P<before>://[^/:@\s]*):\S*@")
_PASSWORD_IN_QUERY = re.compile(r"(?P<before>[?&][\w-]*(password|passwd|pwd|token|secret)=)[^&\s]*", re.IGNORECASE)


def resolve_uri(given: str | None, stored: str | None = None, folder: Path | None = None) -> str:
    """The URI to use, with a SQLite path made absolute so that a resume from elsewhere finds the same store.

    `stored` is the store of the study in `folder`.
    """
    ambient = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI
    if stored is not None:
        stored = _after_move(stored, folder)
        database = sqlite_path(stored)
        # The environment supplies the password that is never stored, or a store for a folder from another machine.
        if without_password(ambient) == stored or (database is not None and not database.parent.is_dir()):
            stored = None
    uri = given or stored or ambient
    if uri.lower() == NO_TRACKING:
        return NO_TRACKING
    if (database := sqlite_path(uri)) is not None:
        return sqlite_uri(database) + _query(uri)
    if re.search(r"\s", uri):  # It would hide the rest of a password from `without_password`.
        raise InputError("The tracking URI holds white space. Write a space as %20.")
    _check_scheme(uri, is_ambient=not (given or stored))
    return uri


def with_store(options: dict[str, Any], stored: str | None, folder: Path | None = None) -> dict[str, Any]:
    """Options for a stored study, with the URI resolved."""
    given = {key: value for key, value in options.items() if value is not None}
    uri = resolve_uri(given.get("tracking_uri"), stored, folder)
    return ({} if is_same_store(uri, stored, folder) else LEAVE_TO_SEND) | given | {"tracking_uri": uri}


def is_same_store(uri: str, stored: str | None, folder: Path | None) -> bool:
    if stored is None:
        return False
    stored = _after_move(stored, folder)
    return sqlite_path(uri) == sqlite_path(stored) if sqlite_path(uri) else without_password(uri) == stored


def sqlite_uri(database: Path) -> str:
    return SQLITE + str(database).replace("%", "%25").replace("?", "%3F")


def sqlite_path(uri: str) -> Path | None:
    """People put $PWD into a URI unescaped, so a folder that exists as it is written is the one that is meant."""
    if not uri.startswith(SQLITE):
        return None
    written = uri.removeprefix(SQLITE).removesuffix(_query(uri))
    literal, decoded = output_path(written), output_path(unquote(written))
    return literal if literal.parent.is_dir() and not decoded.parent.is_dir() else decoded


def sqlalchemy_uri(uri: str) -> str:
    """For MLflow. Which letters of a SQLite path must be escaped depends on SQLAlchemy's version."""
    if (database := sqlite_path(uri)) is None:
        return uri
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(database)).render_as_string() + _query(uri)


def is_database(uri: str) -> bool:
    """Any other store is a service, with a UI of its own."""
    return uri.startswith(SQLITE) or _scheme(uri) in DATABASES


def is_local(uri: str) -> bool:
    """Even localhost is not: it may be a tunnel, or a server that keeps its artifacts in the cloud."""
    return uri.startswith((SQLITE, "file:", "/"))


def without_password(text: str) -> str:
    """For a URI, or a message that quotes one."""
    text = _PASSWORD_IN_LOGIN.sub(r"\g<before>@", _WEB_LOGIN.sub(r"\g<before>", text))
    return _PASSWORD_IN_QUERY.sub(r"\g<before>", text)


def _scheme(uri: str) -> str:
    return re.split(r"[+:]", uri)[0]


def _query(uri: str) -> str:
    found = _QUERY.search(uri)
    return found[0] if found else ""


def _after_move(stored: str, folder: Path | None) -> str:
    """A SQLite store that was moved with the study is the nearest file of its name above the study."""
    database = sqlite_path(stored)
    if database is None or folder is None or database.exists() or folder.is_relative_to(database.parent):
        return stored
    if not database.parent.is_dir() and os.environ.get("MLFLOW_TRACKING_URI"):
        return stored  # The study may be from another machine, and the environment names this one's store.
    nearest = next((above / database.name for above in folder.parents if (above / database.name).is_file()), None)
    return sqlite_uri(nearest) + _query(stored) if nearest else stored


def _check_scheme(uri: str, is_ambient: bool) -> None:
    scheme = _scheme(uri)
    if scheme in SCHEMES or uri.partition(":")[0].lower() in entry_points(group="mlflow.tracking_store").names:
        return
    remedy = "Use sqlite:///FILE, a database or http(s) URI, a store that an installed MLflow plugin takes, or none."
    if scheme in PLUGINS:
        remedy = f"MLflow needs a plugin for it: run `pip install {PLUGINS[scheme]}`, or give another --tracking-uri."
    elif is_ambient:
        remedy += " --tracking-uri overrules it."
    origin = ", from MLFLOW_TRACKING_URI" if is_ambient else ""
    raise InputError(f"Cannot track to {without_password(uri)!r}{origin}. {remedy}")
