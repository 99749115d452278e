"""What the driver asks of a worker, and what comes back."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from swarmsift.spaces import Candidate

# Raise this when a change alters scores. A resumed study then scores its history again.
EVALUATOR_VERSION = 1


class Purpose(StrEnum):
    SCORE = "score"  # Cross-validate a proposal on the scope's inner folds.
    PROBE = "probe"  # The same, for a candidate that only fills in the front.
    ASSESS = "assess"  # Fit as the delivered model is fitted, and test on the scope's held-out rows.
    CALIBRATE = "calibrate"  # Return the out-of-fold scores.


class Task(NamedTuple):
    purpose: Purpose
    scope: int
    candidate: Candidate
    linear: bool = False  # For the linear reference model, in place of the study's own.


class Assessment(NamedTuple):
    """A model, fitted as the delivered one is, on held-out rows."""

    metrics: dict[str, float]
    answers: np.ndarray  # Probabilities, with one column for two classes; or a quantity's values, in one column.
    predicted: np.ndarray  # Class numbers, or a quantity's values.


class OutOfFold(NamedTuple):
    """Rows, and their scores from models that never saw them. With repeated folds, a row occurs more than once."""

    rows: np.ndarray
    scores: np.ndarray


class Figure(NamedTuple):
    """A candidate's score by some metric, or a time."""

    overall: float
    by_fold: list[float]


class Outcome(NamedTuple):
    score: float = math.nan
    error: str | None = None
    seconds: float = 0.0
    bits: bytes = b""  # What a rule picks from all of the scope's training rows.
    # A success has the one of these that its task's purpose asks for.
    fold_scores: list[float] | None = None
    assessment: Assessment | None = None
    out_of_fold: OutOfFold | None = None
    # What a problem asks for beside the score, under the keys of scikit-learn's `cv_results_`.
    figures: dict[str, Figure] | None = None
