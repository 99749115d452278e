"""Hands the searches' open tasks to an engine in packs, and journals what comes back."""

import math
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

from swarmsift.study.journal import MAIN, Journal, Origin
from swarmsift.study.search import Search
from swarmsift.trainables.tasks import Outcome, Purpose, Task

# Long enough to dwarf the cost of a trial, short enough that a kill loses little.
PACK_SECONDS = 0.25
# The driver serves each worker once for each pack, so with many workers a pack must last longer.
PACK_SECONDS_PER_WORKER = 0.05
MAX_PACK = 2000
# A task that has been on this many lost workers is taken to be what kills them.
MAX_LOSSES = 4


class Job(NamedTuple):
    """A task, and the name of the search that waits for it."""

    search: str
    task: Task


Pack = list[Job]


class Workload:
    """Not thread-safe: an engine calls it from the driver's thread."""

    def __init__(
        self, searches: list[Search], journal: Journal, after_each_pack: Callable[[], None], in_step: bool = False
    ) -> None:
        """With `in_step` the searches take turns, so that all have come equally far whenever they are cut."""
        self.searches = {search.plan.name: search for search in searches}
        self._journal = journal
        self._after_each_pack = after_each_pack
        self._in_step = in_step
        self._queues: dict[str, deque[Job]] = {name: deque() for name in self.searches}
        self._running: set[Job] = set()
        self._open: dict[str, set[Task]] = {}
        self._losses: Counter[Job] = Counter()
        self._task_seconds = PACK_SECONDS
        self.breadth = 1  # The most tasks that have been open at once. More workers would only idle.
        self._workers = 1
        self.restart()

    def restart(self) -> None:
        """Replay every search against the journal, and wait for what each then lacks."""
        self._steps = {name: search.steps() for name, search in self.searches.items()}
        self._held: list[str] = []  # The searches that wait for the main one's answer.
        self._turns = Counter({name: search.scored for name, search in self.searches.items()})
        for name, queue in self._queues.items():
            queue.clear()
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
        return sum(search.goal for search in self.searches.values())

    def take(self, workers: int, pack_main: bool = True) -> Pack:
        """The next pack. Without `pack_main`, each candidate of the main search is a pack of its own.

        Earlier searches go first, unless they take turns.
        """
        self._workers = workers
        size = self._pack_size(workers)
        pack: Pack = []
        waiting = [name for name, queue in self._queues.items() if queue]
        while waiting and len(pack) < size:
            name = min(waiting, key=self._turns.__getitem__) if self._in_step else waiting[0]
            job = self._queues[name][0]
            is_main_candidate = name == MAIN and job.task.purpose is Purpose.SCORE
            alone = job in self._losses or (is_main_candidate and not pack_main)
            if alone and pack:
                break
            pack.append(self._queues[name].popleft())
            self._turns[name] += 1
            if alone:
                break
            if not self._queues[name]:
                waiting.remove(name)
        self._running.update(pack)
        return pack

    def finish(self, pack: Pack, outcomes: list[Outcome], origin: Origin) -> None:
        """Journal a pack's outcomes. A search that now has all it was waiting for goes on."""
        results = [(*job, outcome) for job, outcome in zip(pack, outcomes, strict=True)]
        self._journal.record(results, origin)
        self._running.difference_update(pack)
        for name, task, outcome in results:
            self.searches[name].record(task, outcome)
            self._task_seconds += (max(outcome.seconds, 1e-6) - self._task_seconds) / 4
            if task in self._open[name]:
                self._open[name].remove(task)
                if not self._open[name]:
                    self._advance(name)
        self._after_each_pack()

    def tick(self) -> None:
        """Time has passed. Only a workload with a time limit minds."""

    def wants(self, pack: Pack) -> bool:
        """Whether a pack that was taken is still waited for. If not, its outcomes must not be handed back."""
        return pack[0] in self._running

    def give_back(self, pack: Pack, cause: str | None = None) -> None:
        """Queue a pack again. With a cause, its worker was lost while on it, and each task now runs alone."""
        self._running.difference_update(pack)
        for job in reversed(pack):
            if cause is not None:
                self._losses[job] += 1
            if self._losses[job] >= MAX_LOSSES:
                self.finish([job], [Outcome(error=f"its worker was lost {MAX_LOSSES} times: {cause}")], Origin())
            elif job.task in self._open[job.search]:
                self._queues[job.search].appendleft(job)

    def _pack_size(self, workers: int) -> float:
        """Packs shrink as the queue does, so that workers finish together, but not to less than is worth a trial."""
        worthwhile = min(math.ceil(self._open_count() / workers), PACK_SECONDS / self._task_seconds)
        longest = max(PACK_SECONDS, PACK_SECONDS_PER_WORKER * workers) / self._task_seconds
        return min(max(sum(map(len, self._queues.values())) / workers, worthwhile), longest, MAX_PACK)

    def _open_count(self) -> int:
        return sum(map(len, self._open.values()))

    def _advance(self, name: str) -> None:
        tasks = next(self._steps[name], None)
        self._open[name] = set(tasks or ())
        jobs = [Job(name, task) for task in tasks or ()]
        self._queues[name].extend(job for job in jobs if job not in self._running)
        self.breadth = max(self.breadth, self._open_count())
        if tasks is None:
            del self._steps[name]
        elif not tasks:
            self._held.append(name)
        if name == MAIN:
            held, self._held = self._held, []
            for other in held:
                self._advance(other)
