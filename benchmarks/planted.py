"""Search problems with a planted answer: a known best mask and known best parameters."""

import numpy as np

from swarmsift.spaces import Range, SearchSpace

PARAMETERS = {"C": Range(0.1, 1000, log=True), "gamma": Range(1e-4, 1, log=True)}


class Planted:
    """Scores 1 at the answer. A true feature that is missing costs more than a false one that is in."""

    def __init__(self, seed, width, true, *, paired=False, noise=0.0, max_features=None):
        rng = np.random.default_rng([seed, width])
        self.space = SearchSpace(map(str, range(width)), PARAMETERS, max_features=max_features)
        self.true = rng.choice(width, true, replace=False)
        self.genes = rng.uniform(0.1, 0.9, len(PARAMETERS))
        self.paired, self.noise, self.rng = paired, noise, rng

    def quality(self, candidate):
        mask, genes = self.space.encode(candidate)
        hits = mask[self.true]
        found = hits.reshape(-1, 2).all(axis=1).mean() if self.paired else hits.mean()
        false = (mask.sum() - hits.sum()) / (self.space.max_size - len(hits) / 2)
        return 1 - 0.5 * (1 - found) - 0.3 * false - 0.2 * np.abs(genes - self.genes).mean()

    def solve(self, algorithm_type, seed, budget=300, **constants):
        """The true quality of the candidate that looked best."""
        algorithm = algorithm_type(self.space, horizon=budget, seed=seed, **constants)
        seen = []
        while len(seen) < budget:
            qualities = np.array([self.quality(candidate) for candidate in algorithm.ask()])
            scores = qualities + self.rng.normal(0, self.noise, len(qualities))
            algorithm.tell(scores.tolist())
            seen += zip(scores, qualities, strict=True)
        return max(seen[:budget])[1]


PROBLEMS = {
    "4 of 12": {"width": 12, "true": 4},
    "8 of 30": {"width": 30, "true": 8},
    "4 pairs of 30": {"width": 30, "true": 8, "paired": True},
    "8 of 30, noisy": {"width": 30, "true": 8, "noise": 0.02},
    "10 of 100": {"width": 100, "true": 10},
    "6 of 60, at most 10": {"width": 60, "true": 6, "max_features": 10},
    "20 of 500": {"width": 500, "true": 20},
}
