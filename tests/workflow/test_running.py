"""Whole studies on the inline engine."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import swarmsift
from swarmsift import InputError, Stopped, StudyError
from swarmsift.search import ALGORITHMS, PSO
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study import journal
from swarmsift.trainables.models import CLASSIFIERS
from swarmsift.trainables.models.svm import SVM
from tests.support.processes import JOURNALLING, finish, flags, paused, pausing_at, start
from tests.support.studies import (
    QUICK,
    StopAfter,
    answer,
    candidates,
    outcome_count,
    query,
    result_of,
    stopped_study,
    study,
)
from tests.support.tables import clinic, save


def test_the_folder_holds_what_the_docs_promise(table):
    result = study(table, model="svm", searcher="pso", budget=45, keep="ward", min_features=2, max_features=4)
    rows = candidates()
    assert list(rows) == [
        "index",
        "score",
        "n_features",
        "features",
        "C",
        "class_weight",
        "gamma",
        "rule",
        "partition",
        "error",
    ]
    assert rows["index"].tolist() == list(range(45))
    assert rows.n_features.between(2, 4).all()
    assert all("ward" in json.loads(features) for features in rows.features)
    best = rows.sort_values(["score", "n_features"], ascending=[False, True]).iloc[0]
    assert (json.loads(best.features), best.C) == (result.features, result.params["C"])
    stored = json.loads(Path("study/result.json").read_text())
    assert stored["search_score"] == pytest.approx(best.score)
    assert stored["estimate"]["low"] <= stored["estimate"]["mean"] <= stored["estimate"]["high"]
    assert {"accuracy", "sensitivity"} <= stored["metrics"].keys()


def test_workers_packing_and_column_order_change_nothing(table):
    study(table, "one", workers=1)
    study(table, "many", workers=5, pack="auto")
    study(save(clinic().iloc[:, ::-1], "reversed.csv"), "reversed")
    study(table, "other seed", seed=1)
    assert answer("one") == answer("many") == answer("reversed") != answer("other seed")


def test_the_estimate_does_not_change_the_main_search(table):
    with_estimate, without = study(table, "a"), study(table, "b", outer=0)
    assert answer("a")[0] == answer("b")[0]
    assert (without.estimate, without.baseline, without.difference, without.metrics) == (None,) * 4
    assert without.features == with_estimate.features


def test_a_studys_own_toml_repeats_it(table):
    study(table, searcher="ga", params={"C": [1, 10], "gamma": {"low": 0.01, "high": 0.1}}, constants={"population": 7})
    swarmsift.run("study/study.toml", out="again")
    assert answer("study") == answer("again")
    assert set(candidates()["svm.C"].dropna()) == set(candidates()["logistic.C"].dropna()) == {1, 10}
    assert candidates()["svm.gamma"].dropna().between(0.01, 0.1).all()


@pytest.mark.parametrize("model", ["svm", "adaboost"])
@pytest.mark.parametrize("columns", [["glucose"], ["smoker"]])
def test_a_table_with_one_feature_finishes_and_duplicates_are_evaluated_once(model, columns):
    fixed = dict.fromkeys(CLASSIFIERS[model].parameters(1, 1), 1)
    assert study(save(clinic()[[*columns, "outcome"]]), model=model, searcher="ga", params=fixed).features == columns
    assert len(candidates()) == 40
    assert query("study", "SELECT count(*) FROM outcomes WHERE search = 'main' AND purpose = 'score'") == [(1,)]


@pytest.mark.parametrize("model", ["auto", "svm", "adaboost"])
def test_several_classes_with_a_rare_one(model):
    table = clinic(150)
    table.loc[table.glucose > 120, "outcome"] = "severe"
    table.loc[0, "outcome"] = "unique"
    result = result_of(table, model=model, metric="balanced_accuracy")
    assert (result.positive, len(result.classes)) == (None, 4)
    # Chance is 0.25, and two classes told without fault give 0.5. The class of one row cannot be found.
    assert 0.5 < result.estimate.mean <= 0.75


@pytest.mark.parametrize("searcher", ALGORITHMS)
def test_a_stopped_and_moved_study_ends_as_the_unbroken_one(table, searcher):
    study(table, "unbroken", searcher=searcher)
    stopped_study(table, searcher=searcher)
    Path(table).unlink()
    shutil.move("study", "moved")
    swarmsift.resume("moved")
    assert answer("moved") == answer("unbroken")
    assert outcome_count("moved") == outcome_count("unbroken")


def test_a_larger_budget_extends_in_the_same_way_whenever_it_is_asked_for(table):
    first = study(table, "finished", searcher="pso")
    before = candidates("finished")
    extended = swarmsift.resume("finished", budget=75)
    assert candidates("finished")[:40].equals(before)
    assert len(candidates("finished")) == extended.budget == 75
    assert json.loads(candidates("finished").features[40]) == first.features

    stopped_study(table, searcher="pso")
    with pytest.raises(Stopped):
        swarmsift.resume("study", budget=75, observer=StopAfter(60))
    swarmsift.resume("study")
    assert answer("study") == answer("finished")
    with pytest.raises(InputError, match="only grow"):
        swarmsift.resume("study", budget=50)


def test_a_result_stands_for_its_folder_and_a_study_is_not_taken_for_a_table(table):
    result = study(table, outer=0)
    assert swarmsift.predict(result, table).equals(swarmsift.predict(result.folder, table))
    with pytest.raises(swarmsift.InputError, match="use `resume`"):
        swarmsift.run(result.folder)


def test_resuming_a_finished_study_evaluates_nothing(table):
    result, count = study(table), outcome_count("study")
    assert swarmsift.resume("study") == result
    assert outcome_count("study") == count


def test_a_replay_that_differs_keeps_the_history_and_starts_a_new_phase(table, monkeypatch):
    stopped_study(table, searcher="pso", budget=90, outer=0)
    history = query("study", "SELECT * FROM proposals")
    monkeypatch.setattr(PSO, "_move_genes", lambda self: self.genes / 2)
    swarmsift.resume("study", observer=(observer := StopAfter()))
    assert query("study", "SELECT * FROM proposals")[: len(history)] == history
    assert len(candidates()) == 90
    assert ["new phase" in note for note in observer.notes] == [True]


def test_scores_of_two_evaluator_versions_are_never_mixed(table, monkeypatch):
    study(table, "unbroken")
    stopped_study(table)
    with closing(sqlite3.connect("study/journal.sqlite")) as connection, connection:
        connection.execute("UPDATE outcomes SET score = 9")
    monkeypatch.setattr(journal, "EVALUATOR_VERSION", journal.EVALUATOR_VERSION + 1)
    swarmsift.resume("study")
    assert answer("study") == answer("unbroken")


class Fussy(SVM):
    def decide(self, fold, index, columns, params):
        if params["C"] > 10:
            raise ArithmeticError("=too much")
        return super().decide(fold, index, columns, params)


def test_a_candidate_that_raises_is_journalled_and_the_search_goes_on(table, monkeypatch):
    monkeypatch.setitem(CLASSIFIERS, "fussy", Fussy())
    result = study(table, model="fussy", searcher="pso")
    rows = candidates()
    assert (rows.score.isna() == (rows.C > 10)).all()
    assert result.failed_candidates == len(rows[rows.C > 10].drop_duplicates(["features", "C", "gamma"])) > 0
    with pytest.raises(StudyError, match=r"Every candidate.*ArithmeticError: =too much"):
        study(table, "hopeless", model="fussy", params={"C": 100})


def test_a_second_driver_is_refused_and_the_first_goes_on(cli, table):
    study(table, "unbroken")
    first = start("run", table, *flags(**QUICK, out="study"), program=pausing_at(JOURNALLING, 2))
    with paused(first):
        refused = cli("resume", "study")
        assert (refused.code, "Another swarmsift process" in refused.stderr) == (2, True)
        with pytest.raises(InputError, match="Another swarmsift process"):
            swarmsift.resume("study")
    finish(first)
    assert answer("study") == answer("unbroken")


def test_an_edited_study_toml_is_refused(table):
    stopped_study(table)
    file = Path("study/study.toml")
    file.write_text(file.read_text().replace("seed = 0", "seed = 1"))
    with pytest.raises(InputError, match="seed changed"):
        swarmsift.resume("study")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: b"junk" + data, lambda data: data[: len(data) // 2]])
def test_a_damaged_journal_is_reported_and_left_untouched(table, damage):
    stopped_study(table)
    file = Path("study/journal.sqlite")
    file.write_bytes(damaged := damage(file.read_bytes()))
    with pytest.raises(StudyError, match="damaged"):
        swarmsift.resume("study")
    assert file.read_bytes() == damaged


def test_the_callers_signal_handlers_and_environment_are_left_as_they_were(table):
    def state():
        return dict(os.environ), [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]

    study(table, "imports")
    before = state()
    study(table, engine="tune", workers=1, budget=4, outer=0)
    assert state() == before


def test_a_signal_after_the_last_safe_point_still_reaches_the_caller(table, monkeypatch):
    monkeypatch.setattr("swarmsift.workflow.running.write_report", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(Stopped):
        study(table, budget=2, outer=0)
    assert StudyFolder("study").current_result().budget == 2
