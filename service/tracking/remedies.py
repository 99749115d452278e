"""A store's errors in words, with the remedy for those that waiting will not cure."""

import re

from mlflow import MlflowException
from requests import ConnectionError as Unreachable
from requests import Timeout

from swarmsift.settings.tracking_uri import without_password
from swarmsift.tracking.messages import SLOW

MESSAGE_LENGTH = 300
UNREACHABLE = "it cannot be reached"
PACKAGES = {"psycopg2": "psycopg2-binary", "botocore": "boto3", "MySQLdb": "mysqlclient"}
PACKAGES |= {"google": "google-cloud-storage", "azure": "azure-storage-blob azure-identity"}


class Refusal(Exception):
    """An error that needs the user."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


def explain(error: Exception) -> tuple[str, str | None]:
    """The cause and any remedy, which `sync` is to follow."""
    lines = without_password(str(error)).strip().splitlines() or [type(error).__name__]
    cause = lines[0][:MESSAGE_LENGTH]
    if isinstance(error, Refusal):
        return cause, error.remedy
    if isinstance(error, ModuleNotFoundError) and error.name:
        module = error.name.partition(".")[0]
        return cause, f"Run `pip install {PACKAGES.get(module, module)}`."
    if isinstance(error.__context__, Timeout):
        return SLOW, None
    if isinstance(error.__context__, Unreachable) and "SSL" not in str(error):
        return UNREACHABLE, None
    code = error.error_code if isinstance(error, MlflowException) else None
    if "Invalid Host header" in str(error):
        return "it does not answer to that name", "Start the server with that name in --name, or use another of its."
    if code == "UNAUTHENTICATED" or re.search(r"\berror code 401\b", cause):
        return "the login is missing or wrong", "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
    if code == "PERMISSION_DENIED":
        remedy = "Ask the server's admin for the permission EDIT, or name an experiment of your own with --experiment."
        return "this user may not write there", remedy
    if re.search(r"password authentication failed|no password supplied|Access denied for user", str(error)):
        return "the database's password is missing or wrong", "Give it in MLFLOW_TRACKING_URI, or in PGPASSWORD."
    if "got unsupported URI" in str(error):
        return "the plugin for it did not load", "Install the plugin again. With --verbose, `resume` shows its error."
    if "mlflow db upgrade" in str(error):
        return "its tables are of another version of MLflow", "Back it up, and run `mlflow db upgrade` on it."
    if re.search(r"file is not a database|disk image is malformed", str(error)):
        return "the file is damaged, or is no MLflow store", "Move it away, or name another with --tracking-uri."
    if isinstance(error, PermissionError) or re.search(r"readonly database|unable to open database", str(error)):
        return cause, "Make the store's file and folder writable, or name another store with --tracking-uri."
    return cause, None
