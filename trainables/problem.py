"""Everything that a worker needs. It is sent once, whatever the number of candidates."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from swarmsift.spaces import SearchSpace
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.models import Model, models_for
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.target import Target
from swarmsift.trainables.thresholds import DecisionRule


@dataclass(frozen=True)
class Problem:
    features: pd.DataFrame
    target: Target
    scopes: list[Scope]
    space: SearchSpace
    model: Model
    metric: Metric
    seed: int = 0
    preparation: Preparation = field(default_factory=Preparation)
    min_sensitivity: float | None = None
    balanced: bool = False  # Whether balanced class weights were asked for.

    @property
    def decision_rule(self) -> DecisionRule:
        return DecisionRule(self.metric, self.min_sensitivity, self.balanced)

    @property
    def linear_model(self) -> Model:
        return models_for(self.target)[self.target.reference_model]

    def seed_of(self, *fold_id: int) -> int:
        """A model's randomness, from the study's seed and the fold."""
        entropy = [self.seed, *(number + 1 for number in fold_id)]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)
