"""The ask/tell interface that every search algorithm implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from swarmsift.spaces import Candidate, SearchSpace

# Far below any real difference in score, and far above rounding error.
SIZE_TIE_BREAK = 1e-9


def fitness(score: float, candidate: Candidate) -> float:
    """What every ranking maximises: the score, then fewer features. A failure (NaN) ranks last."""
    if np.isnan(score):
        return -np.inf
    return score - SIZE_TIE_BREAK * candidate.size / (8 * len(candidate.bits))


class Constants(BaseModel):
    """An algorithm's settings. The population is the batch size, whatever the number of workers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    population: int = Field(20, ge=2, le=10_000)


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

    def __init__(
        self,
        space: SearchSpace,
        *,
        horizon: int,
        seed: int | Sequence[int] | None,
        start: Candidate | None = None,
        **constants: Any,
    ) -> None:
        self.space = space
        self.constants: C = self.constants_type(**constants)
        self.rng = np.random.default_rng(seed)
        self.generation = 0
        self._horizon = horizon
        self._asked: list[Candidate] = []
        self.masks, self.genes = space.sample(self.constants.population, self.rng)
        if start is not None:
            self.masks[0], self.genes[0] = space.encode(start)
        self._begin()

    def ask(self) -> list[Candidate]:
        if self._asked:
            raise RuntimeError("tell the scores of the last generation before asking for another")
        self._asked = [self.space.decode(*member) for member in zip(self.masks, self.genes, strict=True)]
        return list(self._asked)

    def tell(self, scores: Sequence[float]) -> None:
        """Take one score for each candidate, in the order asked. Higher is better; NaN is a failure."""
        if not self._asked or len(scores) != len(self._asked):
            raise ValueError(f"expected {len(self._asked)} scores, got {len(scores)}")
        fitnesses = np.array([fitness(*pair) for pair in zip(scores, self._asked, strict=True)])
        self._asked = []
        self.generation += 1
        self.masks, self.genes = self._advance(fitnesses)

    def schedule(self, first: float, last: float) -> float:
        """A value that moves linearly from `first` to `last` over the horizon."""
        progress = min(self.generation * self.constants.population / self._horizon, 1.0)
        return first + (last - first) * progress

    def _begin(self) -> None:
        """Set up state from the first generation, `self.masks` and `self.genes`."""

    @abstractmethod
    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Learn from the current generation, and return the next one's allowed masks and genes."""
