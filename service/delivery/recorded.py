"""What a saved model says of its own making, which shows whether it still works under other libraries."""

import json
import re
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsift.delivery.predictor import Predictor
from swarmsift.tables.settings import FileSettings

ANSWER_FILE = "example_answer.json"
# The libraries whose objects a model is made of. They do not promise to read those of another version.
MODEL_LIBRARIES = ("scikit-learn", "lightgbm")
TOLERANCE = 1e-6


def record_answer(path: Path, example: pd.DataFrame, answer: pd.DataFrame) -> None:
    record = {"row": example.to_dict("records")[0], "answer": answer.to_dict("records")[0]}
    (path / ANSWER_FILE).write_text(json.dumps(record, indent=1), encoding="utf-8")


def answers_as_recorded(model: Predictor, path: Path) -> bool:
    """False too for a model that was saved without a record."""
    if not (path / ANSWER_FILE).exists():
        return False
    record = json.loads((path / ANSWER_FILE).read_bytes())
    now = model.predict(pd.DataFrame([record["row"]]), FileSettings(), note=lambda text: None).select_dtypes("number")
    return np.allclose(now.iloc[0], [record["answer"][name] for name in now], rtol=TOLERANCE, atol=0)


def other_versions(path: Path) -> list[str]:
    """For each library that is not the one that the model was saved with, words that say so."""
    file = path / "requirements.txt"
    pinned = dict(re.findall(r"^([\w-]+)==(\S+)", file.read_text(), re.MULTILINE)) if file.exists() else {}
    changed = [name for name in MODEL_LIBRARIES if pinned.get(name, version(name)) != version(name)]
    return [f"{name} {pinned[name]} (this is {version(name)})" for name in changed]
