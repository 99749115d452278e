"""From settings and a table to the problem that workers solve. What cannot work is refused here."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from swarmsift.errors import InputError
from swarmsift.sections import validated
from swarmsift.settings import Settings
from swarmsift.settings.objects import Objects
from swarmsift.spaces import SearchSpace
from swarmsift.study.journal import Entry
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.folds import TEST, TRAIN, Scope
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.models.model import response_method
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import Purpose, Task
from swarmsift.workflow.lookup import find_metric, find_model, find_searcher
from swarmsift.workflow.prices import as_costs
from swarmsift.workflow.ranges import as_settings, with_ranges

REHEARSAL_ROWS = 300


def pose(
    settings: Settings,
    features: pd.DataFrame,
    target: Target,
    scopes: list[Scope],
    objects: Objects,
    classes: np.ndarray | None = None,
) -> tuple[Settings, Problem]:
    """The settings come back with every default spelt out, so that a later release resumes the same search."""
    names = list(features.columns)
    objects.check_complete(settings)
    algorithm = find_searcher(settings.searcher)
    metric = find_metric(settings.metric, target, objects)
    model_name, model = find_model(settings.model, target, objects, classes)
    model, parameters = with_ranges(model, settings, len(names), objects)
    if settings.max_cost is not None and not settings.costs:
        raise InputError("--max-cost needs prices. Give them with --costs FILE.")
    try:
        space = SearchSpace(
            names,
            parameters,
            keep=settings.keep,
            min_features=settings.min_features,
            max_features=settings.max_features,
            costs=as_costs(settings.costs, names) if settings.costs and isinstance(settings.costs, dict) else None,
            max_cost=settings.max_cost,
            partitions=len(scopes[0].inner),
        )
    except ValueError as error:
        raise InputError(
            f"The limits conflict: {error}. See --min-features, --max-features, --max-cost and --keep."
        ) from None
    if objection := algorithm.objection(space):
        raise InputError(f"The {settings.searcher} searcher cannot work here: {objection}.")
    constants = validated(algorithm.constants_type, settings.constants, "constants.").model_dump()
    preparation = Preparation(settings.imputer, settings.scaler, settings.encoding, settings.impute_by)
    balanced = settings.class_weight == "balanced"
    problem = Problem(
        features, target, scopes, space, model, metric, settings.seed, preparation, settings.min_sensitivity, balanced
    )
    params = as_settings(parameters, settings.params)
    return settings.changed(model=model_name, metric=metric.name, params=params, constants=constants), problem


def rehearse(problem: Problem) -> None:
    """Try a user's own estimator or scorer on a few rows, so that a mismatch is refused before any search."""
    if isinstance(problem.model, CustomModel) and isinstance(problem.target, Classes):
        estimator = problem.model.estimator({}, len(problem.target), 0)
        if response_method(estimator) == "predict":
            raise InputError(f"{estimator!r} gives no scores, so it can have no probabilities. Use another model.")
    if not isinstance(problem.metric, ScorerMetric):
        return
    if problem.metric.needs == "probabilities" and not hasattr(problem.model.estimator({}, 1, 0), "predict_proba"):
        raise InputError(
            f"The metric {problem.metric.name} needs probabilities during the search, and this model gives none until "
            "it is calibrated. Use the default metric, or a model such as logistic."
        )
    # Every class on both sides, and the same rows: only the fit between the parts is being tried.
    rows = np.random.default_rng(0).permutation(len(problem.target))[:REHEARSAL_ROWS]
    if isinstance(problem.target, Classes):
        rows = np.union1d(rows, np.unique(problem.target.labels, return_index=True)[1])
    split = np.full(len(rows), TRAIN | TEST, np.int8)
    scopes = [Scope(split, split[None, None])]
    small = replace(problem, features=problem.features.iloc[rows], target=problem.target.take(rows), scopes=scopes)
    evaluator, space = Evaluator(small), problem.space
    with warnings.catch_warnings(action="ignore"):
        for candidate in map(space.decode, *space.sample(5, np.random.default_rng(0))):
            if not (error := evaluator.evaluate(Task(Purpose.SCORE, 0, candidate)).error):
                return
    raise InputError(
        f"The metric {problem.metric.name} cannot judge this model and target ({error}). "
        "Use the default metric, or a model such as logistic. A scorer sees classes as 0, 1, ..., with 1 positive."
    )


def check_same_objects(problem: Problem, history: Iterable[Entry]) -> None:
    """A function's description says nothing of its code, so one journalled candidate is scored again."""
    if entry := next((entry for entry in history if not entry.outcome.error), None):
        with warnings.catch_warnings(action="ignore"):
            now = Evaluator(problem).evaluate(Task(Purpose.SCORE, 0, entry.candidate.proposal))
        if not math.isclose(now.score, entry.outcome.score, rel_tol=1e-3, abs_tol=1e-9):
            found = now.error or f"{now.score:.4g}"
            raise InputError(
                f"Candidate {entry.position} scored {entry.outcome.score:.4g}, and now gives {found}. "
                "Resume with the same estimator and scorer as before, or run a new study."
            )
