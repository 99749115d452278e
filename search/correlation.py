"""The correlation filter: one subset, with the model's parameters searched on a grid."""

from swarmsift.search.algorithm import Constants
from swarmsift.search.rule_grid import RuleGrid
from swarmsift.spaces import Rule, SearchSpace


class CorrelationFilter(RuleGrid[Constants]):
    @classmethod
    def objection(cls, space: SearchSpace) -> str | None:
        return "it compares pairs of columns, and there is one. Use --searcher sift" if space.n_features < 2 else None

    def rules(self) -> list[Rule]:
        return [Rule("correlation")]
