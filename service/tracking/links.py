"""Pages of the MLflow UI, as the part of a link that follows the server's address."""

from urllib.parse import quote, urlencode

_NOT_GENAI = "workflowType=machine_learning"  # Or the UI shows its pages for language models, and no Models.
EXPERIMENTS = f"#/experiments?{_NOT_GENAI}"
STUDIES = "tags.kind = 'study'"
CHOSEN_FIRST = {"orderByKey": "tags.`chosen`"}  # Any order but by time also keeps runs from folding under a parent.


def candidates_of(run_id: str) -> str:
    return f"tags.`mlflow.parentRunId` = '{run_id}'"


def candidates_page(experiment_id: str, run_id: str) -> str:
    return runs_page(experiment_id, searchFilter=candidates_of(run_id), **CHOSEN_FIRST)


def runs_page(experiment_id: str, **query: str) -> str:
    return f"#/experiments/{experiment_id}/runs?{urlencode(query, quote_via=quote)}&{_NOT_GENAI}"


def run_page(experiment_id: str, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}?{_NOT_GENAI}"
