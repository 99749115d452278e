"""Results and progress in words. A study's result fits on one screen."""

import math
from functools import singledispatch
from pathlib import Path

from pydantic import BaseModel

from swarmsift.cli.advice import baseline_command
from swarmsift.errors import listing
from swarmsift.paths import shell_path
from swarmsift.report import families, panels, standings, words
from swarmsift.report.contents import topics_of
from swarmsift.report.evaluation_summary import describe_evaluation
from swarmsift.report.layout import fitted, left_out, row, row_of_figures, with_interval, wrap
from swarmsift.report.topic import FinishedStudy
from swarmsift.settings.tracking_uri import NO_TRACKING
from swarmsift.spaces import model_of
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import studies_in
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Interval, Point, Result
from swarmsift.trainables.families import AVERAGE
from swarmsift.trainables.metrics import headline_metrics
from swarmsift.workflow.saved import SavedResult
from swarmsift.workflow.status import Status

NAMES_LETTERS = 200
SHOWN_POINTS = 5
ROUND_SIZES = (1, 3, 5, 10, 20)


@singledispatch
def describe(record: BaseModel) -> list[str]:
    """The lines that a command prints for its answer."""
    raise TypeError(f"There is no description of a {type(record).__name__}.")


@describe.register
def describe_result(result: SavedResult) -> list[str]:
    lines = [*_leaks(result), *_choice(result), "", *_estimate(result), *_topics(result)]
    if result.estimate:
        lines += ["", wrap(f"{words.verdict(result)} {words.lost_to_linear(result)}")]
    return [*lines, *_cautions(result), "", *_next_commands(result)]


def _leaks(result: Result) -> list[str]:
    """First of all, since a leak makes every figure below it too good."""
    lines = []
    for reason in sorted(set(result.leaks.values())):
        names = listing([name for name, why in result.leaks.items() if why == reason])
        lines += [wrap(f"Possible leak in {names}: {reason}. If so, run the study again with --drop."), ""]
    return lines


def _choice(result: Result) -> list[str]:
    count = f"{len(result.features):,} of {result.available_features:,}"
    if result.cost is not None:
        count += f", costing {result.cost:,g}"
    lines = [row("Chosen columns", f"{count}: {fitted(result.features, NAMES_LETTERS)}")]
    if helpers := result.inputs[len(result.features) :]:
        lines.append(row("Also needed", f"{listing(helpers)}, to fill gaps"))
    if result.left_out:
        lines.append(row("Left out", left_out(result.left_out)))
    if result.informative_gaps:
        lines.append(
            row(
                "Informative gaps",
                f"{listing(result.informative_gaps)}: the model also uses whether a value is missing",
            )
        )
    lines.append(row("Model", _model(result)))
    if families.was_chosen(result) and not result.estimate:
        lines.append(row("Search's scores", families.scores(result)))
    if result.positive is not None:
        aim = f", to find {result.min_sensitivity:.0%} of them" if result.min_sensitivity else ""
        lines.append(
            row("Positive class", f"{result.positive}, predicted from a probability of {result.threshold:.3g}{aim}")
        )
    return lines


def _model(result: Result) -> str:
    """An average's dozen settings would push the answer off the screen."""
    if result.model != AVERAGE:
        return families.with_settings(result.model, result.params)
    members = list(dict.fromkeys(model_of(name) for name in result.params))
    return f"average of {words.joined(members)}, with the settings in the report"


def _estimate(result: Result) -> list[str]:
    if not (result.estimate and result.baseline and result.difference and result.metrics and result.linear):
        return [words.no_estimate(result)]
    scale = words.scale_of(result)
    others = [metric for metric in headline_metrics(list(result.classes.values())) if metric.title != scale.title]
    figures = [f"{metric.title} {_figure(metric.name, result.metrics.get(metric.name))}" for metric in others]
    difference = with_interval(result.difference, scale, "+")
    lines = [
        f"Estimated {scale.title} on unseen rows ({words.tested_on(result)}, approximate 95% intervals)",
        row("  with selection", with_interval(result.estimate, scale)),
        *row_of_figures("  all columns", [with_interval(result.baseline, scale), f"difference {difference}"]),
        row("  linear model", with_interval(result.linear, scale)),
        *row_of_figures("  also", [f" {figures[0]}", *figures[1:]]),
    ]
    if families.was_chosen(result):
        lines.append(row("  one family alone", " " + families.scores(result)))
    points = _shown_points(result)
    if len(points) > 1:
        means = families.along_front(result, points)
        lines.append(row("  by size" if result.cost is None else "  by cost", f" {means}"))
    if result.stability and result.stability.index is not None:
        lines.append(row("  stability", f" index {words.stability_index(result.stability.index)}"))
    return lines


