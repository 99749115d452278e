import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import swarmsift
from tests.support import ROOT
from tests.support.pages import Page
from tests.support.studies import StopAfter, study
from tests.support.tables import clinic


def contents(folder):
    return {
        path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and "sqlite-" not in path.name
    }


def page():
    return Page(Path("study/report.html").read_text())


@pytest.mark.parametrize("stored", sorted((ROOT / "tests" / "stored").iterdir()), ids=lambda path: path.name)
def test_a_stored_study_is_explained_and_left_as_it_was(cli, stored):
    shutil.copytree(stored / "finished", "study")
    before, features = contents("study"), json.loads(Path("study/result.json").read_text())["features"]
    explanation = json.loads(cli("explain", "study", "--json").stdout)
    assert sorted(curve["column"] for curve in explanation["curves"]) == sorted(features)
    assert explanation["contributions"]["columns"][0]["column"] == "glucose"
    chances = [point["predicted"][0] for point in explanation["curves"][0]["points"]]
    assert chances[0] < explanation["mean_prediction"][0] < chances[-1]
    assert "--model logistic has one" in " ".join(cli("explain", "study").stdout.split())
    assert contents("study") == before


def test_an_unfinished_study_is_refused(cli):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "interrupted", "study")
    refused = cli("explain", "study")
    assert (refused.code, "has no result yet" in refused.stderr) == (2, True)


def test_the_report_and_the_command_give_the_same_figures_and_both_follow_a_pick(cli):
    result = study(clinic(), model="logistic", keep=["glucose"], min_features=1)
    explanation = swarmsift.explain("study")
    assert explanation == swarmsift.Explanation.model_validate_json(Path("study/explanation.json").read_text())
    assert {one.column for one in explanation.contributions.columns} == set(result.features) > {"glucose"}
    first, printed = explanation.contributions.columns[0].loss, cli("explain", "study").stdout
    for text in (page().text, " ".join(printed.split())):
        assert f"{first.mean:.3f} ({first.low:.3f} to {first.high:.3f})" in text
        assert str(explanation.equation.intercept[0]) in text
        assert "The coefficients are penalised" in text

    swarmsift.pick("study", max_features=1)
    assert [term.column for term in swarmsift.explain("study").equation.terms] == ["glucose"]
    assert [name for name in page().figures if name.startswith("effect")] == ["effect-1"]


def test_the_report_names_no_rare_category_or_class_and_shows_no_rows_own_value():
    table = clinic(150)
    table["glucose"] = np.exp(table.glucose / 15) + np.random.default_rng(0).random(150)
    table.loc[:1, "ward"] = "Dr Abernathy's room"
    options = {
        "keep": ["glucose", "pressure", "ward"],
        "searcher": "random",
        "budget": 1,
        "outer": 0,
        "model": "logistic",
    }
    study(table, impute_by={"pressure": "glucose"}, max_features=3, **options)
    shown = page()
    everything = shown.text + "".join(text for figure in shown.figures for text in shown.labels(figure) if text)
    assert "Abernathy" not in everything
    assert not [value for value in table.glucose if f"{value:.4f}"[:-1] in everything]
    assert "1 rare categorywithheld" in shown.text.replace(" withheld", "withheld")
    assert "figures are optimistic" in shown.text
    assert any("Abernathy" in term.model_dump_json() for term in swarmsift.explain("study").equation.terms)

    table.loc[10:13, "outcome"] = "kuru"
    shutil.rmtree("study")
    study(table, **options)
    shown = page()
    assert {"ill", "well"} <= set(shown.labels("effect-1"))
    assert "kuru" not in shown.text + "".join(shown.figures.values())


class Fussy(LogisticRegression):
    def decision_function(self, X):
        if len(X) > 200:
            raise ValueError("Too many rows.")
        return super().decision_function(X)


def test_a_model_that_cannot_be_explained_is_delivered_all_the_same():
    study(clinic(), model=Fussy(), searcher="random", budget=1, outer=0, observer=(observer := StopAfter()))
    assert any("cannot be explained. ValueError: Too many rows. The report" in note for note in observer.notes)
    assert "use its columns" not in page().text
    assert len(swarmsift.predict("study", clinic(), trust=True)) == 120
