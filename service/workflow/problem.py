"""The one place where settings become a `Problem` and a `Plan`. What cannot work is refused here."""

import numpy as np
import pandas as pd

from swarmsift.errors import InputError
from swarmsift.sections import validated
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.spaces import SearchSpace
from swarmsift.study.plan import Description, Plan
from swarmsift.tables.schema import Schema
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Target
from swarmsift.workflow.lookup import find_metric, find_searcher
from swarmsift.workflow.models import SearchedModels, find_models
from swarmsift.workflow.prices import as_costs


def build_problem(
    settings: Settings,
    features: pd.DataFrame,
    target: Target,
    scopes: list[Scope],
    objects: PythonObjects,
    classes: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> tuple[Settings, Problem]:
    """The settings come back with every default spelt out, so that a later release resumes the same search.

    `classes` are the labels that a custom estimator is to see, in place of the classes' numbers.
    """
    objects.check_complete(settings)
    algorithm = find_searcher(settings.searcher)
    metric = find_metric(settings.metric, target, objects)
    if settings.outer == 1 and metric.needs_estimator:
        raise InputError(f"The metric {metric.name} can have no interval on one held-out part. Use --outer 2 or more.")
    is_raced = bool(scopes[0].sample_sizes)
    searched = find_models(settings, len(features.columns), target, metric, objects, classes, is_raced)
    space = _build_space(settings, list(features.columns), searched, scopes[0])
    if objection := algorithm.objection(space):
        raise InputError(f"The {settings.searcher} searcher cannot work here: {objection}.")
    problem = Problem(
        features=features,
        target=target,
        scopes=scopes,
        space=space,
        models=searched.models,
        metric=metric,
        seed=settings.seed,
        preparation=Preparation(**settings.preparation),
        ranking=settings.ranking,
        calibrates_each=settings.calibrate == "each",
        min_sensitivity=settings.min_sensitivity,
        balanced=settings.class_weight == "balanced",
        groups=groups,
        tests_elsewhere=bool(settings.sites or settings.time),
    )
    constants = algorithm.constants_for(max(target.score_columns - 1, 1)) | settings.constants
    spelt_out = settings.changed(
        **searched.spelt_out,
        metric=metric.name,
        constants=validated(algorithm.constants_type, constants, "constants.").model_dump(),
    )
    return spelt_out, problem


def build_plan(settings: Settings, schema: Schema) -> Plan:
    """From settings as `build_problem` returns them, and the schema of the table that was read."""
    description = Description(
        target=str(settings.target),
        class_names=list(schema.classes),
        left_out=schema.left_out,
        leaks=schema.leaks,
        weights=settings.weights,
        duration=settings.duration,
    )
    return _plan(settings, description, choice_only=False)


def build_choice_plan(settings: Settings, classes: np.ndarray | None) -> Plan:
    """For `SiftSearchCV`, which only wants the best candidate."""
    class_names = [] if classes is None else [str(name) for name in classes]
    return _plan(settings, Description(class_names=class_names), choice_only=True)


def _plan(settings: Settings, description: Description, choice_only: bool) -> Plan:
    return Plan(
        searcher=settings.searcher,
        constants=settings.constants,
        budget=settings.budget,
        patience=settings.patience,
        pick=settings.pick,
        in_time_order=bool(settings.time),
        by_site=bool(settings.sites),
        choice_only=choice_only,
        description=description,
    )


def _build_space(settings: Settings, names: list[str], searched: SearchedModels, scope: Scope) -> SearchSpace:
    if settings.max_cost is not None and not settings.costs:
        raise InputError("--max-cost needs prices. Give them with --costs FILE.")
    try:
        return SearchSpace(
            names,
            searched.parameters,
            keep=settings.keep,
            min_features=settings.min_features,
            max_features=settings.max_features,
            costs=as_costs(settings.costs, names) if settings.costs and isinstance(settings.costs, dict) else None,
            max_cost=settings.max_cost,
            partitions=len(scope.inner),
            sample_sizes=scope.sample_sizes,
            families=searched.families,
        )
    except ValueError as error:
        raise InputError(
            f"The limits conflict: {error}. See --min-features, --max-features, --max-cost and --keep."
        ) from None