def _topics(result: SavedResult) -> list[str]:
    study = FinishedStudy(StudyFolder(result.folder), result)
    return [row(label, text) for topic in topics_of(study) for label, text in topic.summary(study).items()]


def _figure(metric: str, interval: Interval | None) -> str:
    if interval is None:
        return "undefined"
    return with_interval(interval, words.Scale.of(metric, interval.mean), "")


def _shown_points(result: Result) -> list[Point]:
    at_round_sizes = [point for point in result.front if point.limit in ROUND_SIZES]
    if result.cost is None and len(at_round_sizes) > 2:
        return at_round_sizes
    points = panels.points(result)
    return points[:: max(math.ceil(len(points) / SHOWN_POINTS), 1)]


def _cautions(result: Result) -> list[str]:
    return [wrap(line) for line in [words.own_score(result), *words.remarks(result)]]


def _next_commands(result: SavedResult) -> list[str]:
    folder = shell_path(result.folder)
    commands = {
        "Report": shell_path(result.folder / "report.html"),
        "Predict": f"swarmsift predict {folder} NEW_ROWS.csv",
        **baseline_command(result),
    }
    if smaller := [place for place in map(panels.place, _shown_points(result)) if place < result.price]:
        label, option = ("Fewer columns", "--max-features") if result.cost is None else ("Lower cost", "--max-cost")
        commands[label] = f"swarmsift pick {folder} {option} {smaller[-1]:.15g}"
    longer = "--time-limit 0" if result.stopped_by == "time limit" else f"--budget {2 * result.budget}"
    commands["Search longer"] = f"swarmsift resume {folder} {longer}"
    return [row(label, "") + command for label, command in commands.items()] + _browse(result.folder)


def _browse(folder: Path) -> list[str]:
    if studies_in(folder)[0].read_settings().tracking_uri == NO_TRACKING:
        return []
    return [row("Browse in MLflow", "") + f"swarmsift ui {shell_path(folder)}"]


describe.register(describe_evaluation)


@describe.register
def describe_status(status: Status) -> list[str]:
    lines = [
        f"The study is {status.state}.",
        row("Main search", f"{status.scored:,} of {status.budget:,} candidates"),
    ]
    if outer := status.outer_scored:
        lines.append(row("For the estimate", f"{sum(outer):,} of {len(outer) * status.budget:,} candidates"))
    if status.search_score is not None and status.model:
        lines += [
            row("Best so far", f"{_search_score(status, status.search_score)} (optimistic)"),
            row("Its model", families.with_settings(status.model, status.params)),
            row("Its columns", fitted(status.features, NAMES_LETTERS)),
        ]
    if len(status.family_scores) > 1:
        scores = [f"{model} {_search_score(status, score)}" for model, score in status.family_scores.items()]
        lines.append(row("Best by family", ", ".join(scores)))
    if status.state == "stopped":
        lines.append(f"Carry on with: swarmsift resume {shell_path(status.folder)}")
    return lines


def _search_score(status: Status, score: float) -> str:
    return words.Scale.of(status.metric, score).number(score)


@describe.register
def describe_comparison(comparison: Comparison) -> list[str]:
    lines = standings.describe_standings(comparison)
    if comparison.finished_studies == comparison.studies:
        report = row("Report", "") + shell_path(comparison.folder / "report.html")
        return [*lines, report, *_browse(comparison.folder)]
    lines.append(f"{comparison.finished_studies} of {comparison.studies} studies are finished.")
    if comparison.running:
        return [*lines, "It is running."]
    return [*lines, f"Carry on with: swarmsift resume {shell_path(comparison.folder)}"]
