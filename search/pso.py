"""Binary particle swarm optimisation.

Kennedy and Eberhart (1997), as applied to feature selection by Indriani and Muslim, Lontar Komputer
10(2), 2019. A bit's velocity gives, through a sigmoid, the chance that the bit is 1. The parameter
genes move as in a continuous swarm.
"""

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import MaskAlgorithm, SwarmConstants


class PSOConstants(SwarmConstants):
    c1: float = Field(2.0, ge=0, description="Pull towards a particle's own best.")
    c2: float = Field(2.0, ge=0, description="Pull towards the swarm's best.")
    inertia: float = Field(1.0, ge=0, description="For bits. Below 1, settled bits drift back to coin flips.")
    max_velocity: float = Field(4.0, gt=0, le=50)
    gene_inertia_start: float = Field(0.9, ge=0)
    gene_inertia_end: float = Field(0.4, ge=0)
    max_gene_velocity: float = Field(0.2, gt=0)


class PSO(MaskAlgorithm[PSOConstants]):
    constants_type = PSOConstants

    def _begin(self) -> None:
        super()._begin()
        # Zero velocity would make the second generation coin flips, whatever the first one was.
        self.bit_velocity = np.where(self.masks, 1.0, -1.0)
        self.gene_velocity = np.zeros_like(self.genes)
        self.best_masks, self.best_genes = self.masks.copy(), self.genes.copy()
        self.best_fitness = np.full(len(self.masks), -np.inf)

    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        improved = fitnesses > self.best_fitness
        self.best_fitness[improved] = fitnesses[improved]
        self.best_masks[improved] = self.masks[improved]
        self.best_genes[improved] = self.genes[improved]
        return self._move_bits(), self._move_genes()

    def _move_bits(self) -> np.ndarray:
        limit = self.constants.max_velocity
        pull = self._pull(self.masks.astype(float), self.best_masks)
        self.bit_velocity = (self.constants.inertia * self.bit_velocity + pull).clip(-limit, limit)
        chance = 1 / (1 + np.exp(-self.bit_velocity))
        draw = self.rng.random(chance.shape)
        return self.space.repair(draw < chance, preference=(1 + chance - draw) / 2)

    def _move_genes(self) -> np.ndarray:
        limit = self.constants.max_gene_velocity
        inertia = self.schedule(self.constants.gene_inertia_start, self.constants.gene_inertia_end)
        pull = self._pull(self.genes, self.best_genes)
        self.gene_velocity = (inertia * self.gene_velocity + pull).clip(-limit, limit)
        return (self.genes + self.gene_velocity).clip(0, 1)

    def _pull(self, position: np.ndarray, own_best: np.ndarray) -> np.ndarray:
        swarm_best = own_best[self.best_fitness.argmax()]
        r1, r2 = self.rng.random((2, *position.shape))
        return self.constants.c1 * r1 * (own_best - position) + self.constants.c2 * r2 * (swarm_best - position)
