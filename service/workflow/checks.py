"""Checks of a problem that are worth making before any search."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from swarmsift.errors import InputError
from swarmsift.settings import Settings
from swarmsift.spaces import Candidate
from swarmsift.study.deadline import grace
from swarmsift.study.journal import Entry
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.folds import TEST, TRAIN, Scope
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.models.model import response_method
from swarmsift.trainables.per_column import settings_by_column
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.scorers import ScorerMetric
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Purpose, Task

SAMPLE_ROWS, SAMPLE_CANDIDATES = 300, 5
LONG_HOURS = 2
# A fit can be this many times quicker than its model's rough figure, on an easy table or a fast machine.
FIT_SECONDS_MARGIN = 5


def check_model_and_metric(problem: Problem) -> None:
    """Refuse a user's own estimator or scorer that does not fit the rest."""
    for model in problem.models.values():
        if isinstance(model, CustomModel) and isinstance(problem.target, Classes):
            estimator = model.estimator({}, len(problem.target), 0)
            if response_method(estimator) == "predict":
                raise InputError(f"{estimator!r} gives no scores, so it can have no probabilities. Use another model.")
    _refuse_settings_by_column(problem)
    if not isinstance(problem.metric, ScorerMetric):
        return
    if problem.metric.needs == "probabilities" and not problem.calibrates_each:
        _check_own_probabilities(problem)
    if error := _error_on_a_sample(problem):
        raise InputError(
            f"The metric {problem.metric.name} cannot judge this model and target ({error}). "
            "Use the default metric, or a model such as logistic. A scorer sees classes as 0, 1, ..., with 1 positive."
        )


def _refuse_settings_by_column(problem: Problem) -> None:
    """A study sorts and encodes its columns, so such a setting would land on others."""
    space = problem.space
    for params in space.typical_params(space.max_size):
        for _, model, own_params, _ in problem.members(Candidate.of(space.kept, params)):
            if isinstance(model, CustomModel) and (names := settings_by_column(model.estimator(own_params, 1, 0))):
                raise InputError(
                    f"The model's {names[0]} speaks of single columns, which a study sorts and encodes. "
                    "Remove it, or use SiftSearchCV, which keeps such a setting with its column."
                )


def _check_own_probabilities(problem: Problem) -> None:
    if not all(hasattr(model.estimator({}, 1, 0), "predict_proba") for model in problem.models.values()):
        raise InputError(
            f"The metric {problem.metric.name} needs probabilities during the search, and this model gives none until "
            "it is calibrated. Use the default metric, or a model such as logistic."
        )


def check_same_objects(problem: Problem, history: Iterable[Entry]) -> None:
    """A function's description says nothing of its code, so one journalled candidate is scored again."""
    entry = next((entry for entry in history if not entry.outcome.error), None)
    if entry is None:
        return
    with warnings.catch_warnings(action="ignore"):
        now = Evaluator(problem).evaluate(Task(Purpose.SCORE, 0, entry.candidate.proposal))
    if not math.isclose(now.score, entry.outcome.score, rel_tol=1e-3, abs_tol=1e-9):
        found = now.error or f"{now.score:.4g}"
        raise InputError(
            f"Candidate {entry.position} scored {entry.outcome.score:.4g}, and now gives {found}. "
            "Resume with the same estimator and scorer as before, or run a new study."
        )


def slow_search_warning(problem: Problem, settings: Settings) -> str | None:
    _, folds, rows = problem.scopes[0].inner.shape
    fits = settings.budget * folds * (1 + settings.outer)
    shape = int(0.7 * rows), problem.space.max_size // 2 + 1
    slowest = max(problem.models, key=lambda name: problem.models[name].fit_seconds(*shape))
    hours = fits * problem.models[slowest].fit_seconds(*shape) / 3600
    if hours < LONG_HOURS or settings.time_limit:
        return None
    rounded, linear = float(f"{hours:.1g}"), problem.target.linear_family
    return (
        f"This search will take hours: roughly {rounded:,.0f} on one core, since {slowest} is "
        f"slow on a table of this size. --model lightgbm and --model {linear} scale well. "
        "See also --time-limit, --budget and --outer."
    )


def refuse_too_short_a_limit(problem: Problem, settings: Settings, with_final_fit: bool = True) -> None:
    """Only where the cheapest thing that could be delivered is far out of reach: the quickest model, on few columns."""
    if not settings.time_limit:
        return
    scope, columns = problem.scopes[0], problem.space.min_size
    fits = [min(scope.training_sizes)] * scope.inner.shape[1]
    if with_final_fit:
        fits.append(len(scope.training_rows))
    needed = {name: sum(model.fit_seconds(rows, columns) for rows in fits) for name, model in problem.models.items()}
    quickest = min(needed, key=needed.__getitem__)
    if needed[quickest] > FIT_SECONDS_MARGIN * (settings.time_limit + grace(settings.time_limit)):
        raise InputError(
            f"Not one candidate fits in a time limit of {settings.time_limit:,g} seconds: on {len(problem.target):,} "
            f"rows, {quickest} needs roughly {float(f'{needed[quickest]:.1g}'):,.0f}. Give a longer --time-limit, "
            f"or a model that scales well, such as lightgbm or {problem.target.linear_family}."
        )


def _error_on_a_sample(problem: Problem) -> str | None:
    """The last error, if each of a few candidates fails on a few rows."""
    # Every class on both sides, and the same rows: only the fit between the parts is being tried.
    counted = problem.target.counted(np.arange(len(problem.target)))
    rows = np.random.default_rng(0).permutation(counted)[:SAMPLE_ROWS]
    if isinstance(problem.target, Classes):
        rows = np.union1d(rows, counted[np.unique(problem.target.labels[counted], return_index=True)[1]])
    split = np.full(len(rows), TRAIN | TEST, np.int8)
    scopes = [Scope(split, split[None, None])]
    sample = replace(problem, features=problem.features.iloc[rows], target=problem.target.take(rows), scopes=scopes)
    evaluator, space = Evaluator(sample), problem.space
    with warnings.catch_warnings(action="ignore"):
        for candidate in map(space.decode, *space.sample(SAMPLE_CANDIDATES, np.random.default_rng(0))):
            error = evaluator.evaluate(Task(Purpose.SCORE, 0, candidate)).error
            if not error:
                return None
    return error
