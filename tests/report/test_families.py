"""What is said of the model families, in the terminal, a notebook and the report."""

import numpy as np
import pytest

from swarmsift.storage.study_folder import StudyFolder
from swarmsift.workflow.status import read_status
from tests.support.pages import Page, report
from tests.support.studies import candidates, stopped_study, study
from tests.support.tables import clinic, save


def with_telling_gaps():
    table = clinic()
    table.loc[(table.outcome == "well") & (np.arange(len(table)) % 3 > 0), "noise 1"] = np.nan
    return save(table)


def flat(text):
    return " ".join(text.split())


def test_every_view_names_the_winner_the_others_and_the_gaps(cli):
    result = study(with_telling_gaps(), model="auto", keep=["noise 1"])
    shown, page, notebook = cli("show", "study").stdout, report(result), Page(result._repr_html_())
    assert len(result.families) == 4
    assert "noise 1" in result.informative_gaps
    assert len(shown.splitlines()) <= 30
    assert f"Model {result.model}" in flat(shown)
    for text in (flat(shown), str(result), notebook.text):
        for family in result.families:
            assert f"{family.model} {family.estimate.mean:.3f}" in text
    assert all(f"The search chose {result.model}." in text for text in (str(result), notebook.text))
    assert "Informative gaps noise 1" in flat(shown)
    assert all("A gap in noise 1" in text for text in (str(result), notebook.text, page.text))
    assert f"The search chose {result.model}" in page.text
    assert all(f"{family.estimate.mean:.3f}" in page.text for family in result.families)
    front = page.source.partition("How many columns")[2].partition("</table>")[0].split("<tr")[2:]
    assert all(f"<td>{point.model}</td>" in row for point, row in zip(result.front, front, strict=True))
    assert "with the same choice of families on all columns" in page.text
    assert "got a marker" in page.text


def test_an_average_is_told_member_by_member(cli, table):
    result = study(table, model="average", budget=10, outer=0)
    shown, page = flat(cli("show", "study").stdout), report(result)
    assert f"logistic (C = {result.params['logistic.C']:g})" in page.text
    assert "average of lightgbm, logistic and svm" in shown
    assert "logistic.C" not in shown
    assert "(chosen)" not in shown
    assert "of the scores of its members (L2-penalised logistic" in page.text


def test_one_model_has_no_families_and_its_methods_follow_its_settings(cli):
    options = {"ranking": "trees", "calibrate": "winner", "gaps": "fill", "metric": "f1"}
    result = study(with_telling_gaps(), model="logistic", keep=["noise 1"], budget=10, **options)
    text = report(result).text + cli("show", "study").stdout + str(result)
    assert not any(
        word in text for word in ("families", "one family", "marker", "A gap in", "forward steps", "LightGBM")
    )
    assert "ranked by what each explained in random trees" in text
    assert "only the chosen one was calibrated" in text


def test_a_list_without_an_estimate_gives_the_searchs_scores(cli, table):
    result = study(table, model="lda,logistic", budget=20, outer=0)
    assert "The search's own AUC, by model family" in str(result)
    assert "Search's scores" in cli("show", "study").stdout
    assert "The model families were linear discriminant analysis" in report(result).text


def test_an_unfinished_study_shows_each_familys_best(cli, table):
    stopped_study(table, model="svm,logistic", outer=0, budget=100, after=40)
    status, rows = read_status(StudyFolder("study")), candidates()
    best = rows.groupby("model").score.max()
    assert status.family_scores == pytest.approx(best.to_dict())
    assert status.model == best.idxmax()
    assert f"Best by family {status.model} {best.max():#.3g}" in flat(cli("show", "study").stdout)
