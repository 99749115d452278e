"""The MLflow UI on a study's store."""

import os
import socket
import sys
from typing import NoReturn

from swarmsift.environment import MLFLOW_OFFLINE
from swarmsift.errors import InputError
from swarmsift.tracking.store import NO_TRACKING, sqlite_path

LOOPBACK = "127.0.0.1"


def check_servable(uri: str, port: int) -> None:
    if uri == NO_TRACKING:
        raise InputError("This study was run with --tracking-uri none, so MLflow has nothing to show.")
    if (database := sqlite_path(uri)) and not database.exists():
        raise InputError(f"There is no MLflow store at {database}. Name a study folder, or give --tracking-uri.")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Give another --port."
        ) from None


def serve(uri: str, port: int) -> NoReturn:
    """Become the server, so that signals reach it."""
    # The store goes by the environment, where other users cannot read a password.
    variables = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port)]
    os.execve(sys.executable, [*command, "--workers", "1"], os.environ | MLFLOW_OFFLINE | variables)
