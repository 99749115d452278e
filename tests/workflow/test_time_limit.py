"""Time limits, on clocks that move only when the study has come to a certain point."""

import itertools
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import swarmsift
from swarmsift import InputError, StudyError
from swarmsift.observer import Observer
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import STILL_RUNNING
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.models import CLASSIFIERS
from swarmsift.trainables.models.svm import SVM
from swarmsift.trainables.tasks import Purpose
from swarmsift.workflow.comparing import run_comparison
from swarmsift.workflow.context import Context
from swarmsift.workflow.running import run_study
from tests.support.processes import wait_until
from tests.support.studies import QUICK, StopAfter, answer, candidates, query, study
from tests.support.tables import clinic, save

HOUR = 3600
LIMIT, GRACE = 1000 * HOUR, 200 * HOUR
LIMITED = QUICK | {"out": "study", "model": "svm", "searcher": "pso", "time_limit": LIMIT, "workers": 2}
MAIN_SCORED = "SELECT count(*) FROM outcomes WHERE search = 'main' AND purpose = 'score'"


class WorkClock(Observer):
    """An hour passes for each proposal that is settled, up to the `last`."""

    def __init__(self, last):
        self.hours, self.last = 0, last

    def progress(self, settled, total, best_score):
        self.hours = max(self.hours, min(settled, self.last))

    def __call__(self):
        return HOUR * self.hours


class HangClock(StopAfter):
    """It stands still until `hang` is called, which never returns. It then shows the time `then`."""

    def __init__(self, then):
        super().__init__()
        self.now, self.then, self.hanging = 0, then, 0

    def hang(self, *arguments, **options):
        self.hanging += 1
        try:
            self.now = self.then
            while True:
                time.sleep(0.01)
        finally:
            self.hanging -= 1

    def __call__(self):
        return self.now

    def run(self, table, **options):
        return run_study(table, LIMITED | options, Context(self, clock=self))


def hang_in(monkeypatch, clock, is_hanging):
    evaluate = Evaluator.evaluate
    monkeypatch.setattr(
        Evaluator, "evaluate", lambda self, task: clock.hang() if is_hanging(task) else evaluate(self, task)
    )


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    study(save(clinic(), folder / "table.csv"), folder / "study", model="svm", searcher="pso")
    return folder / "study"


def test_a_time_limit_leaves_a_finished_study_whose_searches_came_equally_far(table):
    clock = WorkClock(last=600)
    options = QUICK | {"out": "study", "searcher": "random", "budget": 10**6, "time_limit": "600h", "workers": 1}
    result = run_study(table, options, Context(clock, clock=clock))
    assert (result.stopped_by, result.proposals) == ("time limit", len(candidates()))
    assert result.estimate.mean > 0.7
    assert result.failed_candidates == 0
    cuts = json.loads(query("study", "SELECT value FROM facts WHERE key = 'cuts'")[0][0])
    assert 600 <= sum(cuts.values()) < 900
    assert all(abs(cuts[name] - cuts["main"]) <= 40 for name in ("outer 1", "outer 2"))
    assert swarmsift.resume("study") == result


@pytest.mark.parametrize("searcher", ["sift", "pso"])
def test_more_time_carries_a_cut_study_on_to_the_unbroken_result(table, searcher):
    study(table, "unbroken", searcher=searcher)
    options, clock = QUICK | {"out": "study", "searcher": searcher, "time_limit": "1h", "workers": 1}, WorkClock(last=1)
    assert run_study(table, options, Context(clock, clock=clock)).proposals < 40
    assert StudyFolder("study").current_result().stopped_by == "time limit"
    swarmsift.resume("study", time_limit=0)
    assert answer("study") == answer("unbroken")


