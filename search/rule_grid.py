"""A list of rules, crossed with a grid of the model's parameters."""

import math
from abc import abstractmethod

import numpy as np

from swarmsift.search.algorithm import Algorithm, C
from swarmsift.spaces import Candidate, Choice, Rule


class RuleGrid(Algorithm[C]):
    """The grid is as fine as the horizon allows. It is visited in random order, and after it come random points."""

    knows_sizes = False

    @abstractmethod
    def rules(self) -> list[Rule]:
        """What to cross with the parameters."""

    def _begin(self) -> None:
        self._rules = self.rules()
        steps = [len(p.values) if isinstance(p, Choice) else 0 for p in self.space.parameters.values()]
        listed = len(self._rules) * math.prod(filter(None, steps))
        for axis in (axis for axis, count in enumerate(steps) if not count):
            steps[axis] = max(int((self.horizon / listed) ** (1 / steps.count(0)) + 1e-9), 1)
            listed *= steps[axis]
        self._shape = (len(self._rules), *steps)
        self._unvisited = self.rng.choice(listed, min(listed, self.horizon), replace=False).tolist()

    def _propose(self) -> list[Candidate]:
        first = [self.start.proposal] if self.start and not self.generation else []
        return first + [self._next_point() for _ in range(self.constants.population - len(first))]

    def _next_point(self) -> Candidate:
        if self._unvisited:
            place = (np.array(np.unravel_index(self._unvisited.pop(), self._shape)) + 0.5) / self._shape
        else:
            place = self.rng.random(len(self._shape))
        rule = self._rules[int(place[0] * len(self._rules))]
        return Candidate.by_rule(rule, self.space.params(place[1:], self.space.max_size))
