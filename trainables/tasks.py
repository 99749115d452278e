"""What the driver asks of a worker, and what comes back."""

import math
from enum import StrEnum
from typing import Any, NamedTuple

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


class Outcome(NamedTuple):
    score: float = math.nan
    # Plain JSON: the folds' scores; the held-out rows' metrics and answers; or the out-of-fold rows and scores.
    detail: Any = None
    error: str | None = None
    seconds: float = 0.0
    bits: bytes = b""  # What a rule picks from all of the scope's training rows.
