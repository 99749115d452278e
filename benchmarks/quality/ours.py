"""swarmsift as a black box: a whole study on the training rows, and its delivered model on the test rows."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import swarmsift
from swarmsift.delivery.model import load_model

# Constants that undo our changes to a paper's method.
AS_PUBLISHED = {}


def study(method, train, target, test, seed):
    """`method` is a searcher, then any of: a model, `whole` to keep every column, `published` for the paper's form."""
    searcher, *variants = method.split(":")
    options = {"searcher": searcher, "seed": seed, "outer": 0, "engine": "inline", "workers": 1, "tracking_uri": "none"}
    for variant in variants:
        special = {"whole": {"min_features": train.shape[1], "budget": 40}, "published": {"constants": AS_PUBLISHED}}
        options |= special.get(variant, {"model": variant})
    regression = target.dtype.kind == "f"
    options |= {"task": "regression"} if regression else {"positive": ["1"]}
    train, test = (pd.DataFrame(rows).add_prefix("x") for rows in (train, test))
    with tempfile.TemporaryDirectory() as folder:
        result = swarmsift.run(train.assign(y=target), target="y", out=Path(folder, "study"), **options)
        model = load_model(result.folder / "model")
    scores = model.predict(test) if regression else model.predict_proba(test)[:, 1]
    return np.array([int(name[1:]) for name in result.features]), scores
