"""Our values as MLflow's, and searches for them."""

import json
from collections.abc import Mapping

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType

TEXT_LENGTH = 6000  # MLflow cuts a longer parameter.


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def as_metrics(values: Mapping[str, float], when: float, step: int, **links: str | None) -> list[Metric]:
    return [Metric(name, float(value), milliseconds(when), step, **links) for name, value in values.items()]


def as_params(values: Mapping[str, object]) -> list[Param]:
    return [Param(name, str(value)) for name, value in values.items()]


def as_tags(values: Mapping[str, object]) -> list[RunTag]:
    return [RunTag(name, str(value)) for name, value in values.items()]


def in_pieces(key: str, names: list[str]) -> dict[str, str]:
    """JSON lists under `key`, `key.2` and so on, each short enough for MLflow to keep whole."""
    pieces: list[list[str]] = [[]]
    length = 0
    for name in names:
        quoted = json.dumps(name, ensure_ascii=False)
        if pieces[-1] and length + len(quoted) + 2 > TEXT_LENGTH:
            pieces.append([])
            length = 0
        pieces[-1].append(quoted)
        length += len(quoted) + 2
    return {f"{key}.{n}" if n > 1 else key: f"[{', '.join(piece)}]" for n, piece in enumerate(pieces, start=1)}


def literal(text: str) -> str:
    """For a search, whose language has two kinds of quote and no escape."""
    return f'"{text}"' if "'" in text else f"'{text}'"


def search_runs(client: MlflowClient, experiment_id: str, query: str, view: int = ViewType.ACTIVE_ONLY) -> list[Run]:
    """All pages, with the runs that have ended before those that have not."""
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs([experiment_id], query, view, 1000, ["status ASC"], token)
        runs += page
        if not (token := page.token):
            return runs
