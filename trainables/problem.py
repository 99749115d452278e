"""Everything that a worker needs. It is sent once, whatever the number of candidates."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from swarmsift.spaces import Candidate, SearchSpace
from swarmsift.trainables.families import Member, members_of
from swarmsift.trainables.folds import Scope, rows_of
from swarmsift.trainables.gaps import informative_gaps
from swarmsift.trainables.metrics import Metric
from swarmsift.trainables.models import Model, models_for
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.target import Target
from swarmsift.trainables.thresholds import DecisionRule


@dataclass(frozen=True)
class Problem:
    features: pd.DataFrame
    target: Target
    scopes: list[Scope]
    space: SearchSpace
    models: dict[str, Model]  # By name: the one that is searched, or the members of the space's families.
    metric: Metric
    seed: int = 0
    preparation: Preparation = field(default_factory=Preparation)
    ranking: str = "combined"
    # Whether a candidate is scored with the calibration and threshold that it would be delivered with.
    calibrates_each: bool = False
    min_sensitivity: float | None = None
    balanced: bool = False  # Whether balanced class weights were asked for.
    groups: np.ndarray | None = None  # For each row, its subject. By default, each is its own.
    # Whether the outer folds test other sites or periods than they train on, whose rows are followed up differently.
    tests_elsewhere: bool = False
    # By the name of its figure, each metric that is measured beside the one that is maximised.
    other_metrics: dict[str, Metric] = field(default_factory=dict)
    # On a worker, this takes the place of the `features`. See `for_workers`.
    coded_table: CodedTable | None = None

    def target_in(self, scope: int) -> Target:
        """All the rows, with any weights that have to be learnt as one scope's search and test see them."""
        training_rows, test_rows = rows_of(self.scopes[scope].outer)
        target = self.target.weighed_by(training_rows)
        if not self.tests_elsewhere or target is self.target or not len(test_rows):
            return target
        weights = target.row_weights.copy()
        weights[test_rows] = self.target.take(test_rows).own_weights()
        return replace(target, weights=weights)

    @property
    def decision_rule(self) -> DecisionRule:
        return DecisionRule(self.metric, self.min_sensitivity, self.balanced, not self.calibrates_each, self.groups)

    @property
    def linear_model(self) -> Model:
        return models_for(self.target)[self.target.linear_family]

    def members(self, candidate: Candidate) -> list[Member]:
        if family := self.space.family_of(candidate):
            return members_of(self.space.families[family], candidate.params, self.models, self.target)
        ((name, model),) = self.models.items()
        return [Member(name, model, candidate.params)]

    def informative_gaps(self, candidate: Candidate) -> list[str]:
        """Those of its features whose gaps bear on the target, unless its models only ever see them filled."""
        if all(self.preparation_for(member.model).gaps == "fill" for member in self.members(candidate)):
            return []
        rows, target = self.target.fitting_rows(self.scopes[0].training_rows)
        is_gap = self.features[candidate.feature_names(self.space.features)].iloc[rows].isna()
        return is_gap.columns[informative_gaps(is_gap.to_numpy(), target)].tolist()

    def preparation_for(self, model: Model) -> Preparation:
        return self.preparation.completed_by(model.preparation)

    @cached_property
    def selection_preparation(self) -> Preparation:
        """Rules need plain numbers. They share a model's folds if one has those."""
        preparations = map(self.preparation_for, [*self.models.values(), self.linear_model])
        return next(one for one in preparations if "native" not in (one.gaps, one.encoding))

    def seed_of(self, *fold_id: int) -> int:
        """A model's randomness, from the study's seed and the fold."""
        entropy = [self.seed, *(number + 1 for number in fold_id)]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)


def for_workers(problems: dict[str, Problem]) -> dict[str, Problem]:
    """Each distinct table becomes one plain array, which all the workers of a Ray node read from its shared memory."""
    frames = {id(problem.features): problem.features for problem in problems.values()}
    tables = {key: CodedTable.of(frame) for key, frame in frames.items()}
    return {
        name: replace(problem, features=pd.DataFrame(), coded_table=tables[id(problem.features)])
        for name, problem in problems.items()
    }
