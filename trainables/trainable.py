"""The Tune Trainable: a worker that keeps its prepared folds from one trial to the next."""

import pickle
from typing import Any

import ray
from ray import tune

from swarmsift.trainables.evaluator import Evaluator, Problem


class CandidateTrainable(tune.Trainable):
    """A trial is one step. Tasks and outcomes travel as bytes, which Tune does not walk and copy."""

    def setup(self, config: dict[str, Any], problem: Problem) -> None:  # type: ignore[override]
        self._evaluator = Evaluator(problem)
        self._node = ray.util.get_node_ip_address()

    def step(self) -> dict[str, Any]:
        outcomes = [self._evaluator.evaluate(task) for task in pickle.loads(self.config["tasks"])]
        return {"outcomes": pickle.dumps(outcomes), "node": self._node}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True
