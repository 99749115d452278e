"""What a study asks of whatever carries out its tasks."""

from abc import ABC, abstractmethod
from typing import Protocol

from swarmsift.study.agenda import Agenda
from swarmsift.study.workload import Workload
from swarmsift.trainables.problem import Problem


class Engine(Protocol):
    def run(self, problem: Problem, workload: Workload) -> None:
        """Take packs from the workload and hand back their outcomes, in any order, until it is done."""


class PoolEngine(ABC):
    """An engine whose workers can serve several studies side by side."""

    def run(self, problem: Problem, workload: Workload) -> None:
        self.run_all(Agenda.of(problem, workload))

    @abstractmethod
    def run_all(self, agenda: Agenda) -> None:
        """As `run`, until the whole agenda is done."""
