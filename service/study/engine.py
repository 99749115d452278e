"""What a study asks of whatever carries out its tasks."""

from typing import Protocol

from swarmsift.study.workload import Workload
from swarmsift.trainables.problem import Problem


class Engine(Protocol):
    def run(self, problem: Problem, workload: Workload) -> None:
        """Take packs from the workload and hand back their outcomes, in any order, until it is done."""
