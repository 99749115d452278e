"""A default local run listens on loopback only and makes no outside request."""

import os
import signal
import socket
import socketserver
import threading
import time
import urllib.request
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest

from tests.support.processes import JOURNALLING, finish, is_paused, pausing_at, start, started_processes
from tests.support.tables import clinic, save

pytestmark = pytest.mark.skipif(
    [name for name, link in psutil.net_if_stats().items() if link.isup] != ["lo"],
    reason="needs a network namespace with only loopback, as in .ci/run, so that a fault reaches nobody",
)


@pytest.fixture
def proxy():
    class Recorder(socketserver.StreamRequestHandler):
        def handle(self):
            server.requests.append(self.rfile.readline())
            self.wfile.write(b"HTTP/1.0 204 No Content\r\n\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urllib.request.build_opener(urllib.request.ProxyHandler({"http": server.url})).open("http://mock.invalid/")
        assert len(server.requests) == 1
        server.requests.clear()
        yield server
        server.shutdown()


def is_loopback(address):
    ip = ip_address(address)
    return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback


def test_a_default_run_keeps_to_itself(proxy, monkeypatch):
    # Nothing that the test set-up does for privacy may hide what the product does. MLflow also keeps quiet in CI.
    for name in list(os.environ):
        if name.upper().startswith(("RAY_", "MLFLOW_", "PYTEST_", "CI", "GITHUB_", "NO_PROXY", "DO_NOT_TRACK")):
            monkeypatch.delenv(name)
    (home := Path("home").absolute()).mkdir()
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy.url)
    table = clinic().assign(patient_id=[f"PRIVATE{n}" for n in range(120)])
    table.loc[0, "glucose"] = 123.456789
    arguments = ["run", save(table), "--target", "outcome", "--budget", 20]
    process = start(*arguments, env={"HOME": str(home), **proxies}, program=pausing_at(JOURNALLING, 15))

    listening = set()
    while process.poll() is None:
        is_held = is_paused(process)  # So at least one look is taken in mid-search, however fast that is.
        for member in started_processes():
            with suppress(psutil.Error):
                links = member.net_connections()
                listening |= {
                    link.laddr for link in links if link.status == "LISTEN" and link.type == socket.SOCK_STREAM
                }
        if is_held:
            process.send_signal(signal.SIGCONT)
        time.sleep(0.2)
    finish(process)

    assert len(listening) > 3
    assert [address for address in listening if not is_loopback(address.ip)] == []
    assert proxy.requests == []
    assert [
        file for file in home.rglob("*") if file.is_file() and "matplotlib" not in file.parts
    ] == []  # Its font list.
    stored = b"".join(file.read_bytes() for file in [Path("mlflow.db"), *Path("mlartifacts").glob("*/artifacts/*.*")])
    assert b"glucose" in stored
    assert b"PRIVATE" not in stored
    assert b"123.456" not in stored
