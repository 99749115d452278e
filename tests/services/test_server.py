"""A real tracking server, on SQLite and on PostgreSQL, and a study that does not depend on it."""

import json
import socket
import socketserver
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from mlflow import MlflowClient
from mlflow.server.auth.client import AuthServiceClient

import swarmsift
from swarmsift import Stopped, StudyError
from swarmsift.observer import Observer
from tests.support import ROOT
from tests.support.processes import finish, flags, kill_all, start, started_processes, wait_until
from tests.support.servers import Server
from tests.support.studies import QUICK, StopAfter, candidates, distinct_candidates, study
from tests.support.tracking import family, wait_for_any_server

PASSWORD = "c0rrect-h0rse-battery"


def assert_complete(uri, folder="study"):
    client, parent, children = family(uri, "swarmsift")
    rows, distinct = candidates(folder), distinct_candidates(folder)
    assert [int(child.data.tags["swarmsift.index"]) for child in children] == distinct["index"].tolist()
    assert [child.data.metrics["score"] for child in children] == pytest.approx(distinct.score.tolist())
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    assert len(client.get_metric_history(parent.info.run_id, "search/score")) == len(rows)
    budgets = [point.step for point in client.get_metric_history(parent.info.run_id, "search_score")]
    assert len(budgets) == len(set(budgets)) > 0
    return client, parent


def everything_written():
    return b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_a_team_server_on_postgresql_needs_a_login_and_no_password_is_written_anywhere(postgres, table):
    environment = {"MLFLOW_BACKEND_STORE_URI": postgres, "MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD}
    server = Server("--host", "0.0.0.0", "--workers", 2, **environment).start()
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{server.uri}/api/2.0/mlflow/experiments/get?experiment_id=0")

    login = server.uri.replace("//", f"//admin:{PASSWORD}@")
    printed = finish(start("run", table, *flags(**QUICK | {"tracking_uri": login}, out="study")))
    printed += finish(start("resume", "study", "--budget", 50, env={"MLFLOW_TRACKING_URI": login}))
    separate = {"MLFLOW_TRACKING_USERNAME": "admin", "MLFLOW_TRACKING_PASSWORD": PASSWORD}
    printed += finish(start("sync", "study", env=separate))
    printed += finish(start("sync", "study", "--tracking-uri", login.replace(PASSWORD, f"{PASSWORD}!")), code=1)

    client, parent = assert_complete(login)
    assert (
        json.loads(Path(client.download_artifacts(parent.info.run_id, "result.json", ".")).read_text())["budget"] == 50
    )
    runs = str(client.search_runs([parent.info.experiment_id]))
    for secret in (PASSWORD, postgres.split(":")[2].partition("@")[0]):
        assert secret not in "".join(printed) + runs
        assert secret.encode() not in everything_written()


def test_sync_fills_postgresql_directly_and_twice_doubles_nothing(postgres, table, cli):
    with pytest.raises(Stopped):
        study(table, observer=StopAfter(20), outer=0, workers=1)
    assert cli("sync", "study", "--tracking-uri", postgres).code == 0
    assert family(postgres, "swarmsift")[1].info.status == "KILLED"
    swarmsift.resume("study", tracking_uri="none")
    for _ in range(2):
        assert "is up to date" in cli("sync", "study", "--tracking-uri", postgres).stdout
        assert_complete(postgres)


def test_a_user_who_may_only_read_an_experiment_is_told_both_remedies(table, cli, monkeypatch):
    state = Path("server state").absolute()
    state.mkdir()
    settings = f"database_uri = sqlite:///{state}/auth.db\nadmin_username = admin\ndefault_permission = READ"
    (state / "auth.ini").write_text(f"[mlflow]\n{settings}\n")
    server = Server(MLFLOW_AUTH_ADMIN_PASSWORD=PASSWORD).start()
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "admin")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORD)
    MlflowClient(server.uri).create_experiment("swarmsift")
    AuthServiceClient(server.uri).create_user("bo", PASSWORD)

    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "bo")
    study(table, budget=2, outer=0, model="logistic")
    refused = cli("sync", "study", "--tracking-uri", server.uri)
    assert refused.code == 1
    assert "permission EDIT, or name an experiment of your own with --experiment" in refused.stderr
    assert cli("sync", "study", "--tracking-uri", server.uri, "--experiment", "bo").code == 0
    assert family(server.uri, "bo")[1].data.tags["mlflow.user"] == "bo"


def test_without_logins_the_server_listens_on_loopback_only():
    refused = start("--state", "state", "--host", "0.0.0.0", program=[str(ROOT / "mlflow" / "start.py")])
    assert "MLFLOW_AUTH_ADMIN_PASSWORD" in finish(refused, code=2)[1]
    Server().start()
    assert {link.laddr.ip for process in started_processes() for link in process.net_connections()} == {"127.0.0.1"}


class Waiting(Observer):
    """Counts the driver's waits for the store, of 0.05 seconds each. A slow machine makes no more of them."""

    def __init__(self):
        self.notes, self.seconds = [], 0.0

    def stage(self, description, remaining=None):
        if description == "Logging to MLflow":
            self.seconds += 0.05

    def note(self, message):
        self.notes.append(message)


@contextmanager
def slow_way_to(server, seconds):
    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as onward:
                threading.Thread(target=self.copy, args=(onward, self.request, seconds), daemon=True).start()
                self.copy(self.request, onward, 0)

        @staticmethod
        def copy(source, target, delay):
            with suppress(OSError):
                while data := source.recv(65536):
                    time.sleep(delay)
                    target.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}"
        relay.shutdown()


@pytest.mark.parametrize("fault", ["down", "slow", "silent"])
def test_the_command_returns_soon_after_the_search_and_sync_sends_the_rest(table, fault):
    server, observer = Server(), Waiting()
    if fault == "down":
        study(table, tracking_uri=server.uri, budget=100, observer=observer)
    else:
        with slow_way_to(server.start(), 0.3 if fault == "slow" else 1000) as uri:
            study(table, tracking_uri=uri, budget=100, observer=observer)
    assert 0 < observer.seconds < 15
    (note,) = observer.notes
    assert "Still to send" in note
    assert note.endswith("swarmsift sync study")

    if fault == "down":
        with pytest.raises(StudyError, match="is behind"):
            swarmsift.sync("study")
        server.start()
    swarmsift.sync("study", tracking_uri=server.uri)
    assert_complete(server.uri)


def test_a_server_that_is_killed_and_restarted_mid_run_is_caught_up_with(table, monkeypatch):
    wait_for_any_server(monkeypatch)
    server = Server().start()

    class Restarting(Observer):
        def progress(self, settled, total, best_score):
            if settled >= 60 and not hasattr(self, "restarted"):
                self.restarted = wait_until(lambda: len(children()) > 5)
                kill_all(started_processes())
                server.process.wait()
                server.start()

    def children():
        with suppress(AttributeError, ValueError):
            return family(server.uri, "swarmsift")[2]
        return []

    study(table, tracking_uri=server.uri, budget=120, outer=0, observer=Restarting())
    assert_complete(server.uri)
