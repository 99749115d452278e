import json
from pathlib import Path

import numpy as np
import pytest

import swarmsift
from swarmsift import Stopped
from swarmsift.engines.inline import InlineEngine
from swarmsift.observer import Observer
from swarmsift.tracking.tracker import Tracker
from tests.support.pages import Page
from tests.support.processes import JOURNALLING, flags, paused, pausing_at, start
from tests.support.studies import QUICK, StopAfter, answer, outcome_count, query, study
from tests.support.tracking import default_store, studies

SMALL = QUICK | {"searchers": "ga,random", "seeds": 2, "budget": 20}


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


def test_searchers_share_folds_and_differences_are_paired(cli, table):
    ran = cli("compare", table, *flags(**SMALL, seed=5, out="both"))
    study(table, "alone", searcher="random", seed=6, budget=20)
    assert answer("both/random-seed-6") == answer("alone")
    baseline_seconds = "SELECT seconds FROM outcomes WHERE search = 'baseline 2' AND purpose = 'score'"
    assert set(query("both/ga-seed-5", baseline_seconds)) & set(query("both/random-seed-5", baseline_seconds))
    folds = {name: query(f"both/{name}", "SELECT * FROM folds") for name in ("ga-seed-5", "random-seed-5", "ga-seed-6")}
    assert folds["ga-seed-5"] == folds["random-seed-5"] != folds["ga-seed-6"]

    ga, random = (
        np.concatenate([result(f"both/{name}-seed-{seed}")["estimate"]["folds"] for seed in (5, 6)])
        for name in ("ga", "random")
    )
    gap = result("both")["searchers"][1]["against_first"]
    margin = 3.182 * np.sqrt((1 / 4 + 1 / 1) * np.var(random - ga, ddof=1))
    assert (gap["mean"], gap["high"]) == pytest.approx(((random - ga).mean(), (random - ga).mean() + margin), abs=1e-4)
    best, other = ("ga", "random") if ga.mean() > random.mean() else ("random", "ga")
    behind = result("both")["against_best"][other]
    assert result("both")["best"] == best
    assert (behind["mean"], behind["high"]) == pytest.approx((-abs(gap["mean"]), margin - abs(gap["mean"])), abs=1e-4)
    assert f"minus {best}" in ran.stdout
    assert "part of a comparison" in cli("pick", "both/ga-seed-5", "--max-features", 1).stderr
    assert f"{behind['mean']:+.3f} ({behind['low']:+.3f} to {behind['high']:+.3f})" in ran.stdout
    assert cli("show", "both").stdout == ran.stdout


class StopInThirdStudy(StopAfter):
    def note(self, message):
        if message.startswith("Study 3"):
            self.proposals = 0


def test_a_stopped_comparison_shows_its_whole_seeds_resumes_and_extends(cli, table):
    swarmsift.compare(table, out="unbroken", **SMALL)
    with pytest.raises(Stopped) as stopped:
        swarmsift.compare(table, out="both", observer=StopInThirdStudy(), workers=1, **SMALL)
    assert stopped.value.folder.name == "both"
    shown = cli("show", "both").stdout
    assert all(words in shown for words in ("1 seed on", "2 of 4 studies", "swarmsift resume both"))
    assert cli("compare", table, *flags(**SMALL, out="both")).code == 2

    swarmsift.resume("both", observer=Observer())
    assert result("both") == result("unbroken")
    assert swarmsift.resume("both", budget=25).finished_studies == 4
    assert result("both/random-seed-1")["budget"] == 25


def test_a_comparison_on_ray_survives_a_kill(table):
    options = SMALL | {"seeds": 1, "budget": 10, "workers": 1}
    swarmsift.compare(table, out="unbroken", **options)
    program = pausing_at(JOURNALLING, *range(4, 400, 4))
    process = start("compare", table, *flags(**options | {"engine": "tune"}, out="both"), program=program)
    is_killed = False
    while not is_killed:
        with paused(process):
            if is_killed := outcome_count("both/random-seed-0") > 0:
                process.kill()
    process.communicate()
    swarmsift.resume("both")
    assert result("both") == result("unbroken")


