from pathlib import Path

import pytest
from ray.util import client
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import swarmsift


def test_an_open_ray_client_session_is_refused_before_anything_starts(table, monkeypatch):
    monkeypatch.setattr(client.ray, "is_connected", lambda: True)
    with pytest.raises(swarmsift.InputError, match="ray job submit"):
        swarmsift.run(table, target="outcome", out="study")
    assert not Path("study").exists()
    search, iris = swarmsift.SiftSearchCV(DecisionTreeClassifier(), budget=1, cv=2), load_iris(return_X_y=True)
    assert search.fit(*iris).best_score_ > 0.9
    with pytest.raises(swarmsift.InputError, match="ray job submit"):
        search.set_params(address="auto").fit(*iris)
