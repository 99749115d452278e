"""The workloads that share one pool of workers."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from swarmsift.study.journal import Origin
from swarmsift.study.workload import Pack, Workload
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.tasks import Outcome, Task


class Assignment(NamedTuple):
    """A pack, and the name of its study."""

    study: str
    pack: Pack

    @property
    def tasks(self) -> list[Task]:
        return [job.task for job in self.pack]


class Agenda:
    """Studies by name, in order. One is begun only when a worker would otherwise idle, so few are open at once.

    Not thread-safe: an engine calls it from the driver's thread.
    """

    def __init__(
        self, problems: dict[str, Problem], begin: Callable[[str], Workload], end: Callable[[str], None]
    ) -> None:
        """`end` is called for each study whose workload is done."""
        self.problems = problems
        self.failed: str | None = None  # The study that raised an error, if one did.
        self._begin, self._end = begin, end
        self._unbegun = list(problems)
        self._open: dict[str, Workload] = {}
        self._breadth = 1

    @classmethod
    def of(cls, problem: Problem, workload: Workload) -> Self:
        """A study by itself needs no name."""
        return cls({"": problem}, begin=lambda name: workload, end=lambda name: None)

    @property
    def done(self) -> bool:
        return not (self._open or self._unbegun)

    @property
    def breadth(self) -> int:
        """More workers would only idle."""
        self._breadth = max([self._breadth, *(workload.breadth for workload in self._open.values())])
        return self._breadth * len(self.problems)

    @property
    def tasks_left(self) -> int:
        """About how many. A study that has not begun is taken to be as large as those that have."""
        totals = [workload.total for workload in self._open.values()]
        settled = sum(workload.settled for workload in self._open.values())
        return sum(totals) - settled + len(self._unbegun) * max(totals, default=0)

    def take(self, workers: int, pack_main: bool = True, last: str | None = None) -> Assignment | None:
        """The next pack, if any. A worker stays with its `last` study while it can, since it has those folds."""
        while True:
            waiting = [name for name, workload in self._open.items() if workload.has_work]
            if waiting:
                name = last if last in waiting else waiting[0]
                with self._noting_failure_of(name):
                    pack = self._open[name].take(math.ceil(workers / len(self._open)), pack_main)
                if pack:
                    return Assignment(name, pack)
            elif self._unbegun and not any(workload.done for workload in self._open.values()):
                self._begin_next()
            else:
                return None

    def finish(self, assignment: Assignment, outcomes: list[Outcome], origin: Origin) -> None:
        with self._noting_failure_of(assignment.study):
            self._open[assignment.study].finish(assignment.pack, outcomes, origin)

    def give_back(self, assignment: Assignment, cause: str | None = None) -> None:
        with self._noting_failure_of(assignment.study):
            self._open[assignment.study].give_back(assignment.pack, cause)

    def tick(self) -> None:
        """An engine calls this before it starts, and then several times a second, even if nothing finishes.

        Straight after, it drops each assignment that is no longer wanted.
        """
        while not self.done:
            if not self._open:
                self._begin_next()
            for name, workload in list(self._open.items()):
                with self._noting_failure_of(name):
                    workload.tick()
                    if workload.done:
                        del self._open[name]
                        self._end(name)
            if self._open:
                return

    def wants(self, assignment: Assignment) -> bool:
        return assignment.study in self._open and self._open[assignment.study].wants(assignment.pack)

    def _begin_next(self) -> None:
        name = self._unbegun.pop(0)
        with self._noting_failure_of(name):
            self._open[name] = self._begin(name)

    @contextmanager
    def _noting_failure_of(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.failed = name
            raise
