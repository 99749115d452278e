"""Saved views of the MLflow UI, which otherwise lists no metric or tag, and links to them."""

import json
import math
import time
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Run

from swarmsift.settings import Settings
from swarmsift.spaces import qualified
from swarmsift.storage.comparison_folder import ComparisonFolder, studies_in
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.tracking.entities import literal, milliseconds, search_runs
from swarmsift.tracking.links import CHOSEN_FIRST, EXPERIMENTS, STUDIES, candidates_of, run_page, runs_page
from swarmsift.tracking.sources import FolderSource
from swarmsift.tracking.study_run import asked_of, find_run

SECTION, RUN_NAME = "swarmsift", "attributes.`Run Name`"
PAGE = 100  # Runs that the UI loads at first. No link can change that.
STUDY_COLUMNS = {
    "metrics.`estimate`": 110,
    "metrics.`n_features`": 110,
    "tags.`metric`": 90,
    "tags.`best.model`": 110,
    "tags.`best.features`": 220,
    "tags.`stopped_by`": 110,
    "tags.`pick`": 80,
}
CANDIDATE_COLUMNS = {
    "metrics.`score`": 110,
    "metrics.`n_features`": 110,
    "tags.`chosen`": 90,
    "tags.`model`": 100,
    "params.`features`": 400,
}


def _axis(metric: str) -> dict[str, str]:
    return {"key": metric, "type": "METRIC"}


STUDY_CHARTS: list[dict[str, Any]] = [
    {"type": "LINE", "metricKey": "search/best_score", "xAxisKey": "step", "scaleType": "linear", "lineSmoothness": 0},
    {"type": "SCATTER", "xaxis": _axis("n_features"), "yaxis": _axis("estimate")},
]


def pages(client: MlflowClient, experiment_name: str, folder: Path | None) -> dict[str, str]:
    """By title: the studies, which for a comparison are only its own, and then one study's run and candidates."""
    experiment = client.get_experiment_by_name(experiment_name)
    if experiment is None or experiment.lifecycle_stage != "active":
        return {"Experiments": EXPERIMENTS}
    experiment_id = experiment.experiment_id
    studies = studies_in(folder) if folder else []
    found = [(run, study) for study in studies if (run := _run_of(client, experiment_id, study))]
    if found and folder and ComparisonFolder(folder).exists():
        links = {"Studies": _comparison_view(client, [run for run, _ in found])}
    else:
        search = {"searchFilter": STUDIES}
        links = {"Studies": _save(client, experiment_id, "studies", "Studies", search, STUDY_COLUMNS, STUDY_CHARTS)}
    if found:
        run, study = max(found, key=lambda pair: pair[0].data.metrics.get("estimate", -math.inf))
        links[f"The run of {run.info.run_name}"] = run_page(experiment_id, run.info.run_id)
        is_long = len(client.search_runs([experiment_id], candidates_of(run.info.run_id), max_results=PAGE + 1)) > PAGE
        title = f"Its candidates (under the list, raise {PAGE} to load them all)" if is_long else "Its candidates"
        links[title] = _candidates_view(client, run, study.read_settings())
    return links


def _run_of(client: MlflowClient, experiment_id: str, study: StudyFolder) -> Run | None:
    with Journal.open(study.journal_file) as journal:
        asked = asked_of(journal, study.read_settings())
        return find_run(client, experiment_id, FolderSource(path=study.path), journal, asked)


def _comparison_view(client: MlflowClient, runs: list[Run]) -> str:
    """By its tag, which also finds studies that have yet to begin, unless that would not give these runs."""
    first, ids = runs[0], sorted(run.info.run_id for run in runs)
    key = f"comparison-{first.info.run_id[:8]}"
    query = f"{STUDIES} and tags.comparison_id = {literal(first.data.tags.get('comparison_id', ''))}"
    # A copy of the comparison has the same tag, and one of the first release has none.
    if sorted(run.info.run_id for run in search_runs(client, first.info.experiment_id, query)) != ids:
        query = f"attributes.run_id IN ({', '.join(map(literal, ids))})"
    name = f"Studies of {first.data.tags.get('comparison', 'a comparison')}"
    search = {"searchFilter": query, "orderByKey": "metrics.`estimate`"}
    return _save(client, first.info.experiment_id, key, name, search, STUDY_COLUMNS, STUDY_CHARTS)


def _candidates_view(client: MlflowClient, run: Run, settings: Settings) -> str:
    charts: list[dict[str, Any]] = [{"type": "SCATTER", "xaxis": _axis("n_features"), "yaxis": _axis("score")}]
    for prefix in ("", qualified("svm", "")):
        if {f"{prefix}C", f"{prefix}gamma"} <= set(settings.params):
            axes = [_axis(name) for name in (f"log10_{prefix}C", f"log10_{prefix}gamma", "score")]
            charts.append({"type": "CONTOUR", **dict(zip(("xaxis", "yaxis", "zaxis"), axes, strict=True))})
    search = {"searchFilter": candidates_of(run.info.run_id)} | CHOSEN_FIRST
    name, key = f"Candidates of {run.info.run_name}", run.info.run_id[:8]
    return _save(client, run.info.experiment_id, key, name, search, CANDIDATE_COLUMNS, charts)


def _save(
    client: MlflowClient,
    experiment_id: str,
    key: str,
    name: str,
    search: dict[str, str],
    columns: dict[str, int],
    charts: list[dict[str, Any]],
) -> str:
    """In the form in which the UI's own "Save view" stores one."""
    state = search | {
        "selectedColumns": list(columns),
        "columnOrder": [RUN_NAME, *columns, "runDateAndNestInfo", "duration"],
        "columnWidths": columns | {RUN_NAME: 230},
        "runsHiddenMode": "SHOW_ALL",
        "compareRunSections": [{"uuid": SECTION, "name": "Search", "display": True, "isReordered": True, "columns": 2}],
        "compareRunCharts": [
            chart | {"uuid": f"{SECTION}-{n}", "metricSectionId": SECTION} for n, chart in enumerate(charts)
        ],
        "isAccordionReordered": True,
    }
    view = {"name": name, "createdAt": milliseconds(time.time()), "state": json.dumps(state)}
    client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{key}", json.dumps(view))
    return runs_page(experiment_id, viewStateShareKey=key)
