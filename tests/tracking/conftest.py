import shutil
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

import mlflow
import pytest

from swarmsift.tracking import local_store
from tests.support.studies import study
from tests.support.tables import clinic, save
from tests.support.tracking import default_store


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    """An empty store and an untracked study, which cost seconds to make."""
    folder = tmp_path_factory.mktemp("templates")
    local_store.prepare(folder / "mlflow.db")
    table = clinic().rename(columns={"glucose": "![a](http://host/a) <b>_x_", "pressure": "blood_pressure"})
    with chdir(folder):
        study(save(table), model="logistic", budget=6, min_features=2, drop=["noise 5"])
    return folder


@pytest.fixture
def client(templates):
    """Of an empty store in the working directory, beside a finished study that it does not have yet."""
    shutil.copy(templates / "mlflow.db", "mlflow.db")
    with closing(sqlite3.connect("mlflow.db")) as connection, connection:
        location = local_store.artifacts_uri(Path("mlflow.db").absolute())
        connection.execute("UPDATE experiments SET artifact_location = ?", [location])
    shutil.copytree(templates / "study", "study")
    return mlflow.MlflowClient(default_store())
