"""`sift` on a long table: a race in the manner of successive halving, with rows as the budget.

The space's partitions are then growing samples of the training rows. On each, from the smallest up, the families are
compared, then the sizes, and then the settings. The leader moves on, and only its close rivals meet all the rows.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from swarmsift.search.algorithm import SIZE_TIE_BREAK, Algorithm, complexity_charge
from swarmsift.search.sift_choice import (
    SiftConstants,
    burden,
    family_order,
    level_of,
    shift_of,
    spread_sizes,
)
from swarmsift.spaces import MODEL, Candidate, Range, Rule, Scored

# The first steps move one gene this far. Later ones move all, with this standard deviation.
SINGLE_STEP, GENE_STEP = 0.2, 0.15
STEPS_A_GENERATION = 6
# By default, the proposals on all the rows and on each sample, unless they would together fit on more rows than this.
FINALISTS, SAMPLE_QUOTA, MOST_FITTED_ROWS = 14, 28, 1_600_000
FEWEST_FINALISTS = 2
# Scores on many rows are precise, so less of a gain is given away for a smaller subset than on a short table.
PARSIMONY_SHARE = 0.2


def usual_quotas(sample_sizes: Sequence[int]) -> list[int]:
    """The proposals for each partition. Another budget is shared out in the same proportions."""
    wanted = [FINALISTS, *[SAMPLE_QUOTA] * (len(sample_sizes) - 1)]
    affordable = [max(round(MOST_FITTED_ROWS / rows), FEWEST_FINALISTS) for rows in sample_sizes]
    return list(map(min, wanted, affordable))


class Entrant(NamedTuple):
    """What stays the same from one sample to the next."""

    rule: str
    size: int
    family: str | None
    shift: np.ndarray  # Of the genes, from the typical ones.
    lag: int = 0  # Settings grow with the sample, or stay as they would be so many samples earlier.


class Race(Algorithm[SiftConstants]):
    constants_type = SiftConstants
    maps_front = True

    def _begin(self) -> None:
        space = self.space
        self._rules, self._sizes, self._families = space.ranking_rules, space.round_sizes(), family_order(space)
        self._quotas = usual_quotas(space.sample_sizes)
        self._leader = Entrant("top", self._sizes[len(self._sizes) // 2], self._families[0], np.zeros(space.n_genes))
        if self.start:
            self._leader = Entrant(
                "top", level_of(self.start), space.family_of(self.start), shift_of(space, self.start)
            )
        self._entrants: dict[Candidate, Entrant] = {}
        self._on_this_sample: list[Scored] = []
        self._generations = self._run()

    def _propose(self) -> list[Candidate]:
        return next(self._generations)

    def _learn(self, generation: list[Scored]) -> None:
        self._on_this_sample += [trial for trial in generation if math.isfinite(trial.score)]
        if self._on_this_sample:
            self._leader = self._entrants[self._best(self._on_this_sample, with_parsimony=True).candidate]

    def choose(self, history: Sequence[Scored], limits: Sequence[float]) -> list[Scored | None]:
        """Scores on different samples do not compare, so only the largest that has an answer counts."""
        prices = [self.space.price(trial.candidate) for trial in history]
        answers: list[Scored | None] = []
        for limit in limits:
            allowed = [trial for trial, price in zip(history, prices, strict=True) if price <= limit]
            largest = min((trial.candidate.partition for trial in allowed), default=0)
            rivals = [trial for trial in allowed if trial.candidate.partition == largest]
            answers.append(self._best(rivals, with_parsimony=limit == math.inf) if rivals else None)
        return answers

    def _best(self, rivals: list[Scored], with_parsimony: bool) -> Scored:
        candidates, scores = [trial.candidate for trial in rivals], np.array([trial.score for trial in rivals])
        sizes = np.array([burden(self.space, one) if one.bits else level_of(one) for one in candidates])
        weight = PARSIMONY_SHARE * self.constants.parsimony * abs(scores.max()) if with_parsimony else 0
        size_terms = (weight or SIZE_TIE_BREAK) * np.log(sizes)
        return rivals[int((scores - size_terms - complexity_charge(self.space, candidates, scores.max())).argmax())]

    def _run(self) -> Iterator[list[Candidate]]:
        """Partition 0 has all the rows, and each later one fewer. Past the horizon, it stays on all the rows."""
        proposals_left = self.horizon
        winners = []
        for partition in reversed(range(1, self.space.partitions)):
            quota = proposals_left * self._quotas[partition] // sum(self._quotas[: partition + 1])
            for generation in self._on_sample(partition, quota):
                proposals_left -= len(generation)
                yield generation
            winners.append(self._leader.family)
            if winners[-2:] == [self._most_flexible_family] * 2:  # More rows would only widen its lead.
                self._families = winners[-1:]
        yield from self._on_sample(0, quota=sys.maxsize)

    def _on_sample(self, partition: int, quota: int) -> Iterator[list[Candidate]]:
        """Generations, until they hold `quota` proposals."""
        self._on_this_sample = []
        for entrants in self._stages(partition):
            candidates = self._distinct(entrants, partition)
            generation = [candidate for candidate in candidates if candidate not in self._entrants][:quota]
            if not generation and len(entrants) == STEPS_A_GENERATION:  # A small space has been gone through.
                generation = list(candidates)[:quota]
            self._entrants = candidates | self._entrants
            if generation:
                yield generation
            quota -= len(generation)
            if quota <= 0:
                return

    @property
    def _most_flexible_family(self) -> str | None:
        """Of those that are a single model."""
        single = {name: family.complexity for name, family in self.space.families.items() if len(family.members) == 1}
        return max(single, key=single.__getitem__, default="")

    def _distinct(self, entrants: list[Entrant], partition: int) -> dict[Candidate, Entrant]:
        """Of entrants that give the same candidate, the first stands."""
        distinct: dict[Candidate, Entrant] = {}
        for entrant in entrants:
            distinct.setdefault(self._candidate(entrant, partition), entrant)
        return distinct

    def _stages(self, partition: int) -> Iterator[list[Entrant]]:
        """Each is made once those before it have been scored."""
        leader, families = self._leader, self._families
        sizes = dict.fromkeys([leader.size, self._sizes[-1]])
        rivals = [leader._replace(size=size, family=family) for size in sizes for family in families]
        yield [leader, leader._replace(lag=leader.lag + 1), *rivals]
        near = int(np.searchsorted(self._sizes, leader.size))
        neighbours = self._sizes[max(near - 1, 0) : near + 2]
        ladder = spread_sizes(self._sizes) if self._quotas[partition] > FINALISTS else neighbours
        yield [self._leader._replace(rule=rule, size=size) for size in ladder for rule in self._rules]
        yield [self._leader._replace(family=family) for family in families]
        steps = self._steps()
        while True:
            shifts = [self._leader.shift + step for step in islice(steps, STEPS_A_GENERATION)]
            yield [self._leader._replace(shift=shift) for shift in shifts]

    def _steps(self) -> Iterator[np.ndarray]:
        """Each range up and down alone, and then all the settings at random. While all fails, they go far."""
        space = self.space
        names = [name for name in space.names_in(self._leader.family) if name != MODEL]
        is_own = np.isin(list(space.parameters), names)
        is_range = [isinstance(parameter, Range) for parameter in space.parameters.values()]
        single = SINGLE_STEP * np.eye(space.n_genes)[is_own & np.array(is_range, bool)]
        spreads = (GENE_STEP if self._on_this_sample else 0.5 for _ in count())
        return chain(single[::-1], -single, (is_own * self.rng.normal(0, spread, space.n_genes) for spread in spreads))

    def _candidate(self, entrant: Entrant, partition: int) -> Candidate:
        space = self.space
        genes = (space.typical_genes(entrant.size) + entrant.shift).clip(0, 1)
        params = space.params(genes, entrant.size, entrant.family)
        rows = space.sample_sizes[min(partition + entrant.lag, space.partitions - 1)]
        for name, value in params.items():
            if isinstance(span := space.parameters[name], Range):
                params[name] = span.for_sample(value, rows / space.sample_sizes[0])
        if space.kept.all():  # No ranking is needed.
            return Candidate.of(space.kept, params)._replace(partition=partition)
        return Candidate.by_rule(Rule(entrant.rule, entrant.size), params, partition)