def test_studies_side_by_side_share_a_table_and_a_writer_and_end_as_they_would_alone(table, monkeypatch):
    """With more workers than one study can use, the next begins before the first has ended."""
    agendas, writers = [], []
    run_all, start_writer = InlineEngine.run_all, Tracker.__init__
    monkeypatch.setattr(InlineEngine, "run_all", lambda self, agenda: (agendas.append(agenda), run_all(self, agenda)))
    monkeypatch.setattr(Tracker, "__init__", lambda self, *given: (writers.append(self), start_writer(self, *given))[1])
    options = {"budget": 3, "model": "svm", "by": "smoker", "reference": "glucose"}
    swarmsift.compare(table, out="both", **SMALL | options | {"workers": 60, "tracking_uri": default_store()})

    problems = agendas[0].problems.values()
    assert (len({id(one.features) for one in problems}), len({id(one.scopes) for one in problems})) == (1, 2)
    first, second = (
        query(f"both/{name}-seed-0", "SELECT value FROM facts WHERE key = 'sittings'") for name in ("ga", "random")
    )
    assert json.loads(second[0][0])[0][0] < json.loads(first[0][0])[0][1]
    runs = studies(default_store())
    assert (len(writers), [run.info.status for run in runs.values()]) == (1, ["FINISHED"] * 4)
    for name, run in runs.items():
        assert run.data.metrics["estimate"] == result(name)["estimate"]["mean"]

    alone = study(table, "alone", searcher="random", seed=1, **options)
    assert alone.reference
    assert alone.subgroups
    assert answer("both/random-seed-1") == answer("alone")


def test_a_study_that_fails_only_stops_those_beside_it(table, monkeypatch):
    def fail(folder, result):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr("swarmsift.workflow.running.write_report", fail)
        with pytest.raises(OSError, match="no space"):
            swarmsift.compare(table, out="both", workers=60, **SMALL | {"seeds": 1, "budget": 3, "model": "svm"})
    sittings = [query(folder, "SELECT value FROM facts WHERE key = 'sittings'") for folder in Path("both").glob("*-0")]
    assert sorted(json.loads(rows[0][0])[0][2] for rows in sittings) == ["FAILED", "KILLED"]
    assert swarmsift.resume("both").finished_studies == 2


def test_a_constant_goes_to_the_searchers_that_have_it(table):
    swarmsift.compare(table, out="both", constants={"elite": 2, "population": 4}, **SMALL | {"seeds": 1, "budget": 4})
    assert "elite = 2" in Path("both/ga-seed-0/study.toml").read_text()
    assert "population = 4" in Path("both/random-seed-0/study.toml").read_text()


@pytest.mark.parametrize(
    "bad", [{"searchers": "pso,gao"}, {"outer": 0}, {"seeds": 0}, {"searchers": ","}, {"target": "x"}]
)
def test_bad_input_writes_nothing(cli, table, bad):
    assert cli("compare", table, *flags(**SMALL | bad)).code == 2
    assert not Path("studies").exists()


def test_the_best_is_named_and_listed_first_while_the_result_keeps_the_order_given(cli, table):
    options = SMALL | {"searchers": "random,sift", "seeds": 1, "budget": 6, "model": "logistic", "max_features": 2}
    comparison = swarmsift.compare(table, out="both", **options)
    random, sift = comparison.searchers
    assert sift.estimate.mean > random.estimate.mean  # Six random pairs of columns are far behind a ranking's.
    assert (random.name, random.against_first, comparison.best) == ("random", None, "sift")
    assert comparison.against_best["random"].mean == pytest.approx(-sift.against_first.mean)
    shown, page = cli("show", "both").stdout, Page(Path("both/report.html").read_text())
    assert [line.split()[0] for line in shown.splitlines()[2:4]] == ["sift", "random"]
    assert page.source.index("<th>sift (best)") < page.source.index("<th>random")
    assert all(f"The best is sift, with AUC {sift.estimate.mean:.3f}." in text for text in (shown, page.text))

    # A result that was stored without these two still opens, and they are worked out from its studies.
    stored = {key: value for key, value in result("both").items() if key not in ("best", "against_best")}
    Path("both/result.json").write_text(json.dumps(stored))
    assert cli("show", "both").stdout == shown
