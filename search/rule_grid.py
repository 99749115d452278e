"""A list of rules, crossed with a grid of the model's parameters."""

import math
from abc import abstractmethod
from collections import deque

import numpy as np

from swarmsift.search.algorithm import Algorithm, C
from swarmsift.spaces import MODEL, Candidate, Choice, Parameter, Rule


class RuleGrid(Algorithm[C]):
    """The grid is as fine as the horizon allows. It is visited in random order, and after it come random points.

    Families take turns, each with a grid of its own.
    """

    knows_sizes = False

    @abstractmethod
    def rules(self) -> list[Rule]:
        """What to cross with the parameters."""

    def _begin(self) -> None:
        self._rules = self.rules()
        families = self.space.family_choice.values
        share = math.ceil(self.horizon / len(families))
        self._shapes = {family: self._grid_shape(family, share) for family in families}
        self._unvisited = {
            family: self.rng.choice(math.prod(shape), min(math.prod(shape), share), replace=False).tolist()
            for family, shape in self._shapes.items()
        }
        self._families = deque(families)

    def _grid_shape(self, family: str | None, n_points: int) -> tuple[int, ...]:
        """The number of rules, and of steps in each parameter."""
        own = set(self.space.names_in(family)) - ({MODEL} if family else set())
        steps = [_listed_values(span) if name in own else 1 for name, span in self.space.parameters.items()]
        listed = len(self._rules) * math.prod(filter(None, steps))
        for axis in (axis for axis, count in enumerate(steps) if not count):
            steps[axis] = max(int((n_points / listed) ** (1 / steps.count(0)) + 1e-9), 1)
            listed *= steps[axis]
        return len(self._rules), *steps

    def _propose(self) -> list[Candidate]:
        first = [self.start.proposal] if self.start and not self.generation else []
        return first + [self._next_point() for _ in range(self.constants.population - len(first))]

    def _next_point(self) -> Candidate:
        space = self.space
        self._families.rotate(-1)
        family = self._families[-1]
        shape = self._shapes[family]
        if self._unvisited[family]:
            place = (np.array(np.unravel_index(self._unvisited[family].pop(), shape)) + 0.5) / shape
            if family:  # With so many parameters, some get one step, and the middle of a range may be a poor one.
                place[1:] = np.where(np.array(shape[1:]) == 1, space.typical_genes(space.max_size), place[1:])
        else:
            place = self.rng.random(len(shape))
        rule = self._rules[int(place[0] * len(self._rules))]
        return Candidate.by_rule(rule, space.params(place[1:], space.max_size, family))


def _listed_values(parameter: Parameter) -> int:
    """0 for a range."""
    return len(parameter.values) if isinstance(parameter, Choice) else 0
