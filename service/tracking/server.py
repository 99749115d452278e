"""Starts an MLflow server: the UI on a study's store, or a team's tracking server."""

import io
import logging
import os
import secrets
import socket
import sys
from contextlib import redirect_stderr, redirect_stdout
from ipaddress import ip_address
from pathlib import Path
from typing import NoReturn

import psutil

from swarmsift.environment import MLFLOW_OFFLINE, environment
from swarmsift.errors import InputError, StudyError
from swarmsift.settings.tracking_uri import is_database, sqlalchemy_uri, sqlite_path, sqlite_uri, without_password
from swarmsift.storage.writing import write_text
from swarmsift.text import printable
from swarmsift.tracking import local_store

LOOPBACK = "127.0.0.1"
ADMIN_PASSWORD = "MLFLOW_AUTH_ADMIN_PASSWORD"
ALLOWED_HOSTS, ALLOWED_ORIGINS = "MLFLOW_SERVER_ALLOWED_HOSTS", "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS"
MIN_PASSWORD_LENGTH = 12  # MLflow's own rule.
ERRORS_ONLY = {"MLFLOW_LOGGING_LEVEL": "ERROR", "PYTHONWARNINGS": "ignore"}


def browse(uri: str, experiment: str, folder: Path | None, port: int) -> None:
    """Print links to a store's studies and, unless it has a UI of its own, become one."""
    if not is_database(uri):
        address = without_password(uri).rstrip("/")
        print(printable(f"This store has its own UI: {address}"))
        _print_links(address, _links(uri, experiment, folder))
        return
    _listen_on(LOOPBACK, port)
    os.environ.update(ERRORS_ONLY | dict(os.environ) | _server_variables(uri))  # Before MLflow is imported.
    address, links = f"http://{LOOPBACK}:{port}", _links(uri, experiment, folder)
    print(f"MLflow is starting, and Ctrl-C ends it. Open {address}/{links[0][1] if links else ''}")
    _print_links(address, links[1:])
    _serve_quietly(port)


def serve(uri: str, port: int, host: str, state: Path, workers: int, names: list[str]) -> NoReturn:
    """A tracking server, with its artifacts and any logins in `state`. Others reach it by `names`, or by its own."""
    authenticated = ADMIN_PASSWORD in os.environ
    if authenticated and len(os.environ[ADMIN_PASSWORD]) < MIN_PASSWORD_LENGTH:
        raise InputError(f"{ADMIN_PASSWORD} must have {MIN_PASSWORD_LENGTH} characters or more.")
    address = _listen_on(host, port, authenticated)
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = [f"--workers={workers}", f"--artifacts-destination={(state / 'artifacts').as_uri()}"]
    is_open = not ip_address(address).is_loopback
    variables = _names(host, port, names, is_open)
    if authenticated:
        options.append("--app-name=basic-auth")
        variables |= _logins(state)
    shown = socket.gethostname() if ip_address(address).is_unspecified else host
    print(f"MLflow is starting, and Ctrl-C ends it. Open http://{shown}:{port}", flush=True)
    command = [sys.executable, "-P", "-m", "mlflow", "server", f"--host={address}", f"--port={port}", *options]
    os.execve(sys.executable, command, os.environ | _server_variables(uri) | variables)  # So that signals reach it.


def _links(uri: str, experiment: str, folder: Path | None) -> list[tuple[str, str]]:
    """Each with its title. There are none for a service whose pages are not MLflow's own, or that cannot be asked."""
    if not (is_database(uri) or uri.startswith("http")):
        return []
    with environment(MLFLOW_HTTP_REQUEST_MAX_RETRIES="0", MLFLOW_HTTP_REQUEST_TIMEOUT="10", **MLFLOW_OFFLINE):
        from mlflow import MlflowClient

        from swarmsift.tracking.remedies import explain
        from swarmsift.tracking.views import pages

        try:
            if database := sqlite_path(uri):
                local_store.prepare(database)
            return list(pages(MlflowClient(sqlalchemy_uri(uri)), experiment, folder).items())
        except Exception as error:  # A store that is read-only, or asks for a login, can still be browsed.
            cause, remedy = explain(error)
            print(printable(f"There is no link to the studies: {cause}. {remedy or ''}"), file=sys.stderr)
            return []


