"""One search in a study: an algorithm, replayed against the journal and then carried on."""

import zlib
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from swarmsift.errors import StudyError
from swarmsift.search import Algorithm
from swarmsift.search.algorithm import fitness
from swarmsift.spaces import Candidate, SearchSpace
from swarmsift.study.journal import Journal
from swarmsift.trainables.tasks import Outcome, Purpose, Task

# Yields the tasks that it is waiting for, and goes on once they are all in `Search.outcomes`.
Steps = Generator[list[Task], None, Any]


@dataclass(frozen=True)
class SearchPlan:
    name: str
    scope: int
    space: SearchSpace
    algorithm: type[Algorithm]
    constants: dict[str, Any]
    seed: int
    # Each budget that the study has had ends a phase. The next starts afresh from the best so far.
    budgets: list[int]


class Search:
    def __init__(self, plan: SearchPlan, journal: Journal, warn: Callable[[str], None]) -> None:
        self.plan = plan
        self.outcomes = journal.outcomes(plan.name)
        self.settled = 0
        self.best: Candidate | None = None
        self._best_fitness = float("-inf")
        self._history = journal.proposals(plan.name)
        self._journal, self._warn = journal, warn

    def of_best(self, purpose: Purpose) -> Outcome:
        assert self.best is not None
        return self.outcomes[purpose, self.best]

    def steps(self) -> Steps:
        while self.settled < self.plan.budgets[-1]:
            ends = self.plan.budgets + self._journal.fact(f"restarts of {self.plan.name}", [])
            yield from self._phase(min(end for end in ends if end > self.settled))
        if self.best is None:
            cause = self.outcomes[Purpose.SCORE, self._history[0]].error
            raise StudyError(f"Every candidate of the {self.plan.name} search failed. The first: {cause}")
        last = Purpose.ASSESS if self.plan.scope else Purpose.CALIBRATE
        yield from self._await(last, [self.best])
        if cause := self.of_best(last).error:
            raise StudyError(f"The best candidate of the {self.plan.name} search could not be refitted: {cause}")

    def _phase(self, end: int) -> Steps:
        if end <= len(self._history):  # All of it was proposed, so no algorithm is needed.
            yield from self._settle(self._history[self.settled : end])
            return
        plan = self.plan
        seed = [plan.seed, zlib.crc32(plan.name.encode()), self.settled]
        algorithm = plan.algorithm(plan.space, horizon=end - self.settled, seed=seed, start=self.best, **plan.constants)
        while True:
            generation = algorithm.ask()[: end - self.settled]
            recorded = self._history[self.settled : self.settled + len(generation)]
            if generation[: len(recorded)] != recorded:
                self._restart()
                return
            if new := generation[len(recorded) :]:
                self._journal.propose(plan.name, len(self._history), new)
                self._history += new
            scores = yield from self._settle(generation)
            if self.settled == end:
                return
            algorithm.tell(scores)

    def _restart(self) -> None:
        key = f"restarts of {self.plan.name}"
        self._journal.note(**{key: [*self._journal.fact(key, []), len(self._history)]})
        self._warn(
            "This installation proposes other candidates than the one that began the study. "
            "The history is kept, and a new phase starts from the best so far."
        )

    def _settle(self, candidates: list[Candidate]) -> Steps:
        yield from self._await(Purpose.SCORE, candidates)
        scores = [self.outcomes[Purpose.SCORE, candidate].score for candidate in candidates]
        for score, candidate in zip(scores, candidates, strict=True):
            if (value := fitness(score, candidate)) > self._best_fitness:
                self.best, self._best_fitness = candidate, value
        self.settled += len(candidates)
        return scores

    def _await(self, purpose: Purpose, candidates: list[Candidate]) -> Steps:
        unknown = [candidate for candidate in dict.fromkeys(candidates) if (purpose, candidate) not in self.outcomes]
        if unknown:
            yield [Task(purpose, self.plan.scope, candidate) for candidate in unknown]