@pytest.mark.parametrize(("engine", "position"), [("inline", 0), ("tune", 3)])
def test_a_hanging_candidate_is_given_up_and_those_after_it_count(table, unbroken, monkeypatch, engine, position):
    hanging_c, mark = candidates(unbroken).C[position], Path("hang").absolute()

    class Hanging(SVM):
        def decide(self, fold, index, columns, params):
            while params["C"] == pytest.approx(hanging_c, rel=1e-12) and mark.exists():
                time.sleep(0.01)
            return super().decide(fold, index, columns, params)

    def clock():
        is_all_else_scored = Path("study/study.toml").exists() and query("study", MAIN_SCORED)[0][0] >= 19
        return LIMIT if is_all_else_scored else 0

    mark.touch()
    monkeypatch.setitem(CLASSIFIERS, "svm", Hanging())
    monkeypatch.setattr("swarmsift.study.workload.MAX_PACK", 1)
    result = run_study(table, LIMITED | {"engine": engine}, Context(clock=clock))
    rows = candidates()
    assert rows.error.dropna().to_dict() == {position: STILL_RUNNING}
    assert rows.score.drop(position).equals(candidates(unbroken).score[:20].drop(position))
    assert result.search_score == pytest.approx(rows.score.max())
    assert (result.stopped_by, result.failed_candidates, result.estimate is None) == ("time limit", 1, False)

    delivered = answer("study")
    StudyFolder("study").result_file.unlink()  # As after a kill. The replay does not wait for the candidate either.
    swarmsift.resume("study", engine="inline")
    assert answer("study") == delivered

    mark.unlink()
    swarmsift.resume("study", time_limit=0)
    assert answer("study") == answer(unbroken)


def test_if_the_first_candidate_holds_the_only_worker_the_next_one_is_delivered(table, monkeypatch):
    clock = HangClock(then=LIMIT)
    hang_in(monkeypatch, clock, lambda task: clock.now == 0)
    assert clock.run(table, workers=1, outer=0).proposals == 2
    assert candidates().error.dropna().to_dict() == {0: STILL_RUNNING}


def test_with_no_time_for_the_estimate_the_model_comes_without_one(cli, table, unbroken, monkeypatch):
    clock = HangClock(then=LIMIT + 0.4 * GRACE)
    with monkeypatch.context() as patch:
        hang_in(patch, clock, lambda task: task.purpose is Purpose.ASSESS)
        result = clock.run(table)
    assert (result.estimate, result.gave_up_estimate, result.stopped_by) == (None, True, "time limit")
    assert len(swarmsift.predict("study", table)) == result.rows
    for text in (str(result), cli("show", "study").stdout, Path("study/report.html").read_text()):
        assert "the time limit left no time for one" in text
        assert "outer was 0" not in text
    assert swarmsift.pick("study", max_features=len(result.front[0].features)).gave_up_estimate
    swarmsift.pick("study")
    swarmsift.resume("study", time_limit=0)
    assert answer("study") == answer(unbroken)


def test_if_nothing_finishes_the_study_ends_with_a_message_and_can_be_resumed(table, unbroken, monkeypatch):
    clock = HangClock(then=LIMIT + GRACE)
    with monkeypatch.context() as patch:
        hang_in(patch, clock, lambda task: True)
        with pytest.raises(StudyError, match=r"before any candidate was scored.*swarmsift resume study --time-limit 0"):
            clock.run(table)
    wait_until(lambda: not clock.hanging)  # The threads end too.
    swarmsift.resume("study")
    assert answer("study") == answer(unbroken)


def test_a_final_fit_that_hangs_leaves_a_study_that_can_be_resumed(table, monkeypatch):
    clock = HangClock(then=LIMIT + GRACE)
    with monkeypatch.context() as patch:
        patch.setattr("swarmsift.workflow.running.fit_model", clock.hang)
        with pytest.raises(StudyError, match="while the final model was being fitted"):
            clock.run(table, budget=2, outer=0)
    assert swarmsift.resume("study").proposals == 2


def test_the_explanation_and_mlflow_are_left_behind_with_a_note(table, monkeypatch):
    clock = HangClock(then=LIMIT + GRACE)
    monkeypatch.setattr("swarmsift.workflow.explaining._explain", clock.hang)
    clock.run(table, budget=2, outer=0, tracking_uri="sqlite:///mlflow.db")
    assert StudyFolder("study").current_result()
    assert not StudyFolder("study").explanation_file.exists()
    assert "ran out before the model was explained. The report goes without" in clock.notes[-2]
    assert "the time limit has run out" in clock.notes[-1]
    assert clock.notes[-1].endswith("swarmsift sync study")


