"""The Tune Trainable: a worker that keeps its prepared folds from one trial to the next."""

import pickle
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import ray
from ray import tune

from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.problem import Problem


class CandidateTrainable(tune.Trainable):
    """A trial is one step. Tasks and outcomes travel as bytes, which Tune does not walk and copy."""

    def setup(self, config: dict[str, Any], problem: Problem) -> None:  # type: ignore[override]
        self._evaluator = Evaluator(problem)
        self._node = ray.util.get_node_ip_address()
        self._thread = ThreadPoolExecutor(1)
        self._begun: Future[bytes] | None = None

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        # Beginning now saves waiting for the driver's round trip that calls `step`.
        self._begun = self._thread.submit(self._evaluate) if new_config["eager"] else None
        return True

    def step(self) -> dict[str, Any]:
        return {"outcomes": self._begun.result() if self._begun else self._evaluate(), "node": self._node}

    def _evaluate(self) -> bytes:
        return pickle.dumps([self._evaluator.evaluate(task) for task in pickle.loads(self.config["tasks"])])
