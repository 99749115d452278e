"""Real MLflow stores."""

import json
import signal
import socket
import urllib.request
from contextlib import suppress
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift import Stopped
from tests.support.processes import finish, free_port, start, started_processes, wait_until
from tests.support.studies import StopAfter, candidates, distinct_candidates, study
from tests.support.tables import clinic, save
from tests.support.tracking import family, wait_for_any_server


@pytest.fixture(scope="module")
def uri(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"


def test_a_study_that_is_stopped_resumed_and_extended_is_one_parent_with_a_child_for_each_candidate(uri, monkeypatch):
    table = clinic().rename(columns={"glucose": '<script>a,"b"'})
    study(save(table), "first", tracking_uri=uri, experiment="other", budget=2, outer=0)
    with pytest.raises(Stopped):
        study(save(table), tracking_uri=uri, experiment="family", observer=StopAfter(20))
    swarmsift.resume("study")
    monkeypatch.chdir("first")
    result = swarmsift.resume("../study", budget=50)
    swarmsift.resume("../study")

    client, parent, children = family(uri, "family")
    rows, distinct = candidates("../study"), distinct_candidates("../study")
    logged = [
        (
            data.params["model"],
            {name: float(data.params[name]) for name in ("logistic.C", "svm.C") if name in data.params},
            json.loads(data.params["features"]),
            data.metrics["score"],
            data.metrics["n_features"],
        )
        for data in (child.data for child in children)
    ]
    assert logged == [
        (
            row.model,
            row[["logistic.C", "svm.C"]].dropna().to_dict(),
            json.loads(row.features),
            row.score,
            row.n_features,
        )
        for _, row in distinct.iterrows()
    ]
    assert parent.info.status == "FINISHED"
    assert parent.data.metrics["estimate"] == result.estimate.mean
    assert json.loads(parent.data.tags["best.features"]) == result.features
    curve = sorted(client.get_metric_history(parent.info.run_id, "search/best_score"), key=lambda point: point.step)
    assert [point.value for point in curve] == rows.score.cummax().tolist()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    model = mlflow.sklearn.load_model(f"runs:/{parent.info.run_id}/model")
    assert set(model.predict(table)) == {"ill", "well"}


def test_a_packed_study_logs_steps_a_table_and_only_the_best_children_with_whole_feature_lists(uri):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 300))).add_prefix("a rather long name for a column ")
    data = save(wide.assign(outcome=[0, 1] * 20))
    study(data, tracking_uri=uri, experiment="packed", pack="auto", outer=0, min_features=250)
    client, parent, children = family(uri, "packed")
    scores = pd.read_csv("study/candidates.csv").score
    (chosen,) = [child for child in children if "chosen" in child.data.tags]
    best = sorted(child.data.metrics["score"] for child in children)[-10:]
    assert best == pytest.approx(sorted(scores)[-10:])
    assert len(children) == 10 or (len(children) == 11 and chosen.data.metrics["score"] <= best[0])
    assert [model.name for model in client.search_logged_models([parent.info.experiment_id])] == ["model"]
    assert len(client.get_metric_history(parent.info.run_id, "search/score")) == 40
    assert {file.path for file in client.list_artifacts(parent.info.run_id)} == {
        "candidates.csv",
        "report.html",
        "result.json",
    }
    data = children[0].data
    assert (
        len(json.loads(data.params["features"]) + json.loads(data.params["features.2"])) == data.metrics["n_features"]
    )


def test_the_ui_serves_the_studys_store_on_loopback_and_a_server_gets_no_model_unasked(uri, table, monkeypatch):
    wait_for_any_server(monkeypatch)
    study(table, tracking_uri=uri, experiment="ui", budget=2, outer=0)
    port = free_port()
    server, address = start("ui", "study", "--port", port), f"http://127.0.0.1:{port}"

    def page():
        with suppress(OSError):
            return urllib.request.urlopen(address).read()

    assert b"MLflow" in wait_until(page)
    assert len(family(address, "ui")[2]) == 2
    listening = [link.laddr.ip for process in started_processes() for link in process.net_connections()]
    assert set(listening) == {"127.0.0.1"}

    for log_model in (False, True):
        study(table, f"{log_model}", tracking_uri=address, experiment=f"{log_model}", budget=2, log_model=log_model)
        client, parent, _ = family(address, f"{log_model}")
        assert len(client.search_logged_models([parent.info.experiment_id])) == log_model
        assert "model" not in [file.path for file in client.list_artifacts(parent.info.run_id)]
    server.send_signal(signal.SIGINT)
    wait_until(lambda: not started_processes())
    printed, errors = finish(server)
    assert ([address in line for line in printed.splitlines()], errors) == ([True] * 3, "")


def test_a_store_that_is_down_costs_a_note_and_never_gets_its_password_stored(table):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://me:s3cret@127.0.0.1:{closed.getsockname()[1]}"
        result = study(table, tracking_uri=down, observer=(observer := StopAfter()))
    assert result.features
    (note,) = observer.notes
    assert "Still to send" in note
    assert "s3cret" not in note
    assert not [file for file in Path("study").rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()]


def test_python_is_warned_of_a_store_that_refuses(table):
    with pytest.warns(UserWarning, match="--experiment /Users"):
        assert study(table, tracking_uri="databricks", budget=2, outer=0).features
