import glob
import secrets
import shutil
import socket
import subprocess
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.helpers import ROOT, start, wait_until
from tests.hosts import lab, require_isolation  # noqa: F401


@pytest.fixture(autouse=True)
def isolated():
    require_isolation()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_program(name):
    return max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))  # noqa: PTH207


@pytest.fixture
def postgres():
    """The URI of an empty database, with a password."""
    folder, port, password = Path(tempfile.mkdtemp(dir="/tmp")), free_port(), secrets.token_hex(8)
    (folder / "password").write_text(password)
    shutil.chown(folder, "postgres")
    as_owner = {"user": "postgres", "cwd": folder, "stdout": subprocess.DEVNULL}
    initdb = [postgres_program("initdb"), "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "data"]
    subprocess.run(initdb, check=True, **as_owner)
    with subprocess.Popen(
        [postgres_program("postgres"), "-D", "data", "-p", str(port), "-k", folder], **as_owner
    ) as server:
        wait_until(lambda: not subprocess.call([postgres_program("pg_isready"), "-qh", "127.0.0.1", "-p", str(port)]))
        yield f"postgresql+psycopg2://postgres:{password}@127.0.0.1:{port}/postgres"
        server.send_signal(2)
    shutil.rmtree(folder)


class Server:
    """mlflow/start.py."""

    def __init__(self, *options, **environment):
        self.port, self.options, self.environment = free_port(), options, environment
        self.uri = f"http://127.0.0.1:{self.port}"

    def start(self):
        with Path("server.log").open("a") as log:
            arguments = ["--state", "server state", "--port", self.port, *self.options]
            program = [str(ROOT / "mlflow" / "start.py")]
            self.process = start(*arguments, program=program, env=self.environment, stdout=log, stderr=log)
        wait_until(self._is_up)
        return self

    def _is_up(self):
        assert self.process.poll() is None, Path("server.log").read_text()[-3000:]
        with suppress(OSError):
            return urllib.request.urlopen(f"{self.uri}/health", timeout=5).status == 200
