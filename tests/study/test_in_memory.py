"""A `Study` by itself: no folder, no Ray and no MLflow."""

from dataclasses import replace
from pathlib import Path

import pytest
from scipy.stats import norm

from swarmsift.engines.inline import InlineEngine
from swarmsift.study.intervals import wilson
from swarmsift.study.journal import MAIN, Journal, Origin
from swarmsift.study.study import Study
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import QUICK, study
from tests.support.tables import clinic


class BackwardsEngine:
    """Hands back the last pack first, and counts its tasks."""

    def __init__(self):
        self.tasks = 0

    def run(self, problem, workload):
        evaluator = Evaluator(problem)
        while not workload.done:
            packs = list(iter(lambda: workload.take(workers=3, pack_main=False), []))
            for pack in reversed(packs):
                self.tasks += len(pack)
                workload.finish(pack, [evaluator.evaluate(job.task) for job in pack], Origin())


def test_a_study_writes_nothing_and_gives_the_result_that_a_folder_would_hold():
    result = make_study(clinic(), **QUICK).run(InlineEngine())
    assert list(Path().iterdir()) == []
    assert result.model_dump() == study(clinic()).model_dump()


def test_any_engine_gives_the_same_result_and_a_whole_journal_needs_none():
    first, engine = make_study(clinic(), **QUICK), BackwardsEngine()
    result = first.run(InlineEngine())
    copy = Journal.from_bytes(first.journal.to_bytes())
    assert Study(first.problem, first.plan, copy).run(engine) == result
    assert engine.tasks == 0
    assert Study(first.problem, first.plan).run(engine) == result
    assert engine.tasks > 0


def test_a_larger_budget_extends_a_journal_and_a_smaller_one_is_refused():
    first = make_study(clinic(), **QUICK | {"budget": 10, "outer": 0})
    first.run(InlineEngine())
    before = list(first.journal.entries(MAIN))
    longer = Study(first.problem, replace(first.plan, budget=20), first.journal)
    assert longer.run(InlineEngine()).proposals == 20
    assert list(longer.entries())[:10] == before
    with pytest.raises(ValueError, match="can only grow"):
        first.run(InlineEngine())


def test_wilsons_interval_of_no_misses_and_of_no_rows():
    assert wilson(10, 10) == pytest.approx((10 / (10 + norm.ppf(0.975) ** 2), 1))
    assert wilson(0, 0) == (0, 1)
