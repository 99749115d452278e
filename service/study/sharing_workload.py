"""A workload that does not repeat what another study has computed on the same folds."""

from collections.abc import Callable

from swarmsift.study.journal import MAIN, Journal, Origin
from swarmsift.study.search import Search
from swarmsift.study.workload import Job, Pack, Workload
from swarmsift.trainables.tasks import Outcome, Purpose, Task

KnownOutcomes = dict[Task, Outcome]
MOST_KNOWN = 20_000  # What studies have in common comes early.


class SharingWorkload(Workload):
    """For studies that differ only in their searcher. Their baselines, probes and first generations are alike."""

    def __init__(
        self, searches: list[Search], journal: Journal, after_each_pack: Callable[[], None], known: KnownOutcomes
    ) -> None:
        self._known = known
        super().__init__(searches, journal, after_each_pack)

    def take(self, workers: int, pack_main: bool = True) -> Pack:
        """What is known is journalled at once, so the pack may be empty."""
        pack = super().take(workers, pack_main)
        known = {job: self._known[job.task] for job in pack if _is_shared(job) and job.task in self._known}
        if known:
            super().finish(list(known), list(known.values()), Origin())
        return [job for job in pack if job not in known]

    def finish(self, pack: Pack, outcomes: list[Outcome], origin: Origin) -> None:
        for job, outcome in zip(pack, outcomes, strict=True):
            if _is_shared(job) and not outcome.error and len(self._known) < MOST_KNOWN:
                self._known[job.task] = outcome
        super().finish(pack, outcomes, origin)


def _is_shared(job: Job) -> bool:
    """Each candidate of a main search is a trial of its own, and the other purposes' outcomes grow with the table."""
    return job.task.purpose is Purpose.PROBE or (job.task.purpose is Purpose.SCORE and job.search != MAIN)
