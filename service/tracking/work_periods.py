"""When a study was worked on. A period is one command's work, so pauses and waits for other studies do not count."""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from swarmsift.study.journal import Journal
from swarmsift.tracking.messages import Status

WORK_PERIODS = "sittings"  # The key that stored journals have.


class WorkPeriod(NamedTuple):
    began: float
    ended: float | None = None  # None while it lasts, and after a kill.
    status: Status = "KILLED"


def status_after(error: BaseException) -> Status:
    return "KILLED" if isinstance(error, KeyboardInterrupt | SystemExit) else "FAILED"


@contextmanager
def work_period(journal: Journal) -> Iterator[None]:
    earlier, began = _recorded(journal), time.time()
    journal.set_facts({WORK_PERIODS: [*earlier, WorkPeriod(began)]})
    status: Status = "FINISHED"
    try:
        yield
    except BaseException as error:
        status = status_after(error)
        raise
    finally:
        with suppress(sqlite3.Error):  # It must not hide the study's own error, such as a full disk.
            journal.set_facts({WORK_PERIODS: [*earlier, WorkPeriod(began, time.time(), status)]})


def has_failed(journal: Journal) -> bool:
    periods = _recorded(journal)
    return bool(periods) and periods[-1].status == "FAILED"


def began_at(journal: Journal) -> float:
    spans = _spans(journal)
    return spans[0][0] if spans else journal.fact("created")


def seconds_worked(journal: Journal) -> float:
    return sum(ended - began for began, ended in _spans(journal))


def _recorded(journal: Journal) -> list[WorkPeriod]:
    return [WorkPeriod(*fields) for fields in journal.fact(WORK_PERIODS, [])]


def _spans(journal: Journal) -> list[tuple[float, float]]:
    """The outcomes' own times stand in where a kill left no end, and for work of which no period was recorded."""
    periods = _recorded(journal)
    limits = [*(one.began for one in periods), math.inf]
    unrecorded = journal.time_span(0, limits[0])
    spans = [unrecorded] if unrecorded else []
    for one, next_began in zip(periods, limits[1:], strict=True):
        if one.ended is not None:
            spans.append((one.began, one.ended))
        else:
            outcomes = journal.time_span(one.began, next_began)
            spans.append((one.began, outcomes[1] if outcomes else one.began))
    return spans
