"""The grasshopper optimisation algorithm.

Saremi, Mirjalili and Lewis (2017), as applied to an SVM by Rahmani and Katouli, 2020,
doi 10.18280/ria.340210, whose equation numbers these are. One vector in [0, 1] holds a value for
each feature, which is in from 0.5 up, and the parameter genes.
"""

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import MaskAlgorithm, SwarmConstants

THRESHOLD = 0.5


class GOAConstants(SwarmConstants):
    c_max: float = Field(2.079, gt=0)
    c_min: float = Field(0.00004, ge=0)
    attraction: float = Field(0.5, ge=0, description="f in equation 3.")
    length_scale: float = Field(1.5, gt=0, description="l in equation 3.")
    reach: float = Field(4.0, gt=0, description="The distance that a whole side of the unit cube counts as.")
    randomise: bool = Field(True, description="Weight the social force at random.")


class GOA(MaskAlgorithm[GOAConstants]):
    constants_type = GOAConstants

    def _begin(self) -> None:
        super()._begin()
        depth = self.rng.uniform(0, THRESHOLD, self.masks.shape)
        self.positions = np.hstack([depth + THRESHOLD * self.masks, self.genes])
        self.target = self.positions[0]
        self.target_fitness = -np.inf

    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        leader = fitnesses.argmax()
        if fitnesses[leader] >= self.target_fitness:
            self.target, self.target_fitness = self.positions[leader], fitnesses[leader]

        c = self.schedule(self.constants.c_max, self.constants.c_min)  # Equation 7.
        social = np.array([self._social_force(position) for position in self.positions])
        self.positions = (c * c / 2 * social + self.target).clip(0, 1)  # Equation 6, with ub - lb = 1.

        values, genes = np.hsplit(self.positions, [self.space.n_features])
        return self.space.repair(values >= THRESHOLD, preference=values), genes

    def _social_force(self, position: np.ndarray) -> np.ndarray:
        offsets = self.positions - position
        distances = np.linalg.norm(offsets, axis=1, keepdims=True)
        directions = offsets / np.maximum(distances, np.finfo(float).tiny)
        r = self.constants.reach * np.abs(offsets)
        s = self.constants.attraction * np.exp(-r / self.constants.length_scale) - np.exp(-r)  # Equation 3.
        force = (s * directions).sum(axis=0)
        # Without a random weight each grasshopper tries the same direction from the target every time.
        return force * self.rng.uniform(0, 2, len(force)) if self.constants.randomise else force
