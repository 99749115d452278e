import logging.handlers

import mlflow.utils.environment
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from swarmsift.delivery.model import save_model


def test_a_model_is_saved_quietly_where_pip_is_not_installed(tmp_path, monkeypatch):
    heard = logging.handlers.BufferingHandler(capacity=100)
    monkeypatch.setattr(logging.getLogger("mlflow"), "handlers", [heard])
    monkeypatch.setattr(mlflow.utils.environment, "_get_package_version", lambda name: None)
    save_model(make_pipeline(Ridge()).fit([[0], [1]], [0, 1]), tmp_path / "model", stock=True)
    assert "- pip\n" in (tmp_path / "model" / "conda.yaml").read_text()
    assert [record.getMessage() for record in heard.buffer] == []
