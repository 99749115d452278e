"""The Tune Trainable: a worker that keeps its prepared folds from one trial to the next."""

import gc
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import ray
from ray import tune

from swarmsift.trainables.evaluators import Evaluators
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.trial_config import STUDY, as_result, tasks_of


class CandidateTrainable(tune.Trainable):
    """A trial is one step."""

    def setup(self, config: dict[str, Any], problems: dict[str, Problem]) -> None:  # type: ignore[override]
        gc.set_threshold(100_000)  # The process is our own, and has yet to import numba and scikit-learn.
        self._problems = problems
        self._evaluators = Evaluators(problems)
        self._node = ray.util.get_node_ip_address()
        self._thread = ThreadPoolExecutor(1)
        self._begun: Future[dict[str, Any]] | None = None

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        # Beginning now saves waiting for the driver's round trip that calls `step`.
        self._begun = self._thread.submit(self._evaluate) if new_config["eager"] else None
        return True

    def step(self) -> dict[str, Any]:
        result = self._begun.result() if self._begun else self._evaluate()
        return result | {"node": self._node}

    def _evaluate(self) -> dict[str, Any]:
        study = self.config.get(STUDY, next(iter(self._problems)))
        problem, evaluator = self._problems[study], self._evaluators.of(study)
        outcomes = [evaluator.evaluate(task) for task in tasks_of(problem, self.config)]
        return as_result(problem, self.config, outcomes)