def _listen_on(host: str, port: int, authenticated: bool = False) -> str:
    """The address, if a server may and can listen there."""
    try:
        address = socket.gethostbyname(host)
        if not (authenticated or ip_address(address).is_loopback):
            raise InputError(f"Anyone who reaches {host} could read and change every run. Set {ADMIN_PASSWORD}.")
        socket.create_server((address, port)).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --port.") from None
    return address


def _print_links(address: str, links: list[tuple[str, str]]) -> None:
    for title, page in links:
        print(printable(f"{title}: {address}/{page}"))


def _server_variables(uri: str) -> dict[str, str]:
    """The store goes by the environment, where other users cannot read a password."""
    store = {"MLFLOW_BACKEND_STORE_URI": sqlalchemy_uri(uri), "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    return MLFLOW_OFFLINE | store


def _serve_quietly(port: int) -> None:
    """MLflow's command prints advice on options that `ui` does not have. Its errors go to the log, which is kept."""
    from mlflow.cli import cli

    logging.getLogger("mlflow").handlers = [logging.StreamHandler(sys.stderr)]
    options = [f"--host={LOOPBACK}", f"--port={port}", "--workers=1", "--uvicorn-opts=--log-level=error"]
    sys.stdout.flush()
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            cli.main(["server", *options], standalone_mode=False)
    except SystemExit:
        raise StudyError("The MLflow server failed.") from None


def _names(host: str, port: int, names: list[str], is_open: bool) -> dict[str, str]:
    """MLflow checks each request's Host and a browser's Origin, and takes no host name for either unless told."""
    listed = _entries(ALLOWED_HOSTS)
    if is_open and not listed:
        links = [link for links in psutil.net_if_addrs().values() for link in links if link.family == socket.AF_INET]
        names = [*names, host, socket.gethostname(), socket.getfqdn(), *(link.address for link in links)]
    # Browsers write names in lower case. Without a port, a name is that of a proxy in front.
    hosts = [spelt for name in names for one in (name, f"{name}:{port}") for spelt in (one, one.lower())]
    if not (hosts or listed):
        return {}
    with environment(**MLFLOW_OFFLINE):
        from mlflow.server.security_utils import get_default_allowed_hosts

    exact = [one.replace(":*", f":{port}") for one in [*listed, *hosts]]
    origins = [f"{scheme}://{one}" for one in exact if "*" not in one for scheme in ("http", "https")]
    return {
        ALLOWED_HOSTS: ",".join(dict.fromkeys([*(listed or get_default_allowed_hosts()), *hosts])),
        ALLOWED_ORIGINS: ",".join(dict.fromkeys([*_entries(ALLOWED_ORIGINS), *origins])),
    }


def _entries(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def _logins(state: Path) -> dict[str, str]:
    key_file, config_file = state / "secret-key", state / "auth.ini"
    if not key_file.exists():
        write_text(key_file, secrets.token_hex(32))
        key_file.chmod(0o600)
    if not config_file.exists():
        write_text(
            config_file,
            "[mlflow]\n"
            f"database_uri = {sqlalchemy_uri(sqlite_uri(state / 'auth.db')).replace('%', '%%')}\n"
            "admin_username = admin\n"
            "# With READ, only an experiment's creator could log to it. Deleting takes MANAGE, which the creator has.\n"
            "default_permission = EDIT\n"
            "# Checking a password is slow by design, and a study makes three requests for each candidate.\n"
            "auth_cache_ttl_seconds = 60\n",
        )
    return {"MLFLOW_AUTH_CONFIG_PATH": str(config_file), "MLFLOW_FLASK_SERVER_SECRET_KEY": key_file.read_text()}
