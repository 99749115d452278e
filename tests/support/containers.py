"""A Docker engine of the tests' own, which shares nothing with one that the machine may have."""

import json
import os
import secrets
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support import ROOT
from tests.support.hosts import require_isolation
from tests.support.processes import wait_until

INSTALLED = ROOT / ".venv" / "docker"  # By .ci/docker-engine and .ci/docker-images.
PATH = f"{INSTALLED}/engine/usr/sbin:{INSTALLED}/engine/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin"
COMPOSE = [INSTALLED / "compose/bin/docker-compose", "--env-file", os.devnull, "--file", ROOT / "docker/compose.yaml"]
SECRETS = {name: secrets.token_hex(16) for name in ("RAY_AUTH_TOKEN", "POSTGRES_PASSWORD", "MLFLOW_ADMIN_PASSWORD")}

# All its processes end with it, and it ends with the tests, even if they are killed.
NAMESPACES = ["setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
# A /run of its own hides the machine's containerd. It also holds the images and volumes, so none is left behind.
BOOT = 'mount -t tmpfs tmpfs /run && exec tini -- dockerd --config-file "$0"'


class Engine:
    def __init__(self, folder):
        self.folder = folder
        socket = f"unix://{folder}/docker.sock"
        self.environment = {"PATH": PATH, "HOME": str(folder), "DOCKER_HOST": socket} | SECRETS
        settings = {
            "hosts": [socket],
            "data-root": "/run/data",
            "deprecated-key-path": f"{folder}/key.json",
            "cgroup-parent": "/swarmsift-tests",
            "storage-driver": "overlay2",
            "iptables": False,
            "ip-masq": False,
        }
        (folder / "daemon.json").write_text(json.dumps(settings))
        with (folder / "engine.log").open("w") as log:
            command = [*NAMESPACES, "sh", "-c", BOOT, folder / "daemon.json"]
            self._unshare = subprocess.Popen(command, env={"PATH": PATH}, stdout=log, stderr=log)

    def is_up(self):
        if self._unshare.poll() is not None:
            log = (self.folder / "engine.log").read_text()[-3000:]
            pytest.fail(f"This machine cannot run a Docker engine:\n{log}", pytrace=False)
        return subprocess.run(["docker", "version"], env=self.environment, capture_output=True).returncode == 0

    def run(self, *command, **options):
        ran = subprocess.run(command, env=self.environment, capture_output=True, text=True, **options)
        assert ran.returncode == 0, ran.stdout[-3000:] + ran.stderr[-3000:]
        return ran.stdout

    def docker(self, *arguments):
        return self.run("docker", *arguments)

    def compose(self, *arguments, **options):
        return self.run(*COMPOSE, *arguments, **options)

    def processes(self):
        """The engine's, and those in its containers."""
        return psutil.Process(self._unshare.pid).children(recursive=True)

    def stop(self):
        if self._unshare.poll() is None:
            for init in psutil.Process(self._unshare.pid).children():
                init.terminate()
        self._unshare.wait()


@contextmanager
def running_engine():
    require_isolation()
    with tempfile.TemporaryDirectory() as folder:  # One of pytest's may be too long for a socket's path.
        engine = Engine(Path(folder))
        try:
            wait_until(engine.is_up)
            yield engine
        finally:
            engine.stop()
