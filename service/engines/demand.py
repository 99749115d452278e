"""How many workers a study wants, when `--workers` does not say.

A worker that no CPU is free for waits as a pending trial, and Ray's autoscaler adds nodes for it. Such a request
belongs to our job, so it ends with the job, even after a kill. Ray's `request_resources` is not used: it holds one
request for the whole cluster, which would replace another job's and outlive ours.
"""

import math
import time
from collections.abc import Callable

from swarmsift.engines.cluster import Cluster
from swarmsift.study.agenda import Agenda
from swarmsift.study.deadline import Clock
from swarmsift.trainables.tasks import Outcome

REVIEW_SECONDS = 60
# A node takes minutes to start, so each worker must have at least this much left to do.
SECONDS_PER_WORKER = 300
# Workers that idle more than this allows are waiting for the driver or for each other, and more would not help.
MIN_BUSY_SHARE = 0.7
MAX_GROWTH = 4


class Demand:
    """The CPUs that are free, and more for a long study. It never falls, since a worker stays to the end."""

    def __init__(
        self,
        cluster: Cluster,
        agenda: Agenda,
        time_limit: float | None,
        note: Callable[[str], None],
        clock: Clock = time.monotonic,
    ) -> None:
        self._cluster, self._agenda, self._note, self._clock = cluster, agenda, note, clock
        self._ends_by = clock() + (time_limit or math.inf)
        self._workers = 1
        self._held = 0
        self._last_review = 0
        self._measuring_since: float | None = None
        self._tasks, self._busy_seconds = 0, 0.0

    def workers(self, held: int) -> int:
        """`held` is how many have started. CPUs that other jobs hold do not count, or we would ask for as many anew."""
        self._held = held
        within_reach = min(self._cluster.cpus(), held + self._cluster.free_cpus)
        self._workers = max(self._workers, within_reach)
        return self._workers

    def record(self, outcomes: list[Outcome]) -> None:
        now = self._clock()
        if self._measuring_since is None:
            self._measuring_since = now
            return
        self._tasks += len(outcomes)
        self._busy_seconds += sum(outcome.seconds for outcome in outcomes)
        if self._cluster.is_shared and now - self._measuring_since >= REVIEW_SECONDS:
            self._review(self._worth_having(now - self._measuring_since))
            self._measuring_since, self._tasks, self._busy_seconds = now, 0, 0.0

    def _worth_having(self, elapsed: float) -> int:
        is_busy = self._busy_seconds >= MIN_BUSY_SHARE * self._held * elapsed
        if not is_busy or self._ends_by - self._clock() < SECONDS_PER_WORKER:
            return 0
        seconds_left = self._agenda.tasks_left * self._busy_seconds / self._tasks
        return min(int(seconds_left / SECONDS_PER_WORKER), MAX_GROWTH * self._held, self._agenda.breadth)

    def _review(self, worth_having: int) -> None:
        """Two reviews in a row must agree, since a kernel that compiles makes any study look long for a while."""
        agreed = min(worth_having, self._last_review)
        self._last_review = worth_having
        if agreed > self._workers:
            self._workers = agreed
            self._note(
                f"The search is long, so it asks for {agreed} workers. A cluster that autoscales will add nodes. "
                "To choose the number, give --workers."
            )
