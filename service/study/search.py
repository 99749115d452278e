"""One search in a study: an algorithm, replayed against the journal and then carried on."""

import math
import zlib
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from swarmsift.errors import StudyError
from swarmsift.search import Algorithm
from swarmsift.search.algorithm import fitness
from swarmsift.spaces import Candidate, Rule, Scored, SearchSpace
from swarmsift.study.journal import CUTS, GIVEN_UP, MAIN_ONLY, STILL_RUNNING, Journal
from swarmsift.trainables.tasks import Outcome, Purpose, Task

# Yields the tasks that it is waiting for, and goes on once they are all recorded. With none, it waits for the main one.
Steps = Generator[list[Task], None, Any]
UNLIMITED = math.inf


@dataclass(frozen=True)
class SearchPlan:
    """What one search does. It is journalled under its name, and trains on its scope's rows."""

    name: str
    scope: int
    space: SearchSpace
    algorithm: type[Algorithm]
    seed: int
    # Each budget that the study has had ends a phase. The next starts afresh from the best so far.
    budgets: list[int]
    constants: dict[str, Any] = field(default_factory=dict)
    patience: int | None = None
    front: bool = False  # Whether to answer under each round price too.
    pick: float = UNLIMITED  # The limit of the answer that counts.
    ending: Purpose | None = Purpose.ASSESS  # What is done with the answers.
    linear: bool = False


