"""The top of a ranking that is refitted in each fold, at each of a ladder of sizes."""

from swarmsift.search.algorithm import Constants
from swarmsift.search.rule_grid import RuleGrid
from swarmsift.spaces import Rule


class Sift(RuleGrid[Constants]):
    maps_front = True

    def rules(self) -> list[Rule]:
        names = ("top", "thrifty") if self.space.costs else ("top",)
        return [Rule(name, size) for name in names for size in self.space.round_sizes()]
