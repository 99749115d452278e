"""A result as a run's metrics, tags and description. Each new result of a study is its next edition."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from swarmsift.study.result import Result
from swarmsift.tracking.entities import TEXT_LENGTH, as_metrics, as_tags, in_pieces
from swarmsift.tracking.links import candidates_page

if TYPE_CHECKING:
    from swarmsift.tracking.study_run import StudyRun

EDITION, DESCRIPTION = "edition", "mlflow.note.content"
RESULT = "swarmsift.result"  # The edition's digest.
FIRST_RELEASE = "swarmsift.published"  # On a run to which the first release gave a result, which is edition 1.
_ANSWER_TAG = re.compile(r"best\..*|stopped_by|pick")
_FIGURE = re.compile(r"cost|(estimate|baseline|difference|linear)(_low|_high)?|(unseen|family)/.*")
# What could begin Markdown, HTML, an emoji or an automatic link.
_MARKUP = re.compile(r"[\\`*\[\]<>&#|~$@\n\r]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def publish(run: StudyRun, result: Result, digest: str, finished_at: float, sentences: list[str]) -> None:
    if run.tags.get(RESULT) != digest:
        tags = _tags(result) | {EDITION: str(_next_edition(run, result)), RESULT: digest}
        # An earlier edition may have been of another family, with other parameters and figures.
        for key in [key for key in run.tags if _ANSWER_TAG.fullmatch(key) and key not in tags]:
            run.delete_tag(key)
        if DESCRIPTION in run.tags and RESULT in run.tags:
            run.delete_tag(DESCRIPTION)
        outdated = {key: math.nan for key in run.metrics if _FIGURE.fullmatch(key)}
        # Of several values at one step, MLflow shows the latest.
        metrics = as_metrics(outdated | figures(result), finished_at, result.budget)
        run.client.log_batch(run.id, metrics, tags=as_tags(tags))
        run.tags |= tags
    if sentences and DESCRIPTION not in run.tags:
        run.set_tags({DESCRIPTION: _description(run, sentences)})


def shows(tags: dict[str, str], metrics: dict[str, float], result: Result) -> bool:
    """For a run of the first release, which has no digest that outlasts an upgrade."""
    stated = in_pieces("best.features", result.features) | {"budget": str(result.budget)}
    return stated.items() <= tags.items() and metrics.get("search_score") == result.search_score


def figures(result: Result) -> dict[str, float]:
    values: dict[str, float] = {}
    for name in ("estimate", "baseline", "difference", "linear"):
        if interval := getattr(result, name):
            values |= {name: interval.mean, f"{name}_low": interval.low, f"{name}_high": interval.high}
    values |= {"n_features": len(result.features), "search_score": result.search_score}
    if result.cost is not None:
        values["cost"] = result.cost
    for name, interval in (result.metrics or {}).items():
        if name.isidentifier():
            values[f"unseen/{name}"] = interval.mean
    for family in result.families:
        own = {"search_score": family.search_score, "n_features": len(family.features)}
        if family.estimate:
            own["estimate"] = family.estimate.mean
        if family.outer_wins is not None:
            own["outer_wins"] = family.outer_wins
        values |= {f"family/{family.model}/{name}": value for name, value in own.items()}
    return values


def choice(result: Result) -> dict[str, str]:
    values = {name: str(value) for name, value in result.params.items()}
    values |= {"model": result.model} | in_pieces("features", result.features)
    if result.informative_gaps:
        values |= in_pieces("informative_gaps", result.informative_gaps)
    return values


def _tags(result: Result) -> dict[str, str]:
    """Not parameters, which no later edition could change."""
    tags = {f"best.{name}": value for name, value in choice(result).items()}
    tags |= {"budget": str(result.budget), "stopped_by": result.stopped_by or "budget"}
    if result.pick is not None:
        tags["pick"] = f"{result.pick:g}"
    return tags


def _next_edition(run: StudyRun, result: Result) -> int:
    if EDITION in run.tags:
        return int(run.tags[EDITION]) + 1
    has_earlier_result = FIRST_RELEASE in run.tags and not shows(run.tags, run.metrics, result)
    return 2 if has_earlier_result else 1


def _description(run: StudyRun, sentences: list[str]) -> str:
    """Markdown, in which the user's names stay text. The UI shows only four lines at first, so none is left empty."""
    text = "  \n".join(_MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", sentence) for sentence in sentences)
    return f"{text[:TEXT_LENGTH]}  \n[The search's candidates]({candidates_page(run.experiment_id, run.id)})"
