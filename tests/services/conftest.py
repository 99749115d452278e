import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.hosts import lab, require_isolation  # noqa: F401
from tests.support.processes import free_port, wait_until
from tests.support.servers import postgres_program


@pytest.fixture(autouse=True)
def isolated():
    require_isolation()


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
