"""All of a study's searches: the main one and, for each outer fold, its twin and two references."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from swarmsift.engines.dispatch import evaluate
from swarmsift.observer import Observer
from swarmsift.search import ALGORITHMS, Algorithm, Sift
from swarmsift.search.algorithm import Constants
from swarmsift.settings import Settings
from swarmsift.spaces import Candidate, Choice, SearchSpace
from swarmsift.stopping import StopSignals
from swarmsift.study.journal import MAIN, Journal, outer_searches
from swarmsift.study.search import CUTS, UNLIMITED, Search, SearchPlan
from swarmsift.study.workload import Workload
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Purpose

# Settings tried with all the features. It is the same for every searcher and budget.
BASELINE_BUDGET = 40
LOGISTIC_PENALTIES = {"C": Choice((0.1, 1.0, 0.01, 10.0))}
RIDGE_PENALTIES = {"alpha": Choice((10.0, 100.0, 1.0, 1000.0))}
# About how many tasks each search still has once it is cut.
CLOSING_TASKS = 5


class _SettingsAlone(Sift):
    """A baseline that is tuned with less care than the search would flatter the selection."""

    def _propose(self) -> list[Candidate]:
        return [
            Candidate.of(self.space.kept, one.params)._replace(partition=one.partition) for one in super()._propose()
        ]


class _EachPenalty(Algorithm[Constants]):
    def _propose(self) -> list[Candidate]:
        ((name, choice),) = self.space.parameters.items()
        assert isinstance(choice, Choice)
        return [Candidate.of(self.space.kept, {name: value}) for value in choice.values]


class Searches:
    def __init__(
        self, problem: Problem, settings: Settings, journal: Journal, observer: Observer, deliver: bool = True
    ) -> None:
        """Without `deliver`, the main search only chooses: it has no front, and nothing is calibrated."""
        self._problem, self._settings, self._journal, self._observer = problem, settings, journal, observer
        space, warn_once = problem.space, cache(observer.note)
        main = SearchPlan(
            MAIN,
            scope=0,
            space=space,
            algorithm=ALGORITHMS[settings.searcher],
            seed=settings.seed,
            budgets=journal.fact("budgets"),
            constants=settings.constants,
            patience=settings.patience,
            front=deliver,
            pick=UNLIMITED if settings.pick is None else settings.pick,
            ending=Purpose.CALIBRATE if deliver and isinstance(problem.target, Classes) else None,
        )
        everything = SearchSpace(space.features, space.parameters, keep=space.features, partitions=space.partitions)
        penalties = LOGISTIC_PENALTIES if isinstance(problem.target, Classes) else RIDGE_PENALTIES
        linear = SearchSpace(space.features, penalties, keep=space.features)

        def for_each_fold(plan: Callable[[int], SearchPlan]) -> list[Search]:
            return [Search(plan(fold), journal, warn_once) for fold in range(1, settings.outer + 1)]

        names, seed = outer_searches(settings.outer), settings.seed
        self.main = Search(main, journal, warn_once)
        self.outer = for_each_fold(lambda k: replace(main, name=names[k - 1], scope=k, ending=Purpose.ASSESS))
        self.baseline = for_each_fold(
            lambda k: SearchPlan(
                f"baseline {k}", k, everything, _SettingsAlone, seed, [BASELINE_BUDGET], {"population": 10}
            )
        )
        self.linear = for_each_fold(
            lambda k: SearchPlan(f"linear {k}", k, linear, _EachPenalty, seed, [4], linear=True)
        )

    @property
    def stopped_by(self) -> str | None:
        return "time limit" if self._journal.fact(CUTS) else "stall" if self.main.stalled else None

    def run(self, stop: StopSignals, started: float) -> None:
        """`started` is when the time limit began to run, on the monotonic clock."""
        settings = self._settings
        deadline = started + settings.time_limit if settings.time_limit and not self._journal.fact(CUTS) else None
        # Fold by fold, so that a worker seldom needs the prepared folds of two at once.
        searches = [
            self.main,
            *(one for fold in zip(self.outer, self.baseline, self.linear, strict=True) for one in fold),
        ]

        def changed() -> None:
            nonlocal deadline
            closing = CLOSING_TASKS * (1 + settings.outer) * work.task_seconds / work.workers
            if deadline and time.monotonic() + closing > deadline and work.settled < work.total:
                deadline = None
                self._journal.note(**{CUTS: {search.plan.name: search.scored for search in searches}})
                work.restart()
            self._observer.progress(work.settled, work.total, self.main.leader.score if self.main.leader else None)

        packed = settings.pack == "auto" or settings.engine == "inline"
        work = Workload(searches, self._journal, packed, in_step=deadline is not None, changed=changed)
        if not work.done:
            evaluate(self._problem, work, settings, self._observer, stop)
