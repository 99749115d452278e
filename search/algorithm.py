"""The ask/tell interface that every search algorithm implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from swarmsift.spaces import Candidate, Scored, SearchSpace
from swarmsift.spaces.space import Masks

# Far below any real difference in score, and far above rounding error.
SIZE_TIE_BREAK = 1e-9
# The most complex family is chosen over a linear model only if it gains this share of the score.
SIMPLICITY = 0.0015


def fitness(score: float, candidate: Candidate) -> float:
    """What every ranking maximises: the score, then fewer features. A failure (NaN) ranks last."""
    if math.isnan(score):
        return -math.inf
    return score - SIZE_TIE_BREAK * candidate.size / (8 * len(candidate.bits) or 1)


def complexity_charge(space: SearchSpace, candidates: Sequence[Candidate], best_score: float) -> np.ndarray:
    """What each candidate's family must gain to be preferred to the simplest."""
    families = [space.family_of(candidate) for candidate in candidates]
    complexities = [space.families[family].complexity if family else 0.0 for family in families]
    return SIMPLICITY * abs(best_score) * np.array(complexities)


class Constants(BaseModel):
    """An algorithm's settings. The population is the batch size, whatever the number of workers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    population: int = Field(20, ge=2, le=10_000)


class SwarmConstants(Constants):
    first_masks: Masks = Field("small", description="Small ones end with fewer columns, and score as well.")


C = TypeVar("C", bound=Constants)


class Algorithm(ABC, Generic[C]):
    """Proposes one generation at a time. The caller owns the loop:

        algorithm = PSO(space, horizon=300, seed=0)
        for _ in range(15):
            generation = algorithm.ask()
            algorithm.tell([score(candidate) for candidate in generation])

    `horizon` is the number of proposals over which schedules run; past it they keep their last
    value. `start` joins the first generation. Other keywords set the algorithm's constants.
    """

    constants_type: ClassVar[type[Any]] = Constants
    # Whether it tries small and large subsets alike. If not, a study fills in the front from a ranking.
    maps_front: ClassVar[bool] = False
    # Whether it knows a subset's size when it proposes it, so that a parameter's range can follow the size.
    knows_sizes: ClassVar[bool] = True

    def __init__(
        self,
        space: SearchSpace,
        *,
        horizon: int,
        seed: int | Sequence[int] | None,
        start: Candidate | None = None,
        **constants: Any,
    ) -> None:
        self.space, self.horizon, self.start = space, horizon, start
        self.constants: C = self.constants_type(**constants)
        self.rng = np.random.default_rng(seed)
        self.generation = 0
        self._asked: list[Candidate] = []
        self._begin()

    @classmethod
    def constants_for(cls, n_boundaries: int) -> dict[str, Any]:
        """The defaults that differ for a target with so many boundaries between its classes."""
        return {}

    @classmethod
    def suited_to(cls, space: SearchSpace) -> "type[Algorithm]":
        """The form of this algorithm that searches such a space."""
        return cls

    @classmethod
    def objection(cls, space: SearchSpace) -> str | None:
        """Why it cannot search this space, and what to use instead."""
        return None

    def ask(self) -> list[Candidate]:
        if self._asked:
            raise RuntimeError("tell the scores of the last generation before asking for another")
        self._asked = self._propose()
        return list(self._asked)

    def tell(self, scores: Sequence[float]) -> None:
        """Take one score for each candidate, in the order asked. Higher is better; NaN is a failure."""
        if not self._asked or len(scores) != len(self._asked):
            raise ValueError(f"expected {len(self._asked)} scores, got {len(scores)}")
        asked, self._asked = self._asked, []
        self.generation += 1
        self._learn([Scored(*pair) for pair in zip(asked, scores, strict=True)])

    def choose(self, history: Sequence[Scored], limits: Sequence[float]) -> list[Scored | None]:
        """The answer under each limit on the price, or None if nothing is that cheap.

        `history` is a whole search's successes, earlier phases included. The choice must rest on it alone.
        """
        prices = np.array([self.space.price(candidate) for candidate, _ in history])
        fitnesses = np.array([fitness(score, candidate) for candidate, score in history])
        fitnesses -= complexity_charge(self.space, [one.candidate for one in history], max(fitnesses, default=0))
        best_first = np.lexsort((prices, -fitnesses))
        allowed = [best_first[prices[best_first] <= limit] for limit in limits]
        return [history[places[0]] if len(places) else None for places in allowed]

    def schedule(self, first: float, last: float) -> float:
        """A value that moves linearly from `first` to `last` over the horizon."""
        progress = min(self.generation * self.constants.population / self.horizon, 1.0)
        return first + (last - first) * progress

    def _begin(self) -> None:
        """Set up the state."""

    @abstractmethod
    def _propose(self) -> list[Candidate]:
        """The next generation."""

    def _learn(self, generation: list[Scored]) -> None:
        """Take in a generation's scores. Its rules are as they were proposed, without masks."""


class MaskAlgorithm(Algorithm[C]):
    """Moves a population of free masks, `self.masks`, and their parameter genes, `self.genes`."""

    def _begin(self) -> None:
        masks = self.constants.first_masks if isinstance(self.constants, SwarmConstants) else "any-size"
        self.masks, self.genes = self.space.sample(self.constants.population, self.rng, masks)
        if self.start is not None:
            self.masks[0], self.genes[0] = self.space.encode(self.start)

    def _propose(self) -> list[Candidate]:
        return [self.space.decode(*member) for member in zip(self.masks, self.genes, strict=True)]

    def _learn(self, generation: list[Scored]) -> None:
        self.masks, self.genes = self._advance(np.array([fitness(score, member) for member, score in generation]))

    @abstractmethod
    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Learn from the current generation, and return the next one's allowed masks and genes."""
