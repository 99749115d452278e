"""Everything that a worker needs. It is sent once, whatever the number of candidates."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from swarmsift.spaces import SearchSpace
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.models import Model
from swarmsift.trainables.models.linear import Logistic, Ridge
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.thresholds import Aim


@dataclass(frozen=True)
class Problem:
    features: pd.DataFrame
    labels: np.ndarray  # Class numbers from 0, or floats for a numeric target.
    scopes: list[Scope]
    space: SearchSpace
    model: Model
    metric: str
    scorer: Any = None  # A scikit-learn scorer, if the metric is not one of ours.
    seed: int = 0
    preparation: Preparation = field(default_factory=Preparation)
    aim: Aim = field(default_factory=Aim)

    @property
    def n_classes(self) -> int:
        return 0 if self.labels.dtype.kind == "f" else int(self.labels.max()) + 1

    @property
    def linear_model(self) -> Model:
        return Logistic() if self.n_classes else Ridge()

    def seed_of(self, *place: int) -> int:
        """A model's randomness, from the study's seed and the fold."""
        return int(np.random.SeedSequence([self.seed, *(number + 1 for number in place)]).generate_state(1)[0] >> 1)
