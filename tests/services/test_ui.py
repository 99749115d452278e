"""What docs/comparing.md tells a user to do, in the real MLflow UI. Screenshots go to the test's folder."""

import re
import shutil
import socket

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import swarmsift
from tests.support.processes import free_port, start, wait_until

BUDGET = 100
PLOTTED = "plot => plot.data.map(({name, x, y, z, type}) => ({name, x, y, z, type}))"


@pytest.fixture
def page():
    options = {"searchers": "pso,ga,goa", "seeds": 2, "budget": BUDGET, "outer": 3, "engine": "inline"}
    swarmsift.compare("wdbc", out="compared", model="svm", **options)  # The contour plot is of its C and gamma.
    swarmsift.run("iris", budget=2, outer=0, engine="inline")
    port = free_port()
    link = start("ui", "compared", "--port", port).stdout.readline().split()[-1]
    wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 800})
        page.set_default_timeout(0)
        page.goto(link)
        page.get_by_role("button", name="Close", exact=True).click()  # The assistant's panel.
        yield page
        page.screenshot(path="last.png")


def search(page, query, matches):
    box = page.get_by_test_id("search-box")
    box.fill(query)
    box.press("Enter")
    expect(page.get_by_text(re.compile(rf"^{matches} matching run"))).to_be_visible()


def test_a_user_filters_overlays_curves_sorts_by_size_and_plots_the_parameters(page):
    def candidates(searcher):
        return pd.read_csv(f"compared/{searcher}-seed-1/candidates.csv")

    expect(page.get_by_text("7 matching runs")).to_be_visible()
    search(page, "tags.kind = 'study' and tags.table = 'wdbc' and tags.searcher = 'goa'", 2)
    search(page, "tags.kind = 'study' and tags.table = 'wdbc' and tags.seed = '1'", 3)

    page.locator("label:has([value=CHART])").click()
    page.get_by_placeholder("Search metric charts").fill("best_score")
    plot = page.locator(".js-plotly-plot")
    expect(plot).to_have_count(1)

    def curves():
        return {trace["name"]: trace["y"] for trace in plot.evaluate(PLOTTED) if len(trace["y"] or []) == BUDGET}

    wait_until(lambda: {f"{searcher}-seed-1" for searcher in ("pso", "ga", "goa")} <= curves().keys())
    for searcher in ("pso", "ga", "goa"):
        assert curves()[f"{searcher}-seed-1"] == pytest.approx(candidates(searcher).score.cummax().tolist())
    page.get_by_test_id("experiment-view-compare-runs-card").get_by_role("button").first.click()  # Full screen.
    page.wait_for_timeout(1500)
    page.screenshot(path="curves.png")
    page.keyboard.press("Escape")

    page.locator("label:has([value=TABLE])").click()
    # Sorted by anything but the time, runs are listed flat and not folded under their parents.
    for choice in (
        page.get_by_role("menuitemcheckbox", name="n_features", exact=True),
        page.get_by_test_id("sort-select-asc"),
    ):
        page.get_by_role("button", name=re.compile("^Sort")).click()
        choice.click()
    distinct = candidates("ga").drop_duplicates(["features", "C", "gamma"])
    search(page, "tags.kind = 'candidate' and tags.searcher = 'ga' and tags.seed = '1'", len(distinct))
    smallest = "|".join(map(str, distinct["index"][distinct.n_features == distinct.n_features.min()]))
    expect(page.locator("[row-index='0']").get_by_role("link").first).to_have_text(
        re.compile(f"candidate ({smallest})$")
    )
    page.screenshot(path="sorted.png")

    page.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_role("tab", name="Contour Plot").click()
    panel = page.get_by_role("tabpanel")
    for axis, name in enumerate(["log10_C", "log10_gamma", "score"]):
        panel.get_by_role("combobox").nth(axis).click()
        page.get_by_role("option", name=name, exact=True).last.click()
    (contour,) = [trace for trace in panel.locator(".js-plotly-plot").evaluate(PLOTTED) if trace["type"] == "contour"]
    points = sorted(zip(contour["z"], (10**x for x in contour["x"]), (10**y for y in contour["y"]), strict=True))
    assert points[-1] == pytest.approx(max(zip(distinct.score, distinct.C, distinct.gamma, strict=True)))
    assert len(points) == len(distinct)
    page.screenshot(path="parameters.png")
