"""Evaluates in the calling process. The kernels release the GIL, so threads use all the cores."""

import warnings
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from swarmsift.stopping import POLL_SECONDS, StopSignals, in_background
from swarmsift.study.journal import Origin
from swarmsift.study.workload import Pack, Workload
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.tasks import Outcome


class InlineEngine:
    def __init__(self, workers: int | None = None, stop: StopSignals | None = None) -> None:
        """By default, one thread for each CPU."""
        self._workers = workers or cpu_count()
        self._stop = stop or StopSignals.unwatched()

    def run(self, problem: Problem, workload: Workload) -> None:
        evaluator = Evaluator(problem)
        pools = ThreadpoolController()
        openmp = pools.select(user_api="openmp")

        def evaluate(pack: Pack) -> list[Outcome]:
            with openmp.limit(limits=1):  # Each thread has its own limit.
                return [evaluator.evaluate(job.task) for job in pack]

        running: dict[Future[list[Outcome]], Pack] = {}
        # As in a Ray worker: one thread for each candidate, and no warning for each fit.
        with pools.limit(limits=1, user_api="blas"), warnings.catch_warnings(action="ignore"):
            while not workload.done:
                while len(running) < self._workers and workload.has_work:
                    pack = workload.take(self._workers)
                    running[in_background(partial(evaluate, pack))] = pack
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    workload.finish(running.pop(future), future.result(), Origin())
                self._stop.check()
