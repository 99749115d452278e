"""Evaluates in the calling process. The kernels release the GIL, so threads use all the cores."""

import warnings
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from swarmsift.stopping import POLL_SECONDS, StopSignals, in_background
from swarmsift.study.agenda import Agenda, Assignment
from swarmsift.study.engine import PoolEngine
from swarmsift.study.journal import Origin
from swarmsift.trainables.evaluators import Evaluators
from swarmsift.trainables.tasks import Outcome


class InlineEngine(PoolEngine):
    """A thread cannot be ended. One whose pack is given up runs on unheeded, and another takes its place."""

    def __init__(self, workers: int | None = None, stop: StopSignals | None = None) -> None:
        """By default, one thread for each CPU."""
        self._workers = workers or cpu_count()
        self._stop = stop or StopSignals.unwatched()

    def run_all(self, agenda: Agenda) -> None:
        evaluators = Evaluators(agenda.problems, self._workers)
        pools = ThreadpoolController()
        openmp = pools.select(user_api="openmp")

        def evaluate(assignment: Assignment) -> list[Outcome]:
            with openmp.limit(limits=1):  # Each thread has its own limit.
                return list(map(evaluators.of(assignment.study).evaluate, assignment.tasks))

        running: dict[Future[list[Outcome]], Assignment] = {}
        freed_from: list[str] = []  # The last study of each thread that has just finished.
        # As in a Ray worker: one thread for each candidate, and no warning for each fit.
        with pools.limit(limits=1, user_api="blas"), warnings.catch_warnings(action="ignore"):
            agenda.tick()
            while not agenda.done:
                while len(running) < self._workers:
                    assignment = agenda.take(self._workers, last=freed_from.pop() if freed_from else None)
                    if assignment is None:
                        break
                    running[in_background(partial(evaluate, assignment))] = assignment
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    assignment = running.pop(future)
                    agenda.finish(assignment, future.result(), Origin())
                    freed_from.append(assignment.study)
                self._stop.check()
                agenda.tick()
                running = {future: assignment for future, assignment in running.items() if agenda.wants(assignment)}
