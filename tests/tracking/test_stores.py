"""Stores that move, lie in odd places, or refuse. The writer runs in this process, on a real store."""

import shutil
import stat
import sys
from pathlib import Path

import mlflow
import pytest
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from swarmsift.settings.tracking_uri import resolve_uri, sqlalchemy_uri
from tests.support.tracking import default_store, family, send, stored_files, studies


def is_private(folder):
    return stat.S_IMODE(Path(folder).stat().st_mode) == 0o700


def into(folder):
    Path(folder).mkdir()
    for name in ("mlflow.db", "study"):
        shutil.move(name, folder)
    return folder


@pytest.mark.parametrize("way", [shutil.move, shutil.copytree], ids=["renamed", "copied"])
def test_a_store_that_was_moved_finds_its_artifacts_and_keeps_them_private(client, templates, monkeypatch, way):
    top = Path.cwd()
    monkeypatch.chdir(into("before"))
    send("study", register="name")
    way(top / "before", top / "after")
    left_behind = stored_files(top / "before")
    monkeypatch.chdir(top / "after")
    assert send("study").done

    uri = default_store()
    run = family(uri, "swarmsift")[1]
    assert run.info.artifact_uri.startswith(Path.cwd().as_uri())
    assert len(mlflow.MlflowClient(uri).list_artifacts(run.info.run_id)) == 3
    model = mlflow.artifacts.download_artifacts("models:/name/1", tracking_uri=uri, registry_uri=uri)
    assert stored_files(model) == stored_files("study/model")

    mlflow.MlflowClient(uri).delete_run(run.info.run_id)
    shutil.rmtree("mlartifacts")
    assert send("study").done
    assert is_private("mlartifacts")
    assert stored_files("mlartifacts")
    assert stored_files(top / "before") == left_behind
    assert (top / "before").exists() == (way is shutil.copytree)


@pytest.mark.parametrize("name", ["what next?", "100%25 done", "a#b&c=é"])
def test_a_working_directory_of_any_name_holds_the_store(client, monkeypatch, name):
    top = Path.cwd()
    monkeypatch.chdir(into(name))
    assert send("study", resolve_uri(None), register="name").done
    uri = sqlalchemy_uri(resolve_uri(None))
    assert studies(uri)["study"].info.status == "FINISHED"
    model = mlflow.artifacts.download_artifacts("models:/name/1", tracking_uri=uri, registry_uri=uri)
    assert stored_files(model) == stored_files("study/model")
    assert is_private("mlartifacts")
    assert [path.name for path in top.iterdir()] == [name]


@pytest.mark.parametrize("failing", ["candidates.csv", "requirements.txt"])
def test_a_failing_artifact_store_withholds_nothing_else_and_no_file_is_sent_twice(client, monkeypatch, failing):
    sent, log_artifact = [], LocalArtifactRepository.log_artifact

    def unreliable(self, file, *arguments):
        if Path(file).name == failing and failing not in sent:
            sent.append(failing)
            raise OSError(28, "No space left on device")
        log_artifact(self, file, *arguments)
        sent.append(file if "model" in Path(file).parts else Path(file).name.upper())

    monkeypatch.setattr(LocalArtifactRepository, "log_artifact", unreliable)
    progress = send("study", register="name")
    assert "artifact store failed: [Errno 28] No space" in progress.error
    assert Path("mlartifacts").absolute().as_uri() in progress.remedy
    assert progress.files[-2:] == ["the model", "its registration"]
    _, run, children = family(default_store(), "swarmsift")
    assert {one.info.status for one in [run, *children]} == {"FINISHED"}
    assert "estimate" in run.data.metrics
    assert len(children) == 6
    assert client.search_registered_models() == []

    assert send("study", register="name").version == "1"
    assert len(sent) == len(set(sent)) == 1 + 3 + len(stored_files("study/model"))
    assert [model.status for model in client.search_logged_models([run.info.experiment_id])] == ["READY"]


def test_a_deleted_experiment_names_two_remedies_and_both_work(client):
    experiment = client.create_experiment("swarmsift", Path("mlartifacts").absolute().as_uri())
    client.delete_experiment(experiment)
    refused = send("study")
    assert "was deleted" in refused.error
    assert f"mlflow experiments restore --experiment-id {experiment}" in refused.remedy
    assert "--experiment" in refused.remedy
    assert send("study", experiment="another").done
    client.restore_experiment(experiment)
    assert send("study").done


def test_databricks_is_not_asked_for_an_experiment_that_it_cannot_have(client):
    refused = send("study", "databricks")
    assert not refused.connected
    assert "--experiment /Users/YOUR-LOGIN/swarmsift" in refused.remedy


def test_a_file_that_is_no_store_is_named_and_left_alone(client):
    Path("mlflow.db").write_text("my notes " * 100)
    assert "Move it away" in send("study").remedy
    assert Path("mlflow.db").read_text() == "my notes " * 100


def test_a_missing_library_is_named(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    client.create_experiment("swarmsift", "s3://bucket/folder")
    assert send("study").remedy == "Run `pip install boto3`."
    assert studies(default_store())["study"].info.status == "FINISHED"
