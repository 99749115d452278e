"""Hands the searches' open tasks to an engine in packs, and journals what comes back."""

import math
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

from swarmsift.study.journal import MAIN, Journal, Origin
from swarmsift.study.search import Search
from swarmsift.trainables.tasks import Outcome, Task

# Long enough to dwarf the cost of a trial, short enough that a kill loses little.
PACK_SECONDS = 0.25
# The driver serves each worker once for each pack, so with many workers a pack must last longer.
PACK_SECONDS_PER_WORKER = 0.05
MAX_PACK = 2000
# A task that has been on this many lost workers is taken to be what kills them.
MAX_LOSSES = 4


class Job(NamedTuple):
    search: str
    task: Task


Pack = list[Job]


class Workload:
    """Not thread-safe: an engine calls it from the driver's thread."""

    def __init__(self, searches: list[Search], journal: Journal, pack_main: bool, changed: Callable[[], None]):
        self.searches = {search.plan.name: search for search in searches}
        self._journal, self._pack_main, self._changed = journal, pack_main, changed
        self._steps = {name: search.steps() for name, search in self.searches.items()}
        self._queues: dict[str, deque[Job]] = {name: deque() for name in self.searches}
        self._open: Counter[str] = Counter()
        self._losses: Counter[Job] = Counter()
        self._task_seconds = PACK_SECONDS
        self.breadth = 1  # The most tasks that have been open at once. More workers would only idle.
        for name in self.searches:
            self._advance(name)

    @property
    def done(self) -> bool:
        return not self._steps

    @property
    def has_work(self) -> bool:
        return any(self._queues.values())

    @property
    def settled(self) -> int:
        return sum(search.settled for search in self.searches.values())

    @property
    def total(self) -> int:
        return sum(search.plan.budgets[-1] for search in self.searches.values())

    def take(self, workers: int) -> Pack:
        """The next pack. Earlier searches go first."""
        size = self._pack_size(workers)
        pack: Pack = []
        for queue in self._queues.values():
            while queue:
                if queue[0] in self._losses or (queue[0].search == MAIN and not self._pack_main):
                    return pack or [queue.popleft()]
                pack.append(queue.popleft())
                if len(pack) >= size:
                    return pack
        return pack

    def finish(self, pack: Pack, outcomes: list[Outcome], origin: Origin) -> None:
        results = [(*job, outcome) for job, outcome in zip(pack, outcomes, strict=True)]
        self._journal.record(results, origin)
        for name, task, outcome in results:
            self.searches[name].outcomes[task.purpose, task.candidate] = outcome
            self._task_seconds += (max(outcome.seconds, 1e-6) - self._task_seconds) / 4
            self._open[name] -= 1
            if not self._open[name]:
                self._advance(name)
        self._changed()

    def give_back(self, pack: Pack, cause: str | None = None) -> None:
        """Queue a pack again. With a cause, its worker was lost while on it, and each task now runs alone."""
        for job in reversed(pack):
            if cause is not None:
                self._losses[job] += 1
            if self._losses[job] < MAX_LOSSES:
                self._queues[job.search].appendleft(job)
            else:
                self.finish([job], [Outcome(error=f"its worker was lost {MAX_LOSSES} times: {cause}")], Origin())

    def _pack_size(self, workers: int) -> float:
        """Packs shrink as the queue does, so that workers finish together, but not to less than is worth a trial."""
        worthwhile = min(math.ceil(self._open.total() / workers), PACK_SECONDS / self._task_seconds)
        longest = max(PACK_SECONDS, PACK_SECONDS_PER_WORKER * workers) / self._task_seconds
        return min(max(sum(map(len, self._queues.values())) / workers, worthwhile), longest, MAX_PACK)

    def _advance(self, name: str) -> None:
        tasks = next(self._steps[name], None)
        if tasks is None:
            del self._steps[name]
        else:
            self._queues[name].extend(Job(name, task) for task in tasks)
            self._open[name] = len(tasks)
            self.breadth = max(self.breadth, self._open.total())
