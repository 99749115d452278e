"""How a command reports, from reading the table to logging the result."""

import warnings
from pathlib import Path
from typing import Any

from swarmsift.study.observer import SearchObserver
from swarmsift.tables.schema import Schema


class Observer(SearchObserver):
    """Also hears of all that happens around the search. The default says nothing."""

    def opened(self, folder: Path, schema: Schema) -> None:
        """The study exists, and can be resumed from here on."""

    def stage(self, description: str, remaining: int | None = None) -> None:
        """Something other than searching is taking time."""

    def fault(self, message: str) -> None:
        """Something that was asked for is not done, although the result is whole."""
        self.note(message)

    def tune_callbacks(self) -> list[Any]:
        """Any `ray.tune.Callback` objects that are to follow the trials. It is asked once Ray has started."""
        return []


class FaultWarner(Observer):
    """For Python's callers, who hear of nothing else."""

    def fault(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)
