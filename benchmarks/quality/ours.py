"""swarmsift as a black box: a whole study on the training rows, and its delivered model on the test rows."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import swarmsift
from swarmsift.delivery.model import load_model


def study(method, train, target, test, seed):
    """`method` is a searcher, and then after colons a model, or `whole` to keep every column: sift:adaboost:whole."""
    train, test = (pd.DataFrame(rows).add_prefix("x") for rows in (train, test))
    whole = {"min_features": int((train.nunique() > 1).sum()), "budget": 40}
    searcher, *variants = method.split(":")
    options = {"searcher": searcher, "seed": seed, "outer": 0, "engine": "inline", "workers": 1, "tracking_uri": "none"}
    for variant in variants:
        options |= whole if variant == "whole" else {"model": variant}
    regression = target.dtype.kind == "f"
    options |= {"task": "regression"} if regression else {"positive": ["1"]}
    with tempfile.TemporaryDirectory() as folder:
        result = swarmsift.run(train.assign(y=target), target="y", out=Path(folder, "study"), **options)
        model = load_model(result.folder / "model")
    scores = model.predict(test) if regression else model.predict_proba(test)[:, 1]
    return np.array([int(name[1:]) for name in result.features]), scores
