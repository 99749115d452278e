"""A genetic algorithm on bit strings, with blended and perturbed parameter genes.

Holland (1975). Roulette-wheel selection, one-point crossover and single-bit mutation are the
classic operators. The defaults differ: cross-validated scores lie too close together for a wheel to
tell apart, and neighbouring columns have nothing in common that one-point crossover could keep.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import MaskAlgorithm, SwarmConstants

# BLX-alpha (Eshelman and Schaffer, 1993): a child may land this far outside its parents' interval.
BLEND_MARGIN = 0.25


class GAConstants(SwarmConstants):
    selection: Literal["tournament", "roulette"] = "tournament"
    tournament_size: int = Field(3, ge=1)
    crossover: Literal["uniform", "one-point"] = "uniform"
    crossover_rate: float = Field(0.9, ge=0, le=1)
    mutation: Literal["per-bit", "single-bit"] = "per-bit"
    mutation_rate: float = Field(1.0, ge=0, le=1, description="The share of children that mutate.")
    gene_noise: float = Field(0.05, ge=0, description="Standard deviation of a gene's mutation.")
    elite: int = Field(10, ge=0, description="How many of the best parents may breed again.")


class GA(MaskAlgorithm[GAConstants]):
    constants_type = GAConstants

    def _begin(self) -> None:
        super()._begin()
        self.parent_masks, self.parent_genes = self.masks[:0], self.genes[:0]
        self.parent_fitness = np.empty(0)

    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._replace_parents(fitnesses)
        masks, genes = self._mutate(*self._cross(self._select(), self._select()))
        return self.space.repair(masks, self.rng.random(masks.shape)), genes.clip(0, 1)

    def _replace_parents(self, fitnesses: np.ndarray) -> None:
        """Keep the best of the children and the elite, best first. The elite cost no new proposal."""
        elite = slice(self.constants.elite)
        pooled = np.concatenate([self.parent_fitness[elite], fitnesses])
        best = np.argsort(-pooled, kind="stable")[: self.constants.population]
        self.parent_masks = np.concatenate([self.parent_masks[elite], self.masks])[best]
        self.parent_genes = np.concatenate([self.parent_genes[elite], self.genes])[best]
        self.parent_fitness = pooled[best]

    def _select(self) -> np.ndarray:
        count = self.constants.population
        if self.constants.selection == "tournament":
            return self.rng.integers(count, size=(count, self.constants.tournament_size)).min(axis=1)
        scored = np.isfinite(self.parent_fitness)
        floor = self.parent_fitness[scored].min(initial=0.0)
        shares = np.where(scored, self.parent_fitness - floor, 0.0)
        return self.rng.choice(count, size=count, p=shares / shares.sum() if shares.any() else None)

    def _cross(self, mothers: np.ndarray, fathers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count, width = self.masks.shape
        fathers = np.where(self.rng.random(count) < self.constants.crossover_rate, fathers, mothers)
        if self.constants.crossover == "uniform":
            from_mother = self.rng.random((count, width)) < 0.5
        else:
            from_mother = np.arange(width) < self.rng.integers(1, max(width, 2), size=(count, 1))
        masks = np.where(from_mother, self.parent_masks[mothers], self.parent_masks[fathers])
        blend = self.rng.uniform(-BLEND_MARGIN, 1 + BLEND_MARGIN, self.genes.shape)
        return masks, blend * self.parent_genes[mothers] + (1 - blend) * self.parent_genes[fathers]

    def _mutate(self, masks: np.ndarray, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count, width = masks.shape
        mutants = self.rng.random((count, 1)) < self.constants.mutation_rate
        if self.constants.mutation == "per-bit":
            flips = self.rng.random((count, width)) < 1 / max(width, 2)
        else:
            flips = np.arange(width) == self.rng.integers(width, size=(count, 1))
        noise = self.rng.normal(0, self.constants.gene_noise, genes.shape)
        return masks ^ (flips & mutants), genes + noise * mutants
