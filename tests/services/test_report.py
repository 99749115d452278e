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
        assert len(drawn) == page.get_by_role("link", name="Save as SVG").count() >= 2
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
        assert 1 <= len(sizes) <= 6
        assert tuple(map(float, sizes[0])) == pytest.approx(A4_POINTS, abs=1)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert not complaints

        # Should markup ever slip through, the page's policy still keeps it from running.
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
        assert page.evaluate("window.ran") is None
