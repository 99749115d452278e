"""The basic model on the --reference columns. It is tuned, calibrated and tested as the study's own is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swarmsift.study.baselines import linear_plan, linear_space
from swarmsift.study.engine import Engine
from swarmsift.study.estimate import OuterValidation
from swarmsift.study.journal import Journal
from swarmsift.study.result import Interval, ReferenceModel
from swarmsift.study.search import Search
from swarmsift.study.workload import Workload
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import Purpose


def compared_metrics(target: Target) -> list[str]:
    """Those that need no threshold."""
    return [target.default_metric, *(["brier"] if isinstance(target, Classes) else ["rmse", "mae"])]


def on_columns(problem: Problem, columns: pd.DataFrame) -> Problem:
    """The same rows, folds and metric, for the linear model on other columns."""
    names, target = sorted(columns), problem.target
    impute_by = {name: by for name, by in problem.preparation.impute_by.items() if {name, by} <= set(names)}
    scopes = problem.scopes
    if scopes[0].sample_sizes:  # It does not race, and would else be calibrated on a sample that favours rare classes.
        scopes = [scope._replace(inner=scope.inner[:1]) for scope in scopes]
    return replace(
        problem,
        features=columns[names],
        scopes=scopes,
        space=linear_space(names, target),
        models={target.linear_family: problem.linear_model},
        preparation=replace(problem.preparation, impute_by=impute_by),
    )


class ReferenceSearches:
    """A search for the penalty on the whole table, and one in each outer fold. They are journalled as all are."""

    def __init__(self, problem: Problem, columns: pd.DataFrame, journal: Journal) -> None:
        self._problem, self._names, self._journal = on_columns(problem, columns), list(columns), journal
        self._whole = self._search(0, ending=None)
        self._outer = [self._search(fold, Purpose.ASSESS) for fold in range(1, len(problem.scopes))]

    def _search(self, scope: int, ending: Purpose | None) -> Search:
        plan = replace(linear_plan(self._problem, scope), name=f"reference {scope}", ending=ending)
        return Search(plan, self._journal, warn=lambda message: None)

    def run(self, engine: Engine) -> None:
        workload = Workload([self._whole, *self._outer], self._journal, after_each_pack=lambda: None)
        if not workload.done:
            engine.run(self._problem, workload)

    def answers(self, validation: OuterValidation) -> np.ndarray:
        """For the rows of `validation.held_out`."""
        return validation.held_out_of([search.ending() for search in self._outer]).answers

    def compare(self, validation: OuterValidation, ours: dict[str, Interval]) -> ReferenceModel:
        """`ours` are the study's metrics on the same folds."""
        problem, outcomes = self._problem, [search.ending() for search in self._outer]
        metrics = {problem.metric.name: problem.metric}
        metrics |= {name: METRICS[name] for name in compared_metrics(problem.target) if name in ours}
        theirs = {name: validation.interval_of(outcomes, metric) for name, metric in metrics.items()}
        return ReferenceModel(
            columns=self._names,
            model=problem.target.linear_family,
            params=self._whole.best.candidate.params,
            metrics=theirs,
            added={name: validation.difference(ours[name], theirs[name], name) for name in theirs},
        )
