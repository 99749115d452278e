from pathlib import Path

from jinja2 import ChoiceLoader, DictLoader

from swarmsift.cli.summary import describe
from swarmsift.report import contents, pages
from swarmsift.report.drawing import Sheet
from swarmsift.report.study import save_figures
from swarmsift.report.topic import Section, Topic
from swarmsift.storage.study_folder import StudyFolder
from tests.support.pages import report
from tests.support.studies import study

TEMPLATE = '{% from "macros.html" import gallery %}<p>{{ said }} in {{ scale.title }}</p>{{ gallery(figures) }}'


class Wards(Topic):
    works = {"Ward, 1963": "Ward JH (1963). Hierarchical grouping."}  # noqa: RUF012

    def section(self, study):
        sheet = Sheet()
        sheet.axes("Beds")
        return Section("By ward", "wards.html", {"said": "<b>alike</b>"}, [sheet.finish("wards", "Wards", "")])

    def methods(self, study):
        return f"All {len(study.dataset.labels)} rows were grouped under seed {study.settings.seed} (Ward, 1963)."

    def summary(self, study):
        return {"  by ward": f" {study.result.rows} rows"}


class Absent(Wards):
    def applies(self, study):
        return False


def test_a_listed_topic_reaches_the_page_the_figures_the_methods_and_the_terminal_where_it_applies(table, monkeypatch):
    result, environment = study(table, model="logistic", budget=5), pages._environment()
    monkeypatch.setattr(environment, "loader", ChoiceLoader([environment.loader, DictLoader({"wards.html": TEMPLATE})]))
    monkeypatch.setattr(contents, "TOPICS", [Wards(), Absent(), Topic()])
    page = report(result)
    for said in ("By ward", "<b>alike</b> in AUC", "All 120 rows were grouped under seed 0", "Ward JH (1963)"):
        assert page.text.count(said) == 1
    save_figures(StudyFolder(result.folder), result, Path("figures"))
    assert Path("figures/wards.svg").read_text() == page.figures["wards"]
    assert describe(result).count("  by ward           120 rows") == 1
