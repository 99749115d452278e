"""docs/tutorial.md, as it is written."""

import os
import socket
import sys
from pathlib import Path
from subprocess import STDOUT

from tests.support import ROOT
from tests.support.processes import start, wait_until
from tests.support.tutorials import steps

SHELL = ["-c", "import os, sys; os.execlp('bash', 'bash', '-c', sys.argv[1])"]


def test_the_tutorial_prints_what_its_page_shows():
    Path("examples").symlink_to(ROOT / "examples")
    Path("tutorial").mkdir()
    active = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = []
    for step in steps("tutorial.md"):
        process = start(step.command, program=SHELL, env=active, cwd="tutorial", stderr=STDOUT)
        if step.command.startswith("mlflow models serve"):
            wait_until(lambda server=process: server.poll() is not None or is_listening(5001))
            assert process.poll() is None, process.stdout.read()
        else:
            output, _ = process.communicate()
            step.check(output)
            assert process.returncode == (2 if step.shown.startswith("Error") else 0), output
        ran.append(step.command.split()[0])
    assert {"swarmsift", "mlflow", "curl"} <= set(ran)
    assert Path("tutorial/readmission/report.html").exists()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
