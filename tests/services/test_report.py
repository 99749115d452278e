"""The reports in headless Chromium. The PDFs go to the test's folder."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import swarmsift
from swarmsift.report import comparison
from swarmsift.storage.comparison_folder import ComparisonFolder
from tests.support.pages import hostile_study, report
from tests.support.stages import STAGES, stages
from tests.support.studies import QUICK, study
from tests.support.tables import clinic, save

A4_POINTS = (595, 842)
SPILL = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def written(kind):
    if kind == "comparison":
        result = swarmsift.compare(save(clinic()), out="both", searchers=["pso", "ga"], seeds=1, **QUICK)
        comparison.write_report(ComparisonFolder(result.folder), result)
    elif kind == "hostile":
        report(result := hostile_study())
    else:
        report(result := study(save(clinic()), target="glucose" if kind == "quantity" else "ward", searcher="ga"))
    return result.folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.mark.parametrize("kind", ["hostile", "many classes", "quantity", "comparison"])
def test_a_report_opens_offline_fits_the_window_saves_its_figures_and_prints(kind, browser):
    address, requests, complaints = written(kind).as_uri(), [], []
    with browser.new_page() as page:
        page.set_default_timeout(0)
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(address)

        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert page.locator("img:visible").count() == page.get_by_role("link", name="Save as SVG").count() >= 2
        assert all(drawn)
        with page.expect_download() as download:
            page.locator("#convergence").get_by_role("link").click()
        assert download.value.suggested_filename == "convergence.svg"
        assert "Proposals</text>" in Path(download.value.path()).read_text()

        for media, width in (("screen", 1280), ("screen", 780), ("screen", 360), ("print", 680)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(SPILL) == 0, (media, width)
        pdf = page.pdf(path="report.pdf", prefer_css_page_size=True)
        sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
        assert 1 <= len(sizes) <= 9
        assert tuple(map(float, sizes[0])) == pytest.approx(A4_POINTS, abs=1)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert not complaints

        # Should markup ever slip through, the page's policy still keeps it from running.
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
        assert page.evaluate("window.ran") is None


# The height in pixels of each figure's smallest text, in the version of it that is shown.
SMALLEST_TEXT = r"""[...document.images].filter(image => image.checkVisibility()).map(image => {
    const svg = atob(image.src.split(",")[1]);
    const sizes = [...svg.matchAll(/font-size: ([\d.]+)px/g)].map(match => Number(match[1]));
    return Math.min(...sizes) * image.width / Number(svg.match(/width="([\d.]+)pt"/)[1]);
})"""
# Whether any two slanted or level labels of a figure cover each other, and whether any leaves the figure.
COLLISIONS = """(() => {
    const texts = [...document.querySelectorAll("text")], frame = document.querySelector("svg").getBoundingClientRect();
    const found = [];
    for (const text of texts) {
        const box = text.getBoundingClientRect();
        if (box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom) found.push(text.textContent);
        for (let place = 0; place < text.getNumberOfChars(); place++) {
            const {x, y, width, height} = text.getExtentOfChar(place);
            const middle = new DOMPoint(x + width / 2, y + height / 2).matrixTransform(text.getScreenCTM());
            const covering = document.elementsFromPoint(middle.x, middle.y).filter(one => one.tagName == "text");
            if (covering.length > 1) found.push(text.textContent);
        }
    }
    return found;
})()"""


@pytest.mark.parametrize("kind", ["hostile", "many classes", "quantity", "comparison"])
def test_every_figure_can_be_read_on_a_phone(kind, browser):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(written(kind).as_uri())
        assert min(page.evaluate(SMALLEST_TEXT)) >= 9
        assert page.evaluate(SPILL) == 0
        assert all(cell.bounding_box()["width"] > 300 for cell in page.locator(".front .names").all())
        page.emulate_media(media="print")
        assert page.locator("img:visible").count() == page.locator("figure").count()
        assert page.locator(".narrow:visible").count() == 0


@pytest.mark.parametrize("classes", [STAGES, [f"Carcinoma of grade {number} with spread" for number in range(8)]])
def test_labels_of_alike_classes_do_not_collide_and_every_chosen_column_is_printed(classes, browser):
    result = study(stages(50, classes), target="stage", model="logistic", min_features=45, budget=3)
    with browser.new_page() as page:
        page.goto((result.folder / "report.html").as_uri())
        columns = page.locator(".chips li:visible")
        assert columns.count() == 40
        page.emulate_media(media="print")
        assert columns.all_inner_texts() == result.features
        page.emulate_media(media="screen")
        page.locator("summary").click()
        assert columns.all_inner_texts() == result.features
    for figure in ("confusion", "roc"):
        with browser.new_page() as page:
            page.set_content(report(result).figures[figure])
            assert page.evaluate(COLLISIONS) == []
