"""Holds the steps around a search to its time limit."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TypeVar

from swarmsift.own_process import ending_after
from swarmsift.paths import shell_path
from swarmsift.stopping import StopSignals
from swarmsift.study.deadline import Deadline, OutOfTimeError, Stage

T = TypeVar("T")


def in_time(work: Callable[[], T], deadline: Deadline | None, stage: Stage, when: str, stop: StopSignals) -> T:
    """Without a deadline, the work stays on the caller's thread."""
    if deadline is None:
        return work()
    return stop.wait_for(work, time_check(deadline, stage, when))


def time_check(deadline: Deadline | None, stage: Stage, when: str) -> Callable[[], None]:
    return partial(deadline.check, stage, when) if deadline else lambda: None


@contextmanager
def time_limited(deadline: Deadline | None, folder: Path | None) -> Iterator[None]:
    """However the time runs out in this block, the user hears what to do next. `folder` is the one to resume."""
    if folder is None:
        advice = "Nothing was written. Give a longer --time-limit."
    else:
        command = f"swarmsift resume {shell_path(folder)} --time-limit 0"
        advice = f"Nothing is lost. Carry on with a longer limit, or with none: {command}"
    try:
        with _last_resort(deadline, f"The time limit ran out in a step that could not be given up. {advice}"):
            yield
    except OutOfTimeError as error:
        raise OutOfTimeError(f"{error} {advice}") from None


def _last_resort(deadline: Deadline | None, message: str) -> AbstractContextManager:
    return ending_after(deadline.seconds_until(Stage.COMMAND), message) if deadline else nullcontext()
