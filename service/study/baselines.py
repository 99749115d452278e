"""The two searches on all columns that each outer fold's answer is compared with."""

from collections.abc import Sequence

from swarmsift.search import Algorithm, Sift
from swarmsift.search.algorithm import Constants
from swarmsift.spaces import Candidate, Choice, SearchSpace
from swarmsift.study.search import SearchPlan
from swarmsift.trainables.families import has_many_classes
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Target

# Settings tried with all the features. It is the same for every searcher and budget.
BASELINE_BUDGET = 40
LINEAR_PENALTIES = {"logistic": ("C", (0.1, 1.0, 0.01, 10.0)), "ridge": ("alpha", (10.0, 100.0, 1.0, 1000.0))}


def baseline_plan(problem: Problem, fold: int) -> SearchPlan:
    """The study's own model, or the same choice of families."""
    space, budget, population = problem.space.with_all_features(), BASELINE_BUDGET, 10
    if space.families and not space.sample_sizes and has_many_classes(problem.target):
        space.partitions, budget, population = 1, 15, 4  # As many settings, each on one partition in place of three.
    return SearchPlan(
        name=f"baseline {fold}",
        scope=fold,
        space=space,
        algorithm=_ParametersOnly,
        seed=problem.seed,
        budgets=[budget],
        constants={"population": population, "luck": 0},
    )


def linear_space(features: Sequence[str], target: Target) -> SearchSpace:
    """A few penalties, each with all the features."""
    parameter, penalties = LINEAR_PENALTIES[target.linear_family]
    return SearchSpace(features, {parameter: Choice(penalties)}, keep=features)


def linear_plan(problem: Problem, fold: int) -> SearchPlan:
    """A penalised linear model."""
    _, penalties = LINEAR_PENALTIES[problem.target.linear_family]
    return SearchPlan(
        name=f"linear {fold}",
        scope=fold,
        space=linear_space(problem.space.features, problem.target),
        algorithm=_EachPenalty,
        seed=problem.seed,
        budgets=[len(penalties)],
        linear=True,
    )


class _ParametersOnly(Sift):
    """A baseline that is tuned with less care than the search would flatter the selection."""

    def _propose(self) -> list[Candidate]:
        return [
            Candidate.of(self.space.kept, proposal.params)._replace(partition=proposal.partition)
            for proposal in super()._propose()
        ]


class _EachPenalty(Algorithm[Constants]):
    def _propose(self) -> list[Candidate]:
        ((name, choice),) = self.space.parameters.items()
        assert isinstance(choice, Choice)
        return [Candidate.of(self.space.kept, {name: value}) for value in choice.values]
