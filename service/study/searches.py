"""The searches that make up a study."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from swarmsift.search import ALGORITHMS
from swarmsift.study.baselines import baseline_plan, linear_plan
from swarmsift.study.estimate import OuterFold, OuterValidation
from swarmsift.study.journal import BUDGETS, MAIN, MAIN_ONLY, Journal, outer_search
from swarmsift.study.observer import SearchObserver
from swarmsift.study.plan import Plan
from swarmsift.study.search import UNLIMITED, Search, SearchPlan
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes
from swarmsift.trainables.tasks import Purpose


class Searches:
    """All the searches of one run, and what is worked out from them once they have ended."""

    def __init__(self, problem: Problem, plan: Plan, journal: Journal, observer: SearchObserver) -> None:
        self._problem, self._plan, self._journal = problem, plan, journal
        warn_once = cache(observer.note)
        needs_calibration = isinstance(problem.target, Classes) and not plan.choice_only
        main = SearchPlan(
            name=MAIN,
            scope=0,
            space=problem.space,
            algorithm=ALGORITHMS[plan.searcher],
            seed=problem.seed,
            budgets=_budgets(journal, plan.budget),
            constants=plan.constants,
            patience=plan.patience,
            front=not plan.choice_only,
            pick=UNLIMITED if plan.pick is None else plan.pick,
            ending=Purpose.CALIBRATE if needs_calibration else None,
        )
        self.main = Search(main, journal, warn_once)
        self._folds = []
        for fold in range(1, len(problem.scopes)):
            repeated = replace(main, name=outer_search(fold), scope=fold, ending=Purpose.ASSESS)
            baselines = (Search(one(problem, fold), journal, warn_once) for one in (baseline_plan, linear_plan))
            self._folds.append(OuterFold(Search(repeated, journal, warn_once, self.main), *baselines))

    def __iter__(self) -> Iterator[Search]:
        """Fold by fold, so that a worker seldom needs the prepared rows of two at once."""
        yield self.main
        for fold in [] if self.gave_up_estimate else self._folds:
            yield from fold

    @property
    def gave_up_estimate(self) -> bool:
        return bool(self._folds and self._journal.fact(MAIN_ONLY))

    @cached_property
    def calibration(self) -> Calibration | None:
        target = self._problem.target_in(0)
        if self._plan.choice_only or not isinstance(target, Classes):
            return None
        out_of_fold = self.main.ending().out_of_fold
        assert out_of_fold is not None
        return Calibration.fit(out_of_fold, target, self._problem.decision_rule)

    @cached_property
    def validation(self) -> OuterValidation | None:
        if not self._folds or self.gave_up_estimate:
            return None
        return OuterValidation(self._problem, self._folds, self._plan)


def _budgets(journal: Journal, budget: int) -> list[int]:
    """Every budget that the study has had. A new one is journalled."""
    budgets = journal.fact(BUDGETS, [])
    if budgets and budget < budgets[-1]:
        raise ValueError(f"A study's budget can only grow, and this one's is {budgets[-1]:,}.")
    if budget not in budgets:
        budgets.append(budget)
        journal.set_facts({BUDGETS: budgets})
    return budgets
