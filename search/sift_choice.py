"""How `sift` weighs its points: noisy scores, against a subset's size and a family's complexity."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import SIZE_TIE_BREAK, Constants, complexity_charge
from swarmsift.search.scores import FEWEST_RIVALS, pooled, smoothed, unshared_noise
from swarmsift.spaces import MODEL, Candidate, Scored, SearchSpace

# The size term is about linear up to this many features, and logarithmic past it.
SIZE_SCALE = 20
# Keeping every feature costs no more than this many units of noise, so a precisely measured gain is not given away.
MOST_SHARE_NOISE = 10
FINALISTS = 200
# A point this many times further behind than the median one is left out of the smoothing, which it would swamp.
DISASTER = 30
# The scores speak clearly if a typical family's largest subset is this many units of noise behind its best.
CLEAR_HARM = 3
# A mean over partitions still holds the luck of the table's rows, which their spread does not show. In units of that
# spread, it is taken to be this much where the scores speak clearly, and this much where they do not.
CLEAR_ERROR, DOUBTFUL_ERROR = 2.0, 6.0
# A subset's luck falls with this power of its size.
LUCK_POWER = 1.5
LEADING_SHARE = 0.25
GOLDEN = (math.sqrt(5) - 1) / 2


class SiftConstants(Constants):
    population: int = Field(30, ge=2, le=10_000)
    parsimony: float = Field(0.01, ge=0, description="The size term's weight, as a share of the best score.")
    share: float = Field(0.045, ge=0, description="What keeping every feature costs on top, in the same unit.")
    caution: float = Field(1.0, ge=0, description="More weight, in standard deviations between partitions.")
    luck: float = Field(
        24.0, ge=0, description="Standard deviations taken off a lone feature's score. At 0, scores count as they are."
    )


class RatedPoint(NamedTuple):
    """One rule with one set of parameters."""

    trials: list[Scored]  # One for each partition that has scored it, the study's own first.
    score: float  # The mean, less a standard error and the charge for its family.
    size_term: float
    caution_term: float

    @property
    def candidate(self) -> Candidate:
        return self.trials[0].candidate

    @property
    def merit(self) -> float:
        return self.score - (self.size_term + self.caution_term)


class Standings:
    """A search's points, best first."""

    def __init__(
        self,
        history: Iterable[Scored],
        space: SearchSpace,
        constants: SiftConstants,
        size_of: Callable[[Candidate], float],
    ) -> None:
        self._space, self._constants = space, constants
        self.points: list[RatedPoint] = []
        # The standard deviation between partitions: of a score, and of the difference between rival subsets.
        self._noise = self._noise_among_rivals = 0.0
        grouped: dict[tuple, dict[int, Scored]] = defaultdict(dict)
        for trial in history:
            if math.isfinite(trial.score):
                grouped[trial.candidate.rule, trial.candidate.settings][trial.candidate.partition] = trial
        if grouped:
            self._weigh(list(grouped.values()), size_of)

    def _weigh(self, by_partition: list[dict[int, Scored]], size_of: Callable[[Candidate], float]) -> None:
        constants = self._constants
        trials = [[own[partition] for partition in sorted(own)] for own in by_partition]
        candidates = [own[0].candidate for own in trials]
        scores = np.full((len(trials), 1 + max(map(max, by_partition))), np.nan)
        for row, own in zip(scores, by_partition, strict=True):
            row[list(own)] = [trial.score for trial in own.values()]
        means, counts, self._noise = pooled(scores)
        leading = means >= np.quantile(means, 1 - LEADING_SHARE)
        self._noise_among_rivals = unshared_noise(scores[self._rivals(candidates, means)])
        if constants.luck:  # A poor family's scores can be far noisier than those that matter.
            self._noise = min(self._noise, pooled(scores[leading])[2] or math.inf)
        # Every term is in the metric's own unit, whatever that is.
        best, sizes = abs(means.max()), np.array([size_of(candidate) for candidate in candidates])
        log_sizes = np.log1p(sizes / SIZE_SCALE)
        size_terms = (constants.parsimony * best or SIZE_TIE_BREAK) * log_sizes
        size_terms += min(constants.share * best, MOST_SHARE_NOISE * self._noise) * sizes / self._space.n_features
        charged = means - self._noise / np.sqrt(counts) - complexity_charge(self._space, candidates, best)
        caution_terms = constants.caution * self._noise * log_sizes
        points = map(RatedPoint, trials, charged.tolist(), size_terms.tolist(), caution_terms.tolist())
        self.points = sorted(points, key=lambda point: -point.merit)

    def _rivals(self, candidates: list[Candidate], means: np.ndarray) -> list[int]:
        """The better half of each family's best at each size. Many settings of one subset would agree too well."""
        best: dict[tuple, int] = {}
        for place in np.argsort(-means, kind="stable").tolist():
            best.setdefault((self._space.family_of(candidates[place]), level_of(candidates[place])), place)
        return list(best.values())[: max(len(best) // 2, FEWEST_RIVALS)]

    def choose(self, limits: Sequence[float]) -> list[Scored | None]:
        """Under a limit there is no size term: the user has said what is acceptable."""
        points, finalists = self.points, self._finalists()
        scores = np.array([point.score for point in points])
        sizes = np.array([point.candidate.size for point in points])
        expected = self._smoothed(finalists, CLEAR_ERROR)
        if self._is_clear(expected, sizes):
            under_a_limit = scores
            merits = expected - [point.size_term + point.caution_term for point in points]
        else:
            # A very small subset that leads within the noise has mostly been lucky.
            expected, luck = self._smoothed(finalists, DOUBTFUL_ERROR), self._constants.luck / sizes**LUCK_POWER
            under_a_limit = expected - luck * self._noise
            merits = expected - luck * self._noise_among_rivals - [point.size_term for point in points]

        prices = np.array([self._space.price(point.candidate) for point in points])
        best_first = np.argsort(-under_a_limit, kind="stable")
        answers: list[Scored | None] = []
        for limit in limits:
            allowed = finalists[[merits[finalists].argmax()]] if limit == math.inf else best_first
            allowed = allowed[prices[allowed] <= limit]
            answers.append(points[allowed[0]].trials[0] if len(allowed) else None)
        return answers

    def _finalists(self) -> np.ndarray:
        merits = np.array([point.merit for point in self.points[:FINALISTS]])
        behind = merits[0] - merits
        return np.flatnonzero(behind <= DISASTER * (behind[len(behind) // 2] + self._noise))

    def _is_clear(self, expected: np.ndarray, sizes: np.ndarray) -> bool:
        """Useless columns that plainly hurt mark a table whose best subset stands out."""
        families = np.array([self._space.family_of(point.candidate) for point in self.points])
        is_largest = sizes == sizes.max()
        harms = [
            expected[families == family].max() - expected[is_largest & (families == family)].max()
            for family in set(families[is_largest])
        ]
        return not self._constants.luck or np.median(harms) >= CLEAR_HARM * self._noise

    def _smoothed(self, finalists: np.ndarray, error: float) -> np.ndarray:
        """Every point's score, the finalists' smoothed: a lone peak among poor neighbours is mostly luck."""
        space, expected = self._space, np.array([point.score for point in self.points])
        by_rule = defaultdict(list)
        for place in finalists.tolist():
            rule = self.points[place].candidate.rule
            by_rule[rule.name if rule else None].append(place)
        for places in by_rule.values():
            candidates = [self.points[place].candidate for place in places]
            expected[places] = smoothed(
                expected[places],
                self._noise,
                error,
                sizes=np.array([candidate.size for candidate in candidates], float),
                genes=np.array([shift_of(space, candidate) for candidate in candidates]),
                families=np.array([space.family_of(candidate) for candidate in candidates]),
            )
        return expected


def family_order(space: SearchSpace) -> list[str | None]:
    """An average comes first, since its members then cost next to nothing."""
    return [*sorted(space.families, key=lambda family: -len(space.families[family].members))] or [None]


def spread_sizes(sizes: list[int]) -> list[int]:
    """In an order in which a search that is cut short has seen small and large subsets alike."""
    return [sizes[-1 - place] for place in np.argsort(np.arange(len(sizes)) * GOLDEN % 1)]


def burden(space: SearchSpace, candidate: Candidate) -> float:
    """The size. With costs, its mean with the number of averagely priced features that cost as much."""
    costs, width = space.costs, space.n_features
    if not costs or not (total := costs.total(np.ones(width, bool))):
        return candidate.size
    return (candidate.size + width * space.price(candidate) / total) / 2


def level_of(candidate: Candidate) -> int:
    """The size that was asked for. Limits on the cost can make the subset smaller."""
    return int(candidate.rule.level) if candidate.rule else candidate.size


def shift_of(space: SearchSpace, candidate: Candidate) -> np.ndarray:
    """How far its genes lie from the typical ones."""
    size, params = level_of(candidate), candidate.params
    if space.families:
        del params[MODEL]
    return space.genes(params, size) - space.typical_genes(size)
