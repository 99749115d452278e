"""A Tune trial's config and result. A candidate of the main search is in plain form, for Tune's own tools."""

import pickle
from typing import Any

import numpy as np

from swarmsift.spaces import MODEL, Candidate, Rule
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.tasks import Outcome, Purpose, Task

PACKED = "tasks"  # Any other work travels as bytes, which Tune does not walk and copy.
STUDY = "study"  # Its name, where several share the workers.


def as_config(problem: Problem, tasks: list[Task]) -> dict[str, Any]:
    """`features` is None for a rule, which picks them anew in each fold. The result then names them."""
    if len(tasks) != 1 or (tasks[0].purpose, tasks[0].scope) != (Purpose.SCORE, 0):
        return {PACKED: pickle.dumps(tasks)}
    space, candidate = problem.space, tasks[0].candidate
    return {
        "features": None if candidate.rule else candidate.feature_names(space.features),
        "rule": candidate.rule._asdict() if candidate.rule else None,
        "model": space.family_of(candidate) or next(iter(problem.models)),
        "params": {name: value for name, value in candidate.settings if not (space.families and name == MODEL)},
        "partition": candidate.partition,
    }


def tasks_of(problem: Problem, config: dict[str, Any]) -> list[Task]:
    if PACKED in config:
        return pickle.loads(config[PACKED])
    space = problem.space
    params = config["params"] | ({MODEL: config["model"]} if space.families else {})
    if config["rule"]:
        candidate = Candidate.by_rule(Rule(**config["rule"]), params)
    else:
        chosen = set(config["features"])
        candidate = Candidate.of(np.array([name in chosen for name in space.features]), params)
    return [Task(Purpose.SCORE, 0, candidate._replace(partition=config["partition"]))]


def as_result(problem: Problem, config: dict[str, Any], outcomes: list[Outcome]) -> dict[str, Any]:
    """The driver takes the `outcomes` out again before any other callback sees the result."""
    result: dict[str, Any] = {"outcomes": pickle.dumps(outcomes)}
    if PACKED in config:
        return result
    (outcome,) = outcomes
    features = config["features"] or Candidate(outcome.bits, ()).feature_names(problem.space.features)
    return result | {"score": outcome.score, "features": features, "error": outcome.error}
