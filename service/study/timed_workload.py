"""A workload that ends in time, whatever its tasks do."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from statistics import fmean

from swarmsift.study.deadline import Deadline, OutOfTimeError, Stage
from swarmsift.study.journal import CUTS, GIVEN_UP, MAIN, MAIN_ONLY, Journal, Origin
from swarmsift.study.search import Search
from swarmsift.study.workload import Job, Pack, Workload
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.tasks import Outcome, Purpose, Task

# About how many tasks each scope still has once its searches are cut.
CLOSING_TASKS = 5
# The searches get this share of the limit, however long the rest seems to take: the first tasks say little about that.
LEAST_SEARCH_SHARE = 1 / 3
# Nor is the estimate given up for more than this share.
MOST_DELIVERY_SHARE = 1 / 4
RECENT_TASKS = 40
# A pack is stuck once it has taken so many times as long as it should, and at least these seconds.
STUCK_RATIO, STUCK_SECONDS = 10, 2
COMPILING_SECONDS = 30
NEW_WORKER_SECONDS = 5
# For the intervals, the tables and the report, which go through every tested row.
SECONDS_A_ROW = 2e-5


class _Pace:
    """How long a task takes on all the rows, going by the last few on the largest sample that has had any."""

    def __init__(self, sample_sizes: Sequence[int]) -> None:
        self.seconds = 0.0  # Until a task has finished.
        self._sample_sizes = sample_sizes
        self._share, self._tasks = 0.0, 0
        self._recent: deque[float] = deque(maxlen=RECENT_TASKS)

    def record(self, task: Task, seconds: float, workers: int) -> None:
        share = 1.0
        if self._sample_sizes and task.purpose is Purpose.SCORE:
            share = self._sample_sizes[task.candidate.partition] / self._sample_sizes[0]
        if share < self._share:
            return
        if share > self._share:
            self._share = share
            self._recent.clear()
        # A worker's first task also loads or compiles the kernels, which takes no longer on more rows.
        self._tasks += 1
        self._recent.append(seconds if self._tasks <= workers else seconds / share)
        # So does each model's first, and the slowest few do not count.
        counted = max(len(self._recent) - workers, math.ceil(len(self._recent) / 2))
        self.seconds = fmean(sorted(self._recent)[:counted])


class TimedWorkload(Workload):
    """The searches take turns, so that all have come equally far whenever they are cut. Then, as time runs out:

    1. Each search is cut where it stands, and goes on to its answer. Stuck candidates are given up.
    2. The main search is left to finish alone, and there is no estimate.
    3. `tick` raises an `OutOfTimeError`.

    The first two are facts in the journal, so a replay ends in the same way. None is an outcome, so a study that is
    given more time forgets them, and ends as one that never had a limit.
    """

    def __init__(
        self,
        problem: Problem,
        searches: list[Search],
        journal: Journal,
        after_each_pack: Callable[[], None],
        deadline: Deadline,
    ) -> None:
        self._problem, self._deadline = problem, deadline
        self._is_cut = bool(journal.fact(CUTS))
        self._is_main_only = bool(journal.fact(MAIN_ONLY))
        self._taken: dict[Job, tuple[Pack, float]] = {}  # By its first job, each running pack and when it was taken.
        self._pace = _Pace(problem.space.sample_sizes)
        super().__init__(searches, journal, after_each_pack, in_step=not self._is_cut)

    def take(self, workers: int, pack_main: bool = True) -> Pack:
        pack = super().take(workers, pack_main)
        if pack:
            self._taken[pack[0]] = pack, self._deadline.clock()
        return pack

    def finish(self, pack: Pack, outcomes: list[Outcome], origin: Origin) -> None:
        self._taken.pop(pack[0], None)
        for job, outcome in zip(pack, outcomes, strict=True):
            if not job.task.linear:
                self._pace.record(job.task, outcome.seconds, self._workers)
        super().finish(pack, outcomes, origin)

    def give_back(self, pack: Pack, cause: str | None = None) -> None:
        self._taken.pop(pack[0], None)
        super().give_back(pack, cause)

    def tick(self) -> None:
        if not self.done and not self._is_cut and self._must_cut():
            self._cut()
        if not self.done and not self._is_main_only and self._must_drop_estimate():
            self._leave_main_alone()
        if not self.done and self._is_cut:
            self._give_up_stuck()
        if not self.done and self._deadline.has_passed(Stage.SEARCH):
            self._fail()

    @property
    def _delivery_seconds(self) -> float:
        """The final fit is one of a task's folds, on more rows."""
        _, folds, rows = self._problem.scopes[0].inner.shape
        return 2 * self._pace.seconds / folds + SECONDS_A_ROW * rows

    @property
    def _closing_tasks(self) -> int:
        main = self.searches[MAIN].plan
        return CLOSING_TASKS * len(self._problem.scopes) if main.front else 0

    def _must_cut(self) -> bool:
        deadline = self._deadline
        if self.settled == self.total or deadline.seconds_left > (1 - LEAST_SEARCH_SHARE) * deadline.limit:
            return False
        # The packs that are running come first, and the main search's last task cannot be shared out.
        rounds = 1 + max(self._closing_tasks / self._workers, 1)
        needed = rounds * self._pace.seconds + self._delivery_seconds + (NEW_WORKER_SECONDS if self._stuck() else 0)
        return needed >= deadline.seconds_left

    def _must_drop_estimate(self) -> bool:
        deadline = self._deadline
        if deadline.needs_estimate:
            return False
        # The main search's last task may yet have to start.
        needed = self._delivery_seconds + (self._pace.seconds if MAIN in self._steps else 0)
        return deadline.seconds_until(Stage.ESTIMATE) < min(needed, MOST_DELIVERY_SHARE * deadline.limit)

    def _stuck(self) -> list[Pack]:
        now = self._deadline.clock()
        return [pack for pack, taken in self._taken.values() if now - taken > self._patience_with(pack)]

    def _patience_with(self, pack: Pack) -> float:
        if not self._pace.seconds:  # There is nothing to compare it with, but there would be no time to do it twice.
            return max(self._deadline.limit / 2, COMPILING_SECONDS)
        return max(STUCK_RATIO * self._pace.seconds * len(pack), STUCK_SECONDS)

    def _cut(self) -> None:
        self._is_cut, self._in_step = True, False  # The main search now goes first.
        stuck = [job for pack in self._stuck() for job in pack]
        self._journal_cuts(list(self.searches), stuck)

    def _leave_main_alone(self) -> None:
        if not self._is_cut:
            self._cut()
        self._is_main_only = True
        self._journal.set_facts({MAIN_ONLY: True})
        self.searches, self._queues = {MAIN: self.searches[MAIN]}, {MAIN: self._queues[MAIN]}
        self.restart()
        self._drop([pack for pack, _ in self._taken.values() if not all(map(self._is_awaited, pack))])

    def _give_up_stuck(self) -> None:
        """A search that has no success yet goes on to its next proposal. An answer's own test is waited for."""
        for pack in self._stuck():
            awaited = list(filter(self._is_awaited, pack))
            if all(self.searches[name].can_do_without(task) for name, task in awaited):
                if awaited:
                    self._journal_cuts([job.search for job in awaited], awaited, passing_last=True)
                self._drop([pack])

    def _journal_cuts(self, names: list[str], stuck: list[Job], passing_last: bool = False) -> None:
        cuts, given_up = self._journal.fact(CUTS, {}), self._journal.fact(GIVEN_UP, {})
        for name in names:
            tasks = [job.task for job in stuck if job.search == name and job.task.purpose is Purpose.SCORE]
            cuts[name], passed = self.searches[name].cut_around({task.candidate for task in tasks}, passing_last)
            if passed:
                given_up[name] = [*given_up.get(name, []), *passed]
        self._journal.set_facts({CUTS: cuts, GIVEN_UP: given_up})
        self.restart()

    def _is_awaited(self, job: Job) -> bool:
        return job.search in self.searches and job.task in self._open[job.search]

    def _drop(self, packs: list[Pack]) -> None:
        """What is still awaited of them is queued again."""
        for pack in packs:
            del self._taken[pack[0]]
            self._running.difference_update(pack)
            for job in filter(self._is_awaited, pack):
                self._queues[job.search].appendleft(job)

    def _fail(self) -> None:
        if self.searches[MAIN].leader is None:
            self._journal.set_facts({CUTS: {}, GIVEN_UP: {}, MAIN_ONLY: False})  # A resume starts afresh.
            raise OutOfTimeError("The time limit ran out before any candidate was scored.")
        if MAIN in self._steps:
            raise OutOfTimeError("The time limit ran out before the best candidate was calibrated.")
        raise OutOfTimeError("The time limit ran out before the study had the estimate that a comparison needs.")
