"""Random search: the reference that any other algorithm has to beat."""

import numpy as np

from swarmsift.search.algorithm import Constants, MaskAlgorithm


class RandomSearch(MaskAlgorithm[Constants]):
    def _advance(self, fitnesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.space.sample(self.constants.population, self.rng)
