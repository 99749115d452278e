"""Subsets from an L1-penalised linear SVM, one for each strength.

Akbar et al., Mobile Information Systems, 2020, doi 10.1155/2020/8870240.
"""

import numpy as np
from pydantic import Field

from swarmsift.search.algorithm import Constants
from swarmsift.search.rule_grid import RuleGrid
from swarmsift.spaces import Rule


class L1Constants(Constants):
    lowest_c: float = Field(0.003, gt=0, description="The linear SVM's C. A smaller one keeps fewer features.")
    highest_c: float = Field(3.0, gt=0)
    strengths: int = Field(15, ge=1, le=10_000)


class L1Path(RuleGrid[L1Constants]):
    constants_type = L1Constants

    def rules(self) -> list[Rule]:
        path = np.geomspace(self.constants.lowest_c, self.constants.highest_c, self.constants.strengths)
        return [Rule("l1", float(f"{c:.3g}")) for c in path]
