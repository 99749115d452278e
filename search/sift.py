"""The default searcher. It tries rules, "the top k of a ranking that is refitted in each fold", and no free masks.

A search over masks has so many ways to fit its own folds that its winner is mostly luck. Here only the size,
the model's family and its settings are searched, each point is scored on several partitions into folds, and a
larger subset has to earn its columns.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import product, zip_longest
from typing import Any

import numpy as np

from swarmsift.search.algorithm import Algorithm
from swarmsift.search.race import Race
from swarmsift.search.sift_choice import (
    RatedPoint,
    SiftConstants,
    Standings,
    burden,
    family_order,
    level_of,
    shift_of,
    spread_sizes,
)
from swarmsift.spaces import MODEL, Candidate, Choice, Range, Rule, Scored, SearchSpace, model_of

# A new point's parent is the best one with this chance, else the second best with this chance, and so on.
GREED = 0.3
# The shares of new points that go to any size on the ladder, and that change the size alone. The rest change
# the settings alone.
ROAMING, RESIZING = 0.4, 0.3
FAMILY_ROAMING = 0.1  # Several families have been over the whole ladder already.
# The standard deviations of a step in a gene and in the size's logarithm, and the chance of a gene drawn afresh.
GENE_STEP, SIZE_STEP, GENE_RESET = 0.15, 0.4, 0.1
PARENTS = 40
# A long search learns little from each generation, so these grow to this part of all so far, and workers wait less.
WIDENING, WIDEST = 10, 1000
# A new point is drawn again, up to this many times, while the nearest of the last points so far has failed.
REDRAWS, REMEMBERED = 10, 500
# The most of the budget that the ladder may take, to be scored on more partitions.
LADDER_SHARE, FAMILY_LADDER_SHARE = 1 / 3, 0.7
FLEXIBLE_SIZES = 3


class Sift(Algorithm[SiftConstants]):
    constants_type = SiftConstants
    maps_front = True

    @classmethod
    def constants_for(cls, n_boundaries: int) -> dict[str, Any]:
        """Each boundary needs columns of its own."""
        usual = SiftConstants.model_validate({})
        return {
            "parsimony": usual.parsimony / n_boundaries,
            "share": usual.share / n_boundaries,
            "luck": usual.luck * n_boundaries,
        }

    @classmethod
    def suited_to(cls, space: SearchSpace) -> type[Algorithm]:
        return Race if space.sample_sizes else cls

    def _begin(self) -> None:
        space = self.space
        self._names, self._sizes, self._families = space.ranking_rules, space.round_sizes(), family_order(space)
        self._parents: list[RatedPoint] = []
        self._recent: deque[Scored] = deque(maxlen=REMEMBERED)
        self._proposed = 0
        # Each is tried once, when all that came before it has been proposed.
        self._sweeps = deque([self._flexible_points, self._smaller_flexible_points] if self.constants.luck else [])
        self._flexible: list[Candidate] = []

        shift = shift_of(space, self.start) if self.start else 0.0
        ladder = [
            self._point(name, size, shift, family)
            for family in self._families
            for size in spread_sizes(self._sizes)
            for name in self._names
        ]
        if len(ladder) > self.horizon and all(len(family.members) == 1 for family in space.families.values()):
            ladder = self._in_turns(ladder)
        ladder += self._other_kinds()
        ladder_share = FAMILY_LADDER_SHARE if len(self._families) > 1 else LADDER_SHARE
        n_partitions = max(int(self.horizon * ladder_share / len(ladder)), 1)
        # Partition 1 is left alone, so that the winner is calibrated on folds that did not choose it.
        self._partitions = [0, *range(2, space.partitions)][:n_partitions]
        self._waiting = deque(self._on_each_partition(ladder))
        if self.start:
            self._waiting.appendleft(self.start.proposal)

    def _in_turns(self, ladder: list[Candidate]) -> list[Candidate]:
        """The families take turns, so that a search too short for the whole ladder tries each, as an average does."""
        rungs = len(ladder) // len(self._families)
        return [point for rung in range(rungs) for point in ladder[rung::rungs]]

    def _flexible_points(self) -> list[Candidate]:
        """All the settings of a flexible model at once, since steps in one setting would gain too little.

        Each family gets them once, at each of the sizes that lead when the ladder has been scored.
        """
        spans = self.space.parameters.values()
        by_parameter = [span.flexible_shifts() if isinstance(span, Range) else [] for span in spans]
        shifts = [np.array(shift) for shift in zip_longest(*by_parameter, fillvalue=0.0)]
        leading = dict.fromkeys(parent.candidate.rule for parent in self._parents)
        for rule, shift, family in product([*filter(None, leading)][:FLEXIBLE_SIZES], shifts, self._families):
            flexible, typical = (self._point(rule.name, int(rule.level), own, family) for own in (shift, 0.0))
            if flexible != typical:
                self._flexible.append(flexible)
        return self._flexible

    def _smaller_flexible_points(self) -> list[Candidate]:
        """If flexible settings now lead, the ladder has misjudged the smaller sizes, and they get those settings."""
        leader = self._parents[0].candidate._replace(partition=0)
        if leader not in self._flexible:
            return []
        shift, family = shift_of(self.space, leader), self.space.family_of(leader)
        sizes = [size for size in spread_sizes(self._sizes) if size < level_of(leader)]
        return [self._point(name, size, shift, family) for size in sizes for name in self._names]

    def _other_kinds(self) -> list[Candidate]:
        """Each value that is not a number, once. Such a list has no order, so small steps may never reach them."""
        points = []
        for family in self._families:
            typical = self._point(self._names[0], self._sizes[len(self._sizes) // 2], 0.0, family)
            for name, own in typical.params.items():
                parameter = self.space.parameters[name]
                if isinstance(parameter, Choice) and not (family and name == MODEL):
                    others = [value for value in parameter.values if type(value) not in (int, float) and value != own]
                    points += [typical.with_setting(name, value) for value in others]
        return points

    def _propose(self) -> list[Candidate]:
        population = max(self.constants.population, min(self._proposed // WIDENING, WIDEST))
        self._proposed += population
        count = math.ceil((population - len(self._waiting)) / len(self._partitions))
        self._waiting += self._on_each_partition(self._children(count))
        return [self._waiting.popleft() for _ in range(population)]

    def _learn(self, generation: list[Scored]) -> None:
        known = [trial for parent in self._parents for trial in parent.trials]
        self._parents = Standings(known + generation, self.space, self.constants, level_of).points[:PARENTS]
        self._recent.extend(trial for trial in generation if not trial.candidate.partition)

    def choose(self, history: Sequence[Scored], limits: Sequence[float]) -> list[Scored | None]:
        return Standings(history, self.space, self.constants, partial(burden, self.space)).choose(limits)

    def _children(self, count: int) -> list[Candidate]:
        """At least so many new points, away from settings that have failed."""
        failed = np.array([math.isnan(trial.score) for trial in self._recent])
        places = np.array([self._place(trial.candidate) for trial in self._recent]) if failed.any() else None
        children = []
        if self._sweeps and self._parents and count > 0:
            children = [*self._sweeps.popleft()()]
        while len(children) < count:
            for _ in range(REDRAWS):
                child = self._child()
                if places is None or not failed[np.square(places - self._place(child)).sum(axis=1).argmin()]:
                    break
            children += self._with_shorter_runs(child)
        return children

    def _place(self, candidate: Candidate) -> np.ndarray:
        """Its genes and its size, all between 0 and 1."""
        size = level_of(candidate)
        return np.append(self.space.genes(candidate.params, size), math.log(size) / math.log(self.space.max_size + 1))

    def _child(self) -> Candidate:
        """A step from a good point. Settings keep their distance from the typical ones as the size changes."""
        rng, space = self.rng, self.space
        name, size = self._names[rng.integers(len(self._names))], self._sizes[rng.integers(len(self._sizes))]
        move = rng.random()
        if not self._parents and self._recent:  # All has failed so far, so the typical settings are no guide.
            return self._point(name, size, rng.random(space.n_genes) - space.typical_genes(size), self._any_family())
        if not self._parents:
            return self._stepped(name, size, np.zeros(space.n_genes), self._any_family())
        parent = self._parents[(rng.geometric(GREED) - 1) % len(self._parents)].candidate
        shift, family = shift_of(space, parent), space.family_of(parent)
        if move >= (FAMILY_ROAMING if space.families else ROAMING):
            size = level_of(parent)
        if move > 1 - RESIZING:
            factor = rng.lognormal(0, SIZE_STEP)
            other = math.ceil(size * factor) if factor > 1 else math.floor(size * factor)
            if space.min_size <= other <= space.max_size:
                return self._point(name, other, shift, family)
        return self._stepped(name, size, shift, family)

    def _stepped(self, name: str, size: int, shift: np.ndarray, family: str | None) -> Candidate:
        rng, space = self.rng, self.space
        stepped = shift + rng.normal(0, GENE_STEP, space.n_genes)
        anywhere = rng.random(space.n_genes) - space.typical_genes(size)
        stepped = np.where(rng.random(space.n_genes) < GENE_RESET, anywhere, stepped)
        return self._point(name, size, np.where(self._genes_of_a_member(family), stepped, shift), family)

    def _any_family(self) -> str | None:
        return self._families[self.rng.integers(len(self._families))] if self.space.families else None

    def _genes_of_a_member(self, family: str | None) -> np.ndarray:
        """A step changes one member of an average, so the others' fits are at hand."""
        if family is None:
            return np.ones(self.space.n_genes, bool)
        member = self.rng.choice(self.space.families[family].members)
        return np.array([model_of(name) == member for name in self.space.parameters])

    def _with_shorter_runs(self, point: Candidate) -> list[Candidate]:
        """A fit at one value of a staged parameter gives those at lower values for nothing."""
        points = [point]
        for name, value in point.settings:
            if isinstance(span := self.space.parameters[name], Range) and span.staged and value // 2 >= span.low:
                points.append(point.with_setting(name, value // 2))
        return points

    def _point(self, name: str, size: int, shift: np.ndarray | float, family: str | None) -> Candidate:
        genes = (self.space.typical_genes(size) + shift).clip(0, 1)
        return Candidate.by_rule(Rule(name, size), self.space.params(genes, size, family))

    def _on_each_partition(self, points: list[Candidate]) -> list[Candidate]:
        # Partition by partition, since a worker may have room for the folds of only one.
        return [point._replace(partition=partition) for partition in self._partitions for point in points]
