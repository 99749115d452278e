"""Real servers."""

import glob
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.support import ROOT
from tests.support.processes import free_port, start, wait_until


def postgres_program(name):
    return max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))  # noqa: PTH207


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
            return urllib.request.urlopen(f"{self.uri}/health").status == 200
