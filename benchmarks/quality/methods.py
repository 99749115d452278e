"""What every method is given, and what it answers."""

import os
from typing import NamedTuple

import numpy as np
import pandas as pd

SIZES = (3, 5, 10)
OWN_CHOICE = "own"


class Problem(NamedTuple):
    """A split without the test rows' target."""

    train: pd.DataFrame
    target: pd.Series
    test: pd.DataFrame
    task: str
    seed: int

    @property
    def regression(self):
        return self.task == "regression"


class Prediction(NamedTuple):
    columns: list[str]
    # For each test row: a number in regression, and else the probability of each class, in sorted order.
    values: np.ndarray


class Answer(NamedTuple):
    # Under OWN_CHOICE or one of SIZES.
    predictions: dict[str | int, Prediction]
    cpu_seconds: float
    family: str | None = None


def cpu_time():
    """Counts finished child processes too, so that no method can hide work in one."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
