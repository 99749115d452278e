"""The front by cost, and what a pick does to the report and to saved figures."""

import shutil
from pathlib import Path

import pytest

import swarmsift
from swarmsift.cli.summary import describe
from swarmsift.report import panels, saved_figures
from swarmsift.report.drawing import Drawing
from swarmsift.report.pages import svg_address
from tests.support.pages import Page
from tests.support.studies import study
from tests.support.tables import clinic

COSTS = {"glucose": 113, "nurse's visit": {"cost": 3, "columns": ["pressure", "smoker", "ward"]}} | {
    f"noise {number}": 200 for number in range(2, 6)
}


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    return study(clinic(), tmp_path_factory.mktemp("priced") / "study", costs=COSTS, model="logistic")


@pytest.fixture
def folder(priced):
    return shutil.copytree(priced.folder, Path("study"))


def page_of(folder):
    return Page((folder / "report.html").read_text())


def test_a_panel_is_listed_at_its_price_with_all_its_columns_and_bundles(priced):
    front = page_of(priced.folder).source.partition("What is worth paying for?")[2].partition("</table>")[0]
    rows, points = [Page("<tr" + row).text for row in front.split("<tr")[2:]], panels.points(priced)
    assert any(point.cost < point.limit for point in points)
    assert {tuple(point.features) for point in points} == {tuple(point.features) for point in priced.front}
    assert len(set(rows)) == len({tuple(point.features) for point in points})
    for point, row in zip(points, rows, strict=True):
        assert row.startswith(f"{point.cost:g} ")
        assert all(name in row for name in point.features)
        assert ("nurse's visit (3): " in row) == bool({"pressure", "smoker", "ward"} & set(point.features))
        assert ("glucose (113)" in row) == ("glucose" in point.features)
        assert ("free: noise 1" in row) == ("noise 1" in point.features)


def test_each_listed_price_picks_its_panel_and_the_words_give_that_price(priced, folder):
    for point in [point for point in panels.points(priced) if point.cost < point.limit][:2]:
        result = swarmsift.pick(folder, max_cost=point.cost)
        assert result.features == point.features
        for text in (page_of(folder).text, " ".join(" ".join(describe(result)).split())):
            assert f"panel at a cost of {point.cost:g}." in text
            assert "within a cost" not in text
        assert f"{point.cost:g} (picked)" in page_of(folder).text


def test_a_pick_brings_saved_figures_up_to_date_and_loses_no_edit(priced, folder, cli):
    cli("figures", folder)
    before = page_of(folder).figures
    (folder / "figures/roc.svg").write_text("edited")
    (folder / "figures/mine.svg").write_text("mine")
    swarmsift.pick(folder, max_cost=3)
    after = page_of(folder).figures
    assert after["confusion"] != before["confusion"]
    saved = {path.stem: path.read_text() for path in (folder / "figures").iterdir()}
    assert saved == after | {"roc-earlier-1": "edited", "mine": "mine"}


def test_a_figure_that_the_report_has_lost_goes_and_none_is_saved_unasked(tmp_path):
    report, out = tmp_path / "report.html", tmp_path / "figures"
    report.write_text(f'<a download="gone.svg" href="{svg_address(b"old")}">')
    drawings = [Drawing("new", "", "", "new", wide=False)]
    saved_figures.refresh(drawings, out, report)
    assert not out.exists()
    out.mkdir()
    (out / "gone.svg").write_text("old")
    saved_figures.refresh(drawings, out, report)
    assert [path.name for path in out.iterdir()] == ["new.svg"]
