"""What a caller brings to a workflow, beside the settings."""

import time
from dataclasses import dataclass, field

from swarmsift.observer import Observer
from swarmsift.own_process import command_age
from swarmsift.settings.objects import PythonObjects
from swarmsift.study.deadline import Clock, Deadline


@dataclass(frozen=True)
class Context:
    observer: Observer = field(default_factory=Observer)
    objects: PythonObjects = field(default_factory=PythonObjects)
    clock: Clock = time.monotonic  # Time limits run on it.

    def deadline(self, time_limit: float | None) -> Deadline | None:
        """A time limit that begins now."""
        return Deadline(self.clock(), time_limit, self.clock) if time_limit else None

    def command_deadline(self, time_limit: float | None) -> Deadline | None:
        """A time limit that began with the command."""
        return Deadline(self.clock() - command_age(), time_limit, self.clock) if time_limit else None
