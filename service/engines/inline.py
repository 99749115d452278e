"""Evaluates in the calling process. The kernels release the GIL, so threads use all the cores."""

import warnings
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from swarmsift.stopping import POLL_SECONDS, Background, StopSignals
from swarmsift.study.agenda import Agenda, Assignment
from swarmsift.study.engine import PoolEngine
from swarmsift.study.journal import Origin
from swarmsift.trainables.evaluators import Evaluators
from swarmsift.trainables.tasks import Outcome


class InlineEngine(PoolEngine):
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

        running: dict[Background[list[Outcome]], Assignment] = {}
        # As in a Ray worker: one thread for each candidate, and no warning for each fit.
        with pools.limit(limits=1, user_api="blas"), warnings.catch_warnings(action="ignore"):
            try:
                self._work_through(agenda, evaluate, running)
            finally:
                for thread in running:
                    thread.abandon()

    def _work_through(
        self, agenda: Agenda, evaluate: Callable[[Assignment], list[Outcome]], running: dict[Background, Assignment]
    ) -> None:
        freed_from: list[str] = []  # The last study of each thread that has just finished.
        agenda.tick()
        while not agenda.done:
            while len(running) < self._workers:
                assignment = agenda.take(self._workers, last=freed_from.pop() if freed_from else None)
                if assignment is None:
                    break
                running[Background(partial(evaluate, assignment))] = assignment
            wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for thread in [thread for thread in running if thread.done()]:
                assignment = running.pop(thread)
                agenda.finish(assignment, thread.result(), Origin())
                freed_from.append(assignment.study)
            self._stop.check()
            agenda.tick()
            for thread in [thread for thread, assignment in running.items() if not agenda.wants(assignment)]:
                thread.abandon()
                del running[thread]
