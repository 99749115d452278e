"""Which tables each suite holds, and how their rows are split.

for name in SUITES["ordinary"]:
    for train, test, target, task in splits(name, seed=0):
        ...
"""

from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.quality import frames, tables

TRAINING_SHARE = 0.7
MAX_TRAINING_ROWS = 700
MAX_TEST_ROWS = 3000


def _padded(names):
    return [f"{name}+" for name in names]


SUITES = {
    "ordinary": list(frames.ORDINARY),
    "ordinary-held-out": list(frames.ORDINARY_HELD_OUT),
    "many-class": list(frames.MANY_CLASS),
    "many-class-held-out": list(frames.MANY_CLASS_HELD_OUT),
    "regression": list(frames.REGRESSION),
    "regression-held-out": list(frames.REGRESSION_HELD_OUT),
    "plain": tables.DEVELOPMENT,
    "padded": _padded(tables.DEVELOPMENT),
    "held-out": tables.HELD_OUT,
    "held-out-padded": _padded(tables.HELD_OUT[:3]),  # The others are wide already.
    "generated": tables.GENERATED,
    "plain-regression": tables.REGRESSION,
    "padded-regression": _padded(tables.REGRESSION),
}


class Split(NamedTuple):
    """Both frames hold the target column. With two classes it is 0 or 1, and 1 is positive."""

    train: pd.DataFrame
    test: pd.DataFrame
    target: str
    task: str  # classification or regression


def splits(name, seed, data="data"):
    """Yields one split of a raw frame, or the five folds of a table of numbers, whose file is in the folder `data`."""
    if name in frames.SOURCES:
        yield _split_frame(name, seed)
        return
    table = tables.load(name, data, seed)
    frame = pd.DataFrame(table.values).add_prefix("x").assign(y=table.target)
    task = "regression" if table.regression else "classification"
    for train, test in table.splits(seed):
        yield Split(frame.iloc[train], frame.iloc[test], "y", task)


def _split_frame(name, seed):
    frame, target = frames.load(name), frames.SOURCES[name].target
    regression = name in frames.REGRESSION | frames.REGRESSION_HELD_OUT
    train, test = train_test_split(
        frame.reset_index(drop=True),
        train_size=min(int(TRAINING_SHARE * len(frame)), MAX_TRAINING_ROWS),
        stratify=None if regression else frame[target],
        random_state=seed,
    )
    return Split(train, test.head(MAX_TEST_ROWS), target, "regression" if regression else "classification")
