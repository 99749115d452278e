"""A searcher of your own. It gets resuming, tracking and the estimate for unseen rows from the study."""

import numpy as np

import swarmsift
from swarmsift.search import ALGORITHMS, Constants, MaskAlgorithm


class HillClimb(MaskAlgorithm[Constants]):
    """Each generation is the last one's best, and neighbours of it with one bit flipped."""

    def _advance(self, fitnesses):
        count, width = self.masks.shape
        moved = np.arange(count)[:, None] > 0
        # All randomness must come from self.rng, since resuming replays the search.
        flips = moved & (np.arange(width) == self.rng.integers(width, size=(count, 1)))
        masks = self.space.repair(self.masks[fitnesses.argmax()] ^ flips, self.rng.random((count, width)))
        genes = self.genes[fitnesses.argmax()] + moved * self.rng.normal(0, 0.05, self.genes.shape)
        return masks, genes.clip(0, 1)


ALGORITHMS["hill-climb"] = HillClimb
result = swarmsift.run("wine", searcher="hill-climb", budget=100, engine="inline", tracking_uri="none")
print(result.features, f"AUC {result.estimate.mean:.3f}")
