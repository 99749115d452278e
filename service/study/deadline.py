"""A time limit, on a clock that the caller chooses."""

import time
from collections.abc import Callable
from dataclasses import dataclass

Clock = Callable[[], float]  # Seconds since any fixed moment.


@dataclass(frozen=True)
class Deadline:
    at: float
    clock: Clock = time.monotonic

    @property
    def seconds_left(self) -> float:
        return self.at - self.clock()
