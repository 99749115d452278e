"""Starts an MLflow tracking server for swarmsift.

It uses SQLite in the state folder, or the database in MLFLOW_BACKEND_STORE_URI. It listens on
loopback, unless MLFLOW_AUTH_ADMIN_PASSWORD turns logins on.
"""

import argparse
import os
from pathlib import Path

from swarmsift.errors import InputError
from swarmsift.settings.tracking_uri import sqlite_uri
from swarmsift.tracking.server import LOOPBACK, serve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--state", type=Path, default="~/swarmsift-mlflow", help="for artifacts, logins and SQLite")
    parser.add_argument("--host", default=LOOPBACK)
    parser.add_argument("--name", action="append", default=[], help="a name that others reach it by, beside its own")
    parser.add_argument("--port", type=int, default=5000)
    parser.add_argument("--workers", type=int, default=1, help="more than 1 only with PostgreSQL")
    options = parser.parse_args()

    state = options.state.expanduser().absolute()
    uri = os.environ.get("MLFLOW_BACKEND_STORE_URI") or sqlite_uri(state / "mlflow.db")
    if options.workers > 1 and uri.startswith("sqlite"):
        parser.error("SQLite wants a single writer: use --workers 1, or PostgreSQL")
    try:
        serve(uri, options.port, options.host, state, options.workers, options.name)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
