"""What a study leaves in an MLflow store."""

import math
from pathlib import Path

import mlflow

from swarmsift.environment import undisturbed
from swarmsift.settings.tracking_uri import sqlite_uri
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.tracking.messages import Ending
from swarmsift.tracking.sources import FolderSource
from swarmsift.tracking.writer import Writer
from swarmsift.workflow.syncing import in_words


def default_store():
    return sqlite_uri(Path.cwd() / "mlflow.db")


def send(folder, uri=None, **options):
    """As `sync`, with the writer in this process: starting one costs more than a small study."""
    study = StudyFolder(folder)
    settings = study.read_settings().changed(tracking_uri=uri or default_store(), **options)
    writer = Writer(FolderSource(path=study.path), settings, _raise_unless_remedied)
    result = study.current_result()
    writer.end(Ending(description=in_words(result) if result else []))
    with undisturbed():
        try:
            writer.run()
        finally:
            mlflow.set_tracking_uri(None)
    return writer.progress


def _raise_unless_remedied(progress):
    """The writer would try again for ever."""
    assert progress.remedy or not progress.error, progress.error


def family(uri, experiment):
    """Of an experiment that holds one study."""
    client = mlflow.MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len(children) == len(runs) - 1
    return client, parent, sorted(children, key=lambda run: int(run.data.tags["swarmsift.index"]))


def studies(uri, experiment="swarmsift"):
    """Their runs, by name."""
    client = mlflow.MlflowClient(uri)
    found = client.get_experiment_by_name(experiment)
    runs = client.search_runs([found.experiment_id], "tags.kind = 'study'") if found else []
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs)
    return by_name


def stored_files(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def wait_for_any_server(monkeypatch):
    """A study gives a server only seconds to catch up, and a loaded machine can need more."""
    monkeypatch.setattr("swarmsift.tracking.tracker.REMOTE_PATIENCE_SECONDS", math.inf)
    monkeypatch.setattr("swarmsift.tracking.tracker.BACKLOG_SECONDS", math.inf)
