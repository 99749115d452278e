"""What docs/comparing.md tells a user to do, in the real MLflow UI. Screenshots go to the test's folder."""

import re
import shutil
import socket
from pathlib import Path

import pandas as pd
import pytest
from mlflow.models import Model
from playwright.sync_api import expect, sync_playwright

import swarmsift
from swarmsift.storage.study_folder import StudyFolder
from tests.support.processes import free_port, start, wait_until
from tests.support.tables import clinic, save
from tests.support.tracking import default_store, studies

BUDGET = 120  # More candidates than the UI loads at first.
PLOTTED = "plot => plot.data.map(({name, x, y, z, type, marker}) => ({name, x, y, z, type, colour: marker?.color}))"
MARKUP = "![a](http://host/a) <b>_x_</b> :smile: www.host.example"


@pytest.fixture
def page():
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 800})
        page.set_default_timeout(300_000)
        yield page
        page.screenshot(path="last.png")


def open_ui(page, folder):
    """The printed links: to the studies, to one study's run, and to its candidates."""
    port = free_port()
    server = start("ui", folder, "--port", port)
    links = [server.stdout.readline().split()[-1] for _ in range(3)]
    wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
    page.goto(links[0])
    page.get_by_role("button", name="Close", exact=True).click()  # The assistant's panel.
    return links


def expect_runs(page, count):
    expect(page.get_by_text(re.compile(rf"^{count} matching run"))).to_be_visible()


def first_row(page, column):
    return page.locator(f"[role=row][row-index='0'] [col-id='{column}']")


def plot(page, title):
    return page.get_by_test_id("experiment-view-compare-runs-card").filter(has_text=title).first


def traces(card):
    return card.locator(".js-plotly-plot").evaluate(PLOTTED)


def test_the_links_of_a_comparison_show_its_studies_their_curves_and_one_studys_candidates(page):
    options = {"model": "svm", "engine": "inline"}  # The contour plot is of its C and gamma.
    swarmsift.compare("iris", out="earlier/compared", searchers="pso", seeds=1, budget=2, outer=2, **options)
    swarmsift.compare("wdbc", out="compared", searchers="pso,ga,goa", seeds=2, budget=BUDGET, outer=2, **options)
    results = {folder.name: StudyFolder(folder).finished_result() for folder in Path("compared").glob("*-seed-*")}
    names = {folder: f"compared/{folder}" for folder in results} | {"pso-seed-0": "compared/pso-seed-0 (2)"}
    assert set(studies(default_store())) == {"compared/pso-seed-0", *names.values()}
    best = max(results, key=lambda folder: results[folder].estimate.mean)
    _, _, candidates_link = open_ui(page, "compared")

    expect_runs(page, 6)
    expect(page.locator("[row-index='0']").get_by_role("link").first).to_have_text(names[best])
    expect(first_row(page, "metrics.`estimate`")).to_contain_text(str(results[best].estimate.mean)[:6])
    expect(first_row(page, "metrics.`n_features`")).to_have_text(str(len(results[best].features)))
    expect(first_row(page, "tags.`best.features`")).to_contain_text(results[best].features[0])
    page.screenshot(path="studies.png")

    page.locator("label:has([value=CHART])").click()
    card = plot(page, "best_score")

    def curves():
        return {trace["name"]: trace for trace in traces(card) if len(trace["y"] or []) == BUDGET}

    wait_until(lambda: curves().keys() == set(names.values()))
    assert len({trace["colour"] for trace in curves().values()}) == 6
    for folder, name in names.items():
        scores = pd.read_csv(f"compared/{folder}/candidates.csv").score
        assert curves()[name]["y"] == pytest.approx(scores.cummax().tolist())
    box = page.get_by_test_id("search-box")
    box.fill(f"{box.input_value()} and tags.seed = '1'")
    box.press("Enter")
    expect_runs(page, 3)
    box.press("Home")
    box.blur()
    page.wait_for_timeout(2500)
    page.screenshot(path="curves.png")  # The picture in docs/comparing.md.

    distinct = pd.read_csv(f"compared/{best}/candidates.csv").drop_duplicates(["features", "C", "gamma"])
    page.goto(candidates_link)
    expect_runs(page, min(100, len(distinct)))
    expect(first_row(page, "tags.`chosen`")).to_have_text("true")
    expect(first_row(page, "metrics.`score`")).to_contain_text(str(results[best].search_score)[:6])
    page.locator("[data-component-id='mlflow.experiment_runs.page_size']").first.press("Enter")
    page.get_by_role("option", name="500").click()
    expect_runs(page, len(distinct))
    page.screenshot(path="candidates.png")

    page.locator("label:has([value=CHART])").click()
    card = plot(page, "log10_gamma vs. score")

    def points():
        (contour,) = [trace for trace in traces(card) if trace["type"] == "contour"]
        return sorted(zip(contour["z"], (10**x for x in contour["x"]), (10**y for y in contour["y"]), strict=True))

    wait_until(lambda: len(points()) == len(distinct))
    assert points()[-1] == pytest.approx(max(zip(distinct.score, distinct.C, distinct.gamma, strict=True)))
    page.screenshot(path="parameters.png")


def test_a_run_opens_on_its_answer_as_plain_text_and_its_model_is_under_models(page):
    data = save(clinic().rename(columns={"glucose": MARKUP}))
    options = {"engine": "inline", "model": "logistic", "budget": 4, "outer": 2, "keep": [MARKUP]}
    result = swarmsift.run(data, target="outcome", out="study", register="clinic", **options)
    _, run_link, _ = open_ui(page, "study")

    page.goto(run_link)
    description = page.get_by_text(re.compile(f"about {result.estimate.mean:.3f}"))
    expect(description).to_contain_text(MARKUP)
    assert description.locator("img, b, em, a").all_inner_texts() == ["The search's candidates"]
    expect(page.get_by_text(re.compile(r"^table.csv \(\w+\)")).first).to_be_visible()
    page.screenshot(path="run.png")
    page.goto(description.locator("a").evaluate("link => link.href"))
    expect_runs(page, 4)

    page.goto(re.sub(r"/runs/\w+", "/models", run_link))
    expect(page.get_by_text(re.compile(r"clinic")).first).to_be_visible()
    expect(page.get_by_role("columnheader", name="estimate", exact=True)).to_be_attached()
    page.screenshot(path="models.png")
    page.get_by_role("link", name="clinic").first.click()
    inputs = Model.load("study/model").signature.inputs.input_names()
    assert set(result.inputs) <= set(inputs)
    expect(page.get_by_text(f"Inputs ({len(inputs)})")).to_be_attached()
    page.screenshot(path="version.png", full_page=True)