class Search:
    """Replays its journalled proposals against a fresh algorithm, and goes on from the first that is new.

    It computes nothing itself: `steps` yields the tasks that it waits for, and `record` takes their outcomes.
    """

    def __init__(
        self, plan: SearchPlan, journal: Journal, warn: Callable[[str], None], main: "Search | None" = None
    ) -> None:
        """A search that repeats the `main` one also answers within the price of what that one delivers."""
        self.plan, self._main = plan, main
        self._history, self.outcomes = journal.history(plan.name)
        self._journal, self._warn = journal, warn
        self._stalls_fact = f"stalls of {plan.name}"
        self._restarts_fact = f"restarts of {plan.name}"
        self._reset()

    def _reset(self) -> None:
        self.settled = 0
        self.leader: Scored | None = None  # The highest score so far, which need not become the answer.
        self.answers: dict[float, Scored] = {}  # By limit on the price.
        self._matched: Scored | None = None
        self.family_answers: dict[str, Scored] = {}  # Each family's best.
        self._successes: dict[Candidate, Scored] = {}
        self._leader_fitness, self._improved = -math.inf, 0
        self._cut: int | None = self._journal.fact(CUTS, {}).get(self.plan.name)
        self._is_hurried: bool = self._journal.fact(MAIN_ONLY, False)
        for position in self._journal.fact(GIVEN_UP, {}).get(self.plan.name, []):
            self.outcomes[Purpose.SCORE, self._history[position]] = Outcome(error=STILL_RUNNING)
        # By budget, where the search stalled short of it.
        self._stalls: dict[str, int] = self._journal.fact(self._stalls_fact, {})

    @property
    def best(self) -> Scored:
        return self.answers[self.plan.pick]

    @property
    def matched(self) -> Scored:
        """The answer that is no larger, or with costs no dearer, than the delivered model."""
        return self._matched or self.best

    @property
    def stalled(self) -> bool:
        return str(self.plan.budgets[-1]) in self._stalls

    @property
    def failures(self) -> int:
        return len(set(self._history[: self.settled])) - len(self._successes)

    @property
    def goal(self) -> int:
        return max(self._end_of(self.plan.budgets[-1]), self.settled)

    @property
    def scored(self) -> int:
        """How many proposals have their outcome, up to the first that is open."""
        for position in range(self.settled, len(self._history)):
            if (Purpose.SCORE, self._history[position]) not in self.outcomes:
                return position
        return len(self._history)

    def cut_around(self, stuck: set[Candidate], passing_last: bool) -> tuple[int, list[int]]:
        """Where to end so as to keep what was scored after these candidates, and the positions that are passed over.

        Only with `passing_last` are they passed over although nothing after them was scored.
        """
        end, passed = self.settled, []
        for position in range(self.settled, len(self._history)):
            if self._history[position] in stuck:
                passed.append(position)
                if passing_last:
                    end = position + 1
            elif (Purpose.SCORE, self._history[position]) in self.outcomes:
                end = position + 1
            else:
                break
        return end, [position for position in passed if position < end]

    def can_do_without(self, task: Task) -> bool:
        """Not without its last proposal: told of a failure, the algorithm would leave the path that its seed sets."""
        return task.purpose is Purpose.SCORE and task.candidate != self._history[-1]

    def record(self, task: Task, outcome: Outcome) -> None:
        # The folds' scores stay in the journal: there can be millions.
        kept = outcome._replace(fold_scores=None, figures=None)
        self.outcomes[task.purpose, task.candidate] = kept

    def ending(self, limit: float | None = None) -> Outcome:
        """The assessment or calibration of the answer under a limit. By default, of the answer that counts."""
        return self.ending_of(self.best if limit is None else self.answers[limit])

    def ending_of(self, answer: Scored) -> Outcome:
        assert self.plan.ending is not None
        return self.outcomes[self.plan.ending, answer.candidate.proposal]

    def was_tested_under(self, limit: float) -> bool:
        return limit in self.answers and not self.ending(limit).error

    def steps(self) -> Steps:
        self._reset()
        for budget in self.plan.budgets:
            while self.settled < self._end_of(budget):
                restarts = self._journal.fact(self._restarts_fact, [])
                ends = [self._end_of(budget), *(position for position in restarts if position > self.settled)]
                yield from self._phase(min(ends), budget)
        if not self._successes:
            cause = self.outcomes[Purpose.SCORE, self._history[0]].error
            raise StudyError(f"Every candidate of the {self.plan.name} search failed. The first: {cause}")
        yield from self._answer()
        if self.plan.ending:
            answers = [self.best]
            if self.plan.ending is Purpose.ASSESS:
                answers = [*self.answers.values(), self.matched, *self.family_answers.values()]
            yield from self._await(self.plan.ending, [answer.candidate.proposal for answer in answers])
            if cause := self.ending().error or self.ending_of(self.matched).error:
                raise StudyError(f"The best candidate of the {self.plan.name} search could not be refitted: {cause}")

    def _end_of(self, budget: int) -> int:
        end = self._stalls.get(str(budget), budget)
        if self._cut is None:
            return end
        earliest = self.settled if self._successes else self.settled + 1  # An answer needs one success.
        return min(end, max(self._cut, earliest))

    def _algorithm(self, horizon: int) -> Algorithm:
        plan = self.plan
        start = self.leader.candidate if self.leader else None
        seed = [plan.seed, zlib.crc32(plan.name.encode()), self.settled]
        return plan.algorithm.suited_to(plan.space)(
            plan.space, horizon=horizon, seed=seed, start=start, **plan.constants
        )

    def _phase(self, end: int, budget: int) -> Steps:
        if end <= len(self._history):  # All of it was proposed, so no algorithm is needed.
            yield from self._settle(self._history[self.settled : end])
            return
        algorithm = self._algorithm(budget - self.settled)
        self._improved = self.settled
        while True:
            generation = algorithm.ask()[: end - self.settled]
            recorded = self._history[self.settled : self.settled + len(generation)]
            if generation[: len(recorded)] != recorded:
                self._restart()
                return
            if new := generation[len(recorded) :]:
                self._journal.propose(self.plan.name, len(self._history), new)
                self._history += new
            scores = yield from self._settle(generation)
            if self.settled == end:
                return
            if self.settled - self._improved >= (self.plan.patience or math.inf):
                self._stalls[str(budget)] = self.settled
                self._journal.set_facts({self._stalls_fact: self._stalls})
                return
            algorithm.tell(scores)

    def _restart(self) -> None:
        restarts = self._journal.fact(self._restarts_fact, [])
        self._journal.set_facts({self._restarts_fact: [*restarts, len(self._history)]})
        self._warn(
            "This installation proposes other candidates than the one that began the study. "
            "The history is kept, and a new phase starts from the best so far."
        )

    def _settle(self, candidates: list[Candidate]) -> Steps:
        yield from self._await(Purpose.SCORE, candidates)
        outcomes = [self.outcomes[Purpose.SCORE, candidate] for candidate in candidates]
        for candidate, outcome in zip(candidates, outcomes, strict=True):
            self.settled += 1
            if outcome.error:
                continue
            scored = Scored(candidate.resolved(outcome.bits), outcome.score)
            self._successes[candidate] = scored
            value = fitness(scored.score, scored.candidate)
            if value > self._leader_fitness:
                self.leader, self._leader_fitness, self._improved = scored, value, self.settled
        return [outcome.score for outcome in outcomes]

    def _answer(self) -> Steps:
        """Have the algorithm choose among all that was scored: with no limit, and under each of the front's."""
        plan, algorithm = self.plan, self._algorithm(1)
        history = list(self._successes.values())
        thinned = slice(None) if self._cut is None else slice(2, None, 3)  # Time has run out already.
        limits = plan.space.round_prices()[thinned] if plan.front else []
        limits = sorted({*limits, plan.pick} - {UNLIMITED})
        *front, overall = algorithm.choose(history, [*limits, UNLIMITED])
        assert overall is not None
        if limits and not algorithm.maps_front:
            probed = yield from self._probe(plan.space.round_sizes()[thinned])
            front = algorithm.choose(history + probed, limits)
            if plan.pick != UNLIMITED:
                history += probed
        answers = dict(zip(limits, front, strict=True))
        if None in front:  # The smallest or cheapest subset answers whatever the search has left open.
            least = yield from self._probe([plan.space.min_size])
            answers = {limit: one or Algorithm.choose(algorithm, least, [limit])[0] for limit, one in answers.items()}
        self.answers = {limit: one for limit, one in answers.items() if one} | {UNLIMITED: overall}
        if plan.pick not in self.answers:
            raise StudyError(f"The {plan.name} search has nothing within {plan.pick:g}. Pick another point.")
        if plan.front:
            yield from self._match_delivered(algorithm, history)

    def _match_delivered(self, algorithm: Algorithm, history: list[Scored]) -> Steps:
        plan, main = self.plan, self._main or self
        while not main.answers:
            yield []
        limit = plan.pick
        if limit == UNLIMITED:
            limit = plan.space.price(main.best.candidate)
            if main is not self:
                self._matched = self._answer_within(limit, algorithm, history)
        # A swarm tries too few small subsets of each family for those to stand for it.
        self._answer_by_family(algorithm, history, limit if algorithm.maps_front else plan.pick)

    def _answer_within(self, limit: float, algorithm: Algorithm, history: list[Scored]) -> Scored:
        """A swarm may have met small subsets only in passing. Its front then stands in, as it does if there is none."""
        (own,) = algorithm.choose(history, [limit])
        if own and (algorithm.maps_front or own.score >= median(one.score for one in history)):
            return own
        within = [one for one in self.answers.values() if self.plan.space.price(one.candidate) <= limit]
        return within[-1] if within else own or next(iter(self.answers.values()))

    def _answer_by_family(self, algorithm: Algorithm, history: list[Scored], limit: float) -> None:
        space = self.plan.space
        for family in space.families:
            own = [one for one in history if space.family_of(one.candidate) == family]
            if family == space.family_of(self.matched.candidate):
                self.family_answers[family] = self.matched
            elif own:  # A family that never tried so small a subset answers with its smallest.
                least = min(space.price(one.candidate) for one in own)
                if answer := algorithm.choose(own, [max(limit, least)])[0]:
                    self.family_answers[family] = answer

    def _probe(self, sizes: list[int]) -> Steps:
        """The top of a ranking at each size, with typical settings: a swarm seldom visits small subsets."""
        space = self.plan.space
        probes = [
            Candidate.by_rule(Rule(name, size), params)
            for name in space.ranking_rules
            for size in sizes
            for params in space.typical_params(size)
        ]
        if space.costs:
            cheapest = space.cheapest(space.costs)
            probes += [Candidate.of(cheapest, params) for params in space.typical_params(space.min_size)]
        if self._is_hurried:
            probes = [probe for probe in probes if (Purpose.PROBE, probe) in self.outcomes]
        yield from self._await(Purpose.PROBE, probes)
        outcomes = {probe: self.outcomes[Purpose.PROBE, probe] for probe in probes}
        return [Scored(probe.resolved(one.bits), one.score) for probe, one in outcomes.items() if not one.error]

    def _await(self, purpose: Purpose, candidates: list[Candidate]) -> Steps:
        unknown = [candidate for candidate in dict.fromkeys(candidates) if (purpose, candidate) not in self.outcomes]
        if unknown:
            yield [Task(purpose, self.plan.scope, candidate, self.plan.linear) for candidate in unknown]
