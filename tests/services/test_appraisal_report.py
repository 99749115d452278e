"""The appraisal's tables, and the report of `evaluate`, in headless Chromium."""

import shutil

import numpy as np
from playwright.sync_api import sync_playwright

import swarmsift
from tests.support.pages import HOSTILE
from tests.support.studies import study
from tests.support.tables import clinic, save

SPILL = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
OVERFULL_CELLS = """[...document.querySelectorAll('.figures-table :is(th, td)')]
    .filter(cell => cell.scrollWidth > cell.clientWidth + 1).map(cell => cell.textContent)"""


def cohort(seed):
    origins = np.resize(list(HOSTILE.values()), 400)
    return clinic(400, seed).drop(columns="patient_id").assign(origin=origins, site=np.resize(["A", "B", "C"], 400))


def test_both_reports_open_offline_and_their_tables_fit_a_phone_and_a_sheet():
    options = {"by": "origin,glucose", "reference": "smoker", "sites": "site", "model": "logistic", "budget": 5}
    folder = study(save(cohort(0)), **options).folder
    reports, requests, complaints = [folder / "report.html", swarmsift.evaluate(folder, cohort(1)).report], [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(0)
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        for report in reports:
            page.goto(report.as_uri())
            assert page.locator("#decision-curve, #sites-calibration, #subgroups-discrimination").count() == 3
            assert all(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)"))
            for media, width in (("screen", 1280), ("screen", 780), ("screen", 360), ("print", 680)):
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 800})
                assert (page.evaluate(SPILL), page.evaluate(OVERFULL_CELLS)) == (0, []), (media, width)
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri() for report in reports]
    assert not complaints
