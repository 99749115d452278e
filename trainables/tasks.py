"""What the driver asks of a worker, and what comes back."""

import math
from enum import StrEnum
from typing import Any, NamedTuple

from swarmsift.spaces import Candidate

# Raise this when a change alters scores. A resumed study then scores its history again.
EVALUATOR_VERSION = 1


class Purpose(StrEnum):
    SCORE = "score"  # Cross-validate on the scope's inner folds.
    ASSESS = "assess"  # Fit as the delivered model is fitted, and test on the scope's held-out rows.
    CALIBRATE = "calibrate"  # Return the out-of-fold scores.


class Task(NamedTuple):
    purpose: Purpose
    scope: int
    candidate: Candidate


class Outcome(NamedTuple):
    """`detail` is plain JSON: the folds' scores, the metrics by name, or the rows' scores."""

    score: float = math.nan
    detail: Any = None
    error: str | None = None
    seconds: float = 0.0
