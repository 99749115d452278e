"""When a study was worked on. A sitting is one command's work, so pauses and waits for other studies do not count."""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from swarmsift.study.journal import Journal
from swarmsift.tracking.messages import Status

SITTINGS = "sittings"  # A fact of the journal.


class Sitting(NamedTuple):
    began: float
    ended: float | None = None  # None while it lasts, and after a kill.
    status: Status = "KILLED"


def status_after(error: BaseException) -> Status:
    return "KILLED" if isinstance(error, KeyboardInterrupt | SystemExit) else "FAILED"


@contextmanager
def sitting(journal: Journal) -> Iterator[None]:
    earlier, began = _recorded(journal), time.time()
    journal.set_facts({SITTINGS: [*earlier, Sitting(began)]})
    status: Status = "FINISHED"
    try:
        yield
    except BaseException as error:
        status = status_after(error)
        raise
    finally:
        with suppress(sqlite3.Error):  # It must not hide the study's own error, such as a full disk.
            journal.set_facts({SITTINGS: [*earlier, Sitting(began, time.time(), status)]})


def has_failed(journal: Journal) -> bool:
    return any(last.status == "FAILED" for last in _recorded(journal)[-1:])


def began_at(journal: Journal) -> float:
    spans = _spans(journal)
    return spans[0][0] if spans else journal.fact("created")


def seconds_worked(journal: Journal) -> float:
    return sum(ended - began for began, ended in _spans(journal))


def _recorded(journal: Journal) -> list[Sitting]:
    return [Sitting(*fields) for fields in journal.fact(SITTINGS, [])]


def _spans(journal: Journal) -> list[tuple[float, float]]:
    """The outcomes' own times stand in where a kill left no end, and for work of which no sitting was recorded."""
    sittings = _recorded(journal)
    limits = [*(one.began for one in sittings), math.inf]
    unrecorded = journal.time_span(0, limits[0])
    spans = [unrecorded] if unrecorded else []
    for one, next_began in zip(sittings, limits[1:], strict=True):
        if one.ended is not None:
            spans.append((one.began, one.ended))
        else:
            outcomes = journal.time_span(one.began, next_began)
            spans.append((one.began, outcomes[1] if outcomes else one.began))
    return spans