def test_a_table_that_takes_too_long_to_read_writes_nothing(table, monkeypatch):
    clock = HangClock(then=LIMIT + GRACE)
    monkeypatch.setattr("swarmsift.workflow.running.read_table", clock.hang)
    with pytest.raises(StudyError, match=r"while the table was being read.*Nothing was written"):
        clock.run(table)
    assert not Path("study").exists()


def test_a_limit_is_refused_only_if_no_family_comes_near_it(table, monkeypatch):
    monkeypatch.setattr(SVM, "fit_seconds", lambda self, n_rows, n_columns: 10 * LIMIT)
    with pytest.raises(InputError, match=r"Not one candidate fits.*svm needs roughly"):
        swarmsift.run(table, **LIMITED)
    assert not Path("study").exists()
    assert swarmsift.run(table, **LIMITED | {"model": "svm,logistic", "budget": 2, "outer": 0}).proposals == 2


def test_a_limit_too_short_to_start_ray_runs_on_threads(table):
    clock = HangClock(then=0)
    clock.run(table, engine="tune", time_limit=1, budget=2, outer=0)
    assert query("study", "SELECT DISTINCT trial FROM outcomes") == [("",)]
    assert any("no time to start Ray" in note for note in clock.notes)


def test_each_study_of_a_comparison_has_the_limit_and_needs_its_estimate(table, monkeypatch):
    clock = HangClock(then=LIMIT + GRACE)
    options = LIMITED | {"searcher": None, "budget": 2, "workers": 3}

    def is_hanging(task):
        calibrated = "SELECT 1 FROM outcomes WHERE purpose = 'calibrate'"
        return (
            task.purpose is Purpose.ASSESS and task.linear and wait_until(lambda: query("study/pso-seed-0", calibrated))
        )

    with monkeypatch.context() as patch:
        hang_in(patch, clock, is_hanging)
        patch.setattr("swarmsift.study.workload.MAX_PACK", 1)
        with pytest.raises(StudyError, match=r"a comparison needs.*swarmsift resume study --time-limit 0"):
            run_comparison(table, ["pso", "ga"], None, 1, options, Context(clock, clock=clock))
    assert any(f"each study in turn: up to about {2 * LIMIT:,} seconds" in note for note in clock.notes)
    assert swarmsift.resume("study").finished_studies == 2
    assert all(one.current_result().estimate for one in ComparisonFolder("study").studies())


@pytest.mark.parametrize("hang", ["time.sleep(10**6)", "re.match('(a+)+b', 'a' * 99)"])
def test_the_command_line_ends_a_call_that_never_returns_even_if_it_holds_the_gil(hang):
    code = f"import re, time\nfrom swarmsift.own_process import *\nwith own_process(), ending_after(0, 'late'): {hang}"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert ran.returncode == 1
    assert ran.stderr.startswith(("Error: late", "Timeout"))


def test_the_estimator_ends_with_the_best_so_far_while_a_candidate_hangs(monkeypatch):
    clock, calls = HangClock(then=LIMIT), itertools.count()
    hang_in(monkeypatch, clock, lambda task: next(calls) == 3)
    monkeypatch.setattr("swarmsift.study.workload.MAX_PACK", 1)
    monkeypatch.setattr("swarmsift.estimator.search_cv.Context", partial(Context, clock=clock))
    rows = np.random.default_rng(0).normal(size=(60, 30))
    search = swarmsift.SiftSearchCV(GaussianNB(), searcher="random", time_limit=LIMIT, n_jobs=1).fit(
        rows, rows[:, 0] > 0
    )
    assert len(search.cv_results_["params"]) == 3
    assert search.best_score_ == max(search.cv_results_["mean_test_score"])
    assert len(search.predict(rows)) == 60
