"""A time limit, on a clock that the caller chooses."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from swarmsift.errors import StudyError

Clock = Callable[[], float]  # Seconds since any fixed moment.

# A command may overrun its limit by this share, or by these seconds if that is more.
GRACE_SHARE, GRACE_SECONDS = 0.2, 15


class OutOfTimeError(StudyError):
    """There was no time for something without which there is no result."""


class Stage(Enum):
    """When each thing is given up, as a share of the grace. What follows it needs the rest."""

    ESTIMATE = 0.3
    EXPLANATION = 0.5
    SEARCH = 0.55
    FIT = 0.7
    TRACKING = 0.8
    COMMAND = 0.9


def grace(limit: float) -> float:
    return max(GRACE_SHARE * limit, GRACE_SECONDS)


@dataclass(frozen=True)
class Deadline:
    began: float
    limit: float
    clock: Clock = time.monotonic
    needs_estimate: bool = False  # Whether a result without one would be of no use.

    @property
    def seconds_left(self) -> float:
        return self.began + self.limit - self.clock()

    def seconds_until(self, stage: Stage) -> float:
        return self.seconds_left + stage.value * grace(self.limit)

    def has_passed(self, stage: Stage) -> bool:
        return self.seconds_until(stage) < 0

    def check(self, stage: Stage, when: str) -> None:
        if self.has_passed(stage):
            raise OutOfTimeError(f"The time limit ran out {when}.")
