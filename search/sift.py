"""The default searcher. It tries rules, "the top k of a ranking that is refitted in each fold", and no free masks.

A search over masks has so many ways to fit its own folds that its winner is mostly luck. Here only the size
and the model's settings are searched, each point is scored on several partitions into folds, and a larger
subset has to earn its columns.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import SIZE_TIE_BREAK, Algorithm, Constants
from swarmsift.search.scores import pooled, smoothed
from swarmsift.spaces import Candidate, Choice, Rule, Scored

# The size term is about linear up to this many features, and logarithmic past it.
SIZE_SCALE = 20
# A new point's parent is the best one with this chance, else the second best with this chance, and so on.
GREED = 0.3
# The shares of new points that go to any size on the ladder, and that change the size alone. The rest change
# the settings alone.
ROAMING, RESIZING = 0.4, 0.3
# The standard deviations of a step in a gene and in the size's logarithm, and the chance of a gene drawn afresh.
GENE_STEP, SIZE_STEP, GENE_RESET = 0.15, 0.4, 0.1
PARENTS, FINALISTS = 40, 200
# A long search learns little from each generation, so these grow to this part of all so far, and workers wait less.
WIDENING, WIDEST = 10, 1000
# A point this many times further behind than the median one is left out of the smoothing, which it would swamp.
DISASTER = 30
GOLDEN = (math.sqrt(5) - 1) / 2


class SiftConstants(Constants):
    population: int = Field(30, ge=2, le=10_000)
    parsimony: float = Field(0.01, ge=0, description="The size term's weight, as a share of the best score.")
    caution: float = Field(1.0, ge=0, description="More weight, in standard deviations between partitions.")


class _Point(NamedTuple):
    """One rule with one set of parameters."""

    trials: list[Scored]  # One for each partition that has scored it, the study's own first.
    score: float  # The mean, less a standard error.
    size_term: float

    @property
    def candidate(self) -> Candidate:
        return self.trials[0].candidate

    @property
    def merit(self) -> float:
        return self.score - self.size_term


class Sift(Algorithm[SiftConstants]):
    constants_type = SiftConstants
    maps_front = True

    def _begin(self) -> None:
        space = self.space
        self._names = ("top", "thrifty") if space.costs else ("top",)
        self._sizes = space.round_sizes()
        self._parents: list[_Point] = []
        self._proposed = 0

        # A search that is cut short should have seen small and large subsets alike.
        spread = [self._sizes[-1 - i] for i in np.argsort(np.arange(len(self._sizes)) * GOLDEN % 1)]
        shift = self._shift(self.start) if self.start else 0.0
        ladder = [self._point(name, size, shift) for size in spread for name in self._names]
        ladder += self._other_kinds()
        # Partition 1 is left alone, so that the winner is calibrated on folds that did not choose it.
        self._partitions = [0, *range(2, space.partitions)][: max(self.horizon // (3 * len(ladder)), 1)]
        self._waiting = deque(self._on_each_partition(ladder))
        if self.start:
            self._waiting.appendleft(self.start.proposal)

    def _other_kinds(self) -> list[Candidate]:
        """Each value that is not a number, once. Such a list has no order, so small steps may never reach them."""
        typical = self._point(self._names[0], self._sizes[len(self._sizes) // 2], 0.0)
        return [
            typical._replace(settings=tuple((typical.params | {name: value}).items()))
            for name, parameter in self.space.parameters.items()
            for value in (parameter.values if isinstance(parameter, Choice) else ())
            if not isinstance(value, float) and type(value) is not int and value != typical.params[name]
        ]

    def _propose(self) -> list[Candidate]:
        population = max(self.constants.population, min(self._proposed // WIDENING, WIDEST))
        self._proposed += population
        count = math.ceil((population - len(self._waiting)) / len(self._partitions))
        self._waiting += self._on_each_partition([self._child() for _ in range(count)])
        return [self._waiting.popleft() for _ in range(population)]

    def _learn(self, generation: list[Scored]) -> None:
        known = [trial for parent in self._parents for trial in parent.trials]
        self._parents = self._judge(known + generation, _level)[0][:PARENTS]

    def choose(self, history: Sequence[Scored], limits: Sequence[float]) -> list[Scored | None]:
        """Under a limit the best score wins, with no size term: the user has said what is acceptable."""
        points, noise = self._judge(history, self._burden)
        by_score = [point.trials[0] for point in sorted(points, key=lambda point: -point.score)]
        priced = [(one, self.space.price(one.candidate)) for one in by_score]
        return [
            next((one for one, price in priced if price <= limit), None)
            if limit < math.inf
            else self._winner(points[:FINALISTS], noise)
            for limit in limits
        ]

    def _winner(self, points: list[_Point], noise: float) -> Scored:
        """The best after smoothing, since a lone peak among poor neighbours is mostly luck."""
        best, median = points[0].merit, points[len(points) // 2].merit
        points = [point for point in points if best - point.merit <= DISASTER * (best - median + noise)]
        merits = np.empty(len(points))
        for name in {_name(point.candidate) for point in points}:
            places, alike = zip(
                *((n, one) for n, one in enumerate(points) if _name(one.candidate) == name), strict=True
            )
            scores, sizes = np.array([(one.score, one.candidate.size) for one in alike]).T
            shifts = np.array([self._shift(one.candidate) for one in alike])
            merits[list(places)] = smoothed(scores, noise, sizes, shifts) - [one.size_term for one in alike]
        return points[merits.argmax()].trials[0]

    def _child(self) -> Candidate:
        """A step from a good point. Settings keep their distance from the typical ones as the size changes."""
        rng, space = self.rng, self.space
        name, size = self._names[rng.integers(len(self._names))], self._sizes[rng.integers(len(self._sizes))]
        shift, move = np.zeros(space.n_genes), rng.random()
        if self._parents:
            parent = self._parents[(rng.geometric(GREED) - 1) % len(self._parents)].candidate
            shift, size = self._shift(parent), size if move < ROAMING else _level(parent)
            if move > 1 - RESIZING:
                factor = rng.lognormal(0, SIZE_STEP)
                other = math.ceil(size * factor) if factor > 1 else math.floor(size * factor)
                if space.min_size <= other <= space.max_size:
                    return self._point(name, other, shift)
        shift += rng.normal(0, GENE_STEP, space.n_genes)
        anywhere = rng.random(space.n_genes) - space.typical_genes(size)
        return self._point(name, size, np.where(rng.random(space.n_genes) < GENE_RESET, anywhere, shift))

    def _point(self, name: str, size: int, shift: np.ndarray | float) -> Candidate:
        genes = (self.space.typical_genes(size) + shift).clip(0, 1)
        return Candidate.by_rule(Rule(name, size), self.space.params(genes))

    def _shift(self, candidate: Candidate) -> np.ndarray:
        return self.space.encode(candidate)[1] - self.space.typical_genes(_level(candidate))

    def _on_each_partition(self, points: list[Candidate]) -> list[Candidate]:
        # Partition by partition, since a worker may have room for the folds of only one.
        return [point._replace(partition=partition) for partition in self._partitions for point in points]

    def _burden(self, candidate: Candidate) -> float:
        """The size. With costs, its mean with the number of averagely priced features that cost as much."""
        costs, width = self.space.costs, self.space.n_features
        if not costs or not (total := costs.total(np.ones(width, bool))):
            return candidate.size
        return (candidate.size + width * self.space.price(candidate) / total) / 2

    def _judge(self, history: Iterable[Scored], size_of: Callable[[Candidate], float]) -> tuple[list[_Point], float]:
        """The points, best first, and the noise between partitions."""
        grouped: dict[tuple, dict[int, Scored]] = defaultdict(dict)
        for trial in history:
            if math.isfinite(trial.score):
                grouped[trial.candidate.rule, trial.candidate.settings][trial.candidate.partition] = trial
        if not grouped:
            return [], 0.0
        points = [[trials[partition] for partition in sorted(trials)] for trials in grouped.values()]
        scores = np.full((len(points), 1 + max(map(max, grouped.values()))), np.nan)
        for row, trials in zip(scores, grouped.values(), strict=True):
            row[list(trials)] = [trial.score for trial in trials.values()]
        means, counts, noise = pooled(scores)
        # Both parts are in the metric's own unit, whatever that is.
        weight = self.constants.parsimony * abs(means.max()) + self.constants.caution * noise or SIZE_TIE_BREAK
        size_terms = weight * np.log1p(np.array([size_of(trials[0].candidate) for trials in points]) / SIZE_SCALE)
        judged = map(_Point, points, (means - noise / np.sqrt(counts)).tolist(), size_terms.tolist())
        return sorted(judged, key=lambda point: -point.merit), noise


def _level(candidate: Candidate) -> int:
    return int(candidate.rule.level) if candidate.rule else candidate.size


def _name(candidate: Candidate) -> str | None:
    return candidate.rule.name if candidate.rule else None
