from pathlib import Path

import pytest
from sqlalchemy import make_url

from swarmsift import InputError
from swarmsift.settings.tracking_uri import (
    resolve_uri,
    sqlalchemy_uri,
    sqlite_path,
    sqlite_uri,
    with_store,
    without_password,
)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("postgresql://me:p@ss:w/rd@db/mlflow", "postgresql://me@db/mlflow"),
        ("postgresql://db:5432/mlflow?user=me&password=x&a=1", "postgresql://db:5432/mlflow?user=me&password=&a=1"),
        ("http://host:5000/path", "http://host:5000/path"),
        ("https://me:p@ss@host/path", "https://host/path"),
        ("https://token@host", "https://host"),
        ("sqlite:////home/a@b/mlflow.db", "sqlite:////home/a@b/mlflow.db"),
    ],
)
def test_passwords_are_removed_from_a_uri(given, expected):
    assert without_password(given) == expected


def test_leave_to_send_the_model_does_not_carry_over_to_another_store():
    assert "log_model" not in with_store({"tracking_uri": "http://me:secret@ours"}, "http://ours")
    assert with_store({"tracking_uri": "http://theirs", "log_model": None}, "http://ours")["log_model"] is False
    assert with_store({"tracking_uri": "http://theirs", "log_model": True}, "http://ours")["log_model"] is True


def test_nor_does_the_name_to_register_it_under():
    assert "register" not in with_store({}, "http://ours")
    assert with_store({"tracking_uri": "http://theirs"}, "http://ours")["register"] == ""


@pytest.mark.parametrize("name", ["what next?", "100%25 done", "100% done", "a?b=c"])
def test_a_sqlite_path_is_taken_escaped_or_as_the_shell_wrote_it(name, monkeypatch):
    Path(name).mkdir()
    monkeypatch.chdir(name)
    database, uri = Path.cwd() / "mlflow.db", resolve_uri(None)
    assert make_url(sqlalchemy_uri(uri)).database == str(database)
    assert resolve_uri(uri) == resolve_uri(f"sqlite:///{database}") == resolve_uri(None, uri) == uri
    assert resolve_uri("sqlite:///mlflow.db?timeout=60") == f"{uri}?timeout=60"
    assert sqlite_path(f"{uri}?timeout=60") == database


def test_a_store_that_moved_with_its_study_is_found_from_anywhere():
    study, stored = Path("after/studies/study").absolute(), sqlite_uri(Path("before/team.db").absolute())
    study.mkdir(parents=True)
    assert resolve_uri(None, stored, study) == sqlite_uri(Path("mlflow.db").absolute())
    Path("after/team.db").touch()
    assert with_store({}, stored, study) == {"tracking_uri": sqlite_uri(Path("after/team.db").absolute())}


@pytest.mark.parametrize(
    ("uri", "remedy"),
    [
        ("azureml://region.example/mlflow/v1.0/x", "pip install azureml-mlflow"),
        ("arn:aws:sagemaker:region:1:mlflow-tracking-server/x", "pip install sagemaker-mlflow"),
        ("./mlruns", "--tracking-uri overrules it"),
    ],
)
def test_a_store_that_no_installed_plugin_takes_is_refused_with_its_remedy(uri, remedy, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(InputError, match=f"from MLFLOW_TRACKING_URI.*{remedy}"):
        resolve_uri(None)
