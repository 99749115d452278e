"""Starts an MLflow server: the UI on a study's store, or a team's tracking server."""

import os
import secrets
import socket
import sys
from ipaddress import ip_address
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote, urlencode

from swarmsift.environment import MLFLOW_OFFLINE, environment
from swarmsift.errors import InputError
from swarmsift.settings.tracking_uri import sqlite_path
from swarmsift.storage.writing import write_text

LOOPBACK = "127.0.0.1"
ADMIN_PASSWORD = "MLFLOW_AUTH_ADMIN_PASSWORD"
MIN_PASSWORD_LENGTH = 12  # MLflow's own rule.


def studies_page(uri: str, experiment: str) -> str:
    """The UI's list of an experiment's studies. Its front page is about language models."""
    with environment(**MLFLOW_OFFLINE):
        from mlflow import MlflowClient

        found = MlflowClient(uri).get_experiment_by_name(experiment) if sqlite_path(uri) else None
    runs = f"/{found.experiment_id}/runs" if found else ""
    query = {"workflowType": "machine_learning"} | ({"searchFilter": "tags.kind = 'study'"} if found else {})
    return f"/#/experiments{runs}?{urlencode(query, quote_via=quote)}"


def serve(
    uri: str, port: int, host: str = LOOPBACK, state: Path | None = None, workers: int = 1, page: str = ""
) -> NoReturn:
    """Become the server, so that signals reach it. With a `state` folder it keeps artifacts, and can have logins."""
    authenticated = state is not None and ADMIN_PASSWORD in os.environ
    if authenticated and len(os.environ[ADMIN_PASSWORD]) < MIN_PASSWORD_LENGTH:
        raise InputError(f"{ADMIN_PASSWORD} must have {MIN_PASSWORD_LENGTH} characters or more.")
    try:
        address = socket.gethostbyname(host)
        if not (authenticated or ip_address(address).is_loopback):
            raise InputError(f"Anyone who reaches {host} could read and change every run. Set {ADMIN_PASSWORD}.")
        socket.create_server((address, port)).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --port.") from None

    command = [sys.executable, "-P", "-m", "mlflow", "server", f"--host={address}", f"--port={port}"]
    command.append(f"--workers={workers}")
    # The store goes by the environment, where other users cannot read a password.
    variables = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    if state is not None:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        command.append(f"--artifacts-destination={state / 'artifacts'}")
        if authenticated:
            command.append("--app-name=basic-auth")
            variables |= _logins(state)
    print(f"MLflow is starting, and Ctrl-C ends it. Open http://{host}:{port}{page}", flush=True)
    os.execve(sys.executable, command, os.environ | MLFLOW_OFFLINE | variables)


def _logins(state: Path) -> dict[str, str]:
    key_file, config_file = state / "secret-key", state / "auth.ini"
    if not key_file.exists():
        write_text(key_file, secrets.token_hex(32))
        key_file.chmod(0o600)
    if not config_file.exists():
        write_text(
            config_file,
            "[mlflow]\n"
            f"database_uri = sqlite:///{str(state / 'auth.db').replace('%', '%%')}\n"
            "admin_username = admin\n"
            "default_permission = READ\n"
            "# Checking a password is slow by design, and a study makes three requests for each candidate.\n"
            "auth_cache_ttl_seconds = 60\n",
        )
    return {"MLFLOW_AUTH_CONFIG_PATH": str(config_file), "MLFLOW_FLASK_SERVER_SECRET_KEY": key_file.read_text()}
