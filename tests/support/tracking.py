"""What a study leaves in an MLflow store."""

import math

import mlflow


def family(uri, experiment):
    client = mlflow.MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len(children) == len(runs) - 1
    return client, parent, sorted(children, key=lambda run: int(run.data.tags["swarmsift.index"]))


def wait_for_any_server(monkeypatch):
    """A study gives a server only seconds to catch up, and a loaded machine can need more."""
    monkeypatch.setattr("swarmsift.tracking.tracker.REMOTE_PATIENCE_SECONDS", math.inf)
    monkeypatch.setattr("swarmsift.tracking.tracker.BACKLOG_SECONDS", math.inf)
