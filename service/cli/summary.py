"""Results and progress in words. A study's result fits on one screen."""

from functools import singledispatch
from pathlib import Path

from pydantic import BaseModel

from swarmsift.cli.layout import fitted, left_out, row, with_interval, wrap
from swarmsift.errors import listing
from swarmsift.paths import shell_path
from swarmsift.report import words
from swarmsift.settings.tracking_uri import NO_TRACKING
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import studies_in
from swarmsift.study.result import Evaluation, Interval, Point, Result
from swarmsift.trainables.metrics import ALIASES
from swarmsift.trainables.metrics import describe as describe_metric
from swarmsift.workflow.saved import SavedResult
from swarmsift.workflow.status import Status

NAMES_LETTERS = 200
SHOWN_POINTS = 5
# By the number of classes: none, two, or more.
OTHER_METRICS = {0: ["r2", "rmse", "mae"], 2: ["sensitivity", "specificity", "precision", "npv"]}
MANY_CLASS_METRICS = ["accuracy", "balanced_accuracy"]


@singledispatch
def describe(record: BaseModel) -> list[str]:
    """The lines that a command prints for its answer."""
    raise TypeError(f"There is no description of a {type(record).__name__}.")


@describe.register
def describe_result(result: SavedResult) -> list[str]:
    return [*_choice(result), "", *_estimate(result), *_cautions(result), "", *_next_commands(result)]


def _choice(result: Result) -> list[str]:
    count = f"{len(result.features):,} of {result.available_features:,}"
    count += "" if result.cost is None else f", costing {result.cost:,g}"
    lines = [row("Chosen columns", f"{count}: {fitted(result.features, NAMES_LETTERS)}")]
    if helpers := result.inputs[len(result.features) :]:
        lines.append(row("Also needed", f"{listing(helpers)}, to fill gaps"))
    if result.left_out:
        lines.append(row("Left out", left_out(result.left_out)))
    lines.append(
        row("Settings", ", ".join(filter(None, [words.plain(result.model), words.assignments(result.params)])))
    )
    if result.positive is not None:
        aim = f", to find {result.min_sensitivity:.0%} of them" if result.min_sensitivity else ""
        lines.append(
            row("Positive class", f"{result.positive}, predicted from a probability of {result.threshold:.3g}{aim}")
        )
    return lines


def _estimate(result: Result) -> list[str]:
    if not (result.estimate and result.baseline and result.difference and result.metrics and result.linear):
        return ["There is no estimate for unseen rows, since --outer was 0."]
    scale, folds = words.scale_of(result), len(result.estimate.folds)
    others = [name for name in OTHER_METRICS.get(len(result.classes), MANY_CLASS_METRICS) if name != result.metric]
    figures = [f"{describe_metric(name).title} {_figure(name, result.metrics[name])}" for name in others]
    difference = with_interval(result.difference, scale, "+")
    lines = [
        f"Estimated {scale.title} on unseen rows ({folds} outer folds, approximate 95% intervals)",
        row("  with selection", with_interval(result.estimate, scale)),
        row("  all columns", f"{with_interval(result.baseline, scale)}, difference {difference}"),
        row("  linear model", with_interval(result.linear, scale)),
        *(row("" if at else "  also", " " + ", ".join(figures[at : at + 2])) for at in range(0, len(figures), 2)),
    ]
    if len(points := _shown_points(result)) > 1:
        means = ", ".join(f"{one.limit:,g}: {scale.number(one.estimate.mean)}" for one in points if one.estimate)
        lines.append(row("  by size" if result.cost is None else "  by cost", f" {means}"))
    if result.stability and result.stability.index is not None:
        always = sum(result.stability.frequency[name] == 1 for name in result.features)
        agreement = f"{always} of the {len(result.features)} columns chosen in every fold"
        lines.append(row("  stability", f"{result.stability.index: .2f}, with {agreement}"))
    return [*lines, "", wrap(words.verdict(result))]


def _figure(metric: str, interval: Interval) -> str:
    return with_interval(interval, words.Scale.of(metric, interval.mean), "")


def _shown_points(result: Result) -> list[Point]:
    if result.cost is None and len(front := [p for p in result.front if p.limit in (1, 3, 5, 10, 20)]) > 2:
        return front
    return result.front[:: max(-(-len(result.front) // SHOWN_POINTS), 1)]


def _cautions(result: Result) -> list[str]:
    score = words.scale_of(result).number(result.search_score)
    lines = [f"The search's own score, {score}, is optimistic: do not report it."]
    if leaks := [name for name in result.features if name in result.leaks]:
        lines.append(f"Check {listing(leaks)}: a column that alone predicts the target so well may be a leak.")
    return [wrap(line) for line in lines + words.remarks(result)]


def _next_commands(result: SavedResult) -> list[str]:
    folder = shell_path(result.folder)
    commands = {
        "Report": shell_path(result.folder / "report.html"),
        "Predict": f"swarmsift predict {folder} NEW_ROWS.csv",
    }
    price = len(result.features) if result.cost is None else result.cost
    if smaller := [point for point in _shown_points(result) if point.limit < price]:
        label, option = ("Fewer columns", "--max-features") if result.cost is None else ("Lower cost", "--max-cost")
        commands[label] = f"swarmsift pick {folder} {option} {smaller[-1].limit:.15g}"
    longer = "--time-limit 0" if result.stopped_by == "time limit" else f"--budget {2 * result.budget}"
    commands["Search longer"] = f"swarmsift resume {folder} {longer}"
    return [row(label, "") + command for label, command in commands.items()] + _browse(result.folder)


def _browse(folder: Path) -> list[str]:
    tracked = studies_in(folder)[0].read_settings().tracking_uri != NO_TRACKING
    return [row("Browse in MLflow", "") + f"swarmsift ui {shell_path(folder)}"] * tracked


@describe.register
def describe_evaluation(evaluation: Evaluation) -> list[str]:
    counts = listing([f"{count:,} {name}" for name, count in evaluation.classes.items()])
    lines = [f"{evaluation.rows:,} rows" + (f": {counts}." if counts else ".")]
    if evaluation.positive is not None:
        lines.append(f"The positive class is {evaluation.positive}, from a probability of {evaluation.threshold:.3g}.")
    estimates: dict[str, Interval] = evaluation.estimates or {}
    lines += ["", row("", "") + f"{'these rows (95% interval)':32}" + "the study's estimate" * bool(estimates)]
    for name, interval in evaluation.metrics.items():
        if name not in ALIASES.values() or not name.startswith("neg_"):
            expected = _figure(name, estimates[name]) if name in estimates else ""
            lines.append((row(describe_metric(name).title, "") + f"{_figure(name, interval):32}{expected}").rstrip())
    cautions = [f"Column {name!r} has shifted: {change}." for name, change in evaluation.shifts.items()]
    if copies := evaluation.rows_in_training:
        cautions.insert(0, f"{copies:,} of these rows were in the training table, so the figures are too good.")
    cautions += [
        f"{count:,} rows have a value of {name!r} that the training table has. If they are the same cases, "
        "this is no independent test."
        for name, count in evaluation.identifiers_in_training.items()
        if count > copies
    ]
    return [*lines, "", *map(wrap, cautions or ["No row was in the training table, and no column has shifted."])]


@describe.register
def describe_status(status: Status) -> list[str]:
    lines = [
        f"The study is {status.state}.",
        row("Main search", f"{status.scored:,} of {status.budget:,} candidates"),
    ]
    if outer := status.outer_scored:
        lines.append(row("For the estimate", f"{sum(outer):,} of {len(outer) * status.budget:,} candidates"))
    if status.search_score is not None:
        lines += [
            row(
                "Best so far",
                f"{status.search_score:#.3g} (optimistic), {words.assignments(status.params)}",
            ),
            row("Its columns", fitted(status.features, NAMES_LETTERS)),
        ]
    if status.state == "stopped":
        lines.append(f"Carry on with: swarmsift resume {shell_path(status.folder)}")
    return lines


@describe.register
def describe_comparison(comparison: Comparison) -> list[str]:
    folder, lines = shell_path(comparison.folder), []
    if comparison.baseline:
        scale = words.Scale.of(comparison.metric, comparison.baseline.mean)
        title, first, seeds = scale.title, comparison.searchers[0].searcher, len(comparison.seeds)
        rows = [["", title, "minus all columns", f"minus {first}", "columns"]]
        for standing in comparison.searchers:
            leads = standing.against_baseline, standing.against_first
            gaps = [with_interval(lead, scale, "+") if lead else "" for lead in leads]
            rows.append([standing.searcher, scale.number(standing.estimate.mean), *gaps, f"{standing.n_features:.1f}"])
        rows.append(["all columns", scale.number(comparison.baseline.mean), "", "", ""])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        clear = [
            s.searcher
            for s in comparison.searchers
            if s.against_first and s.against_first.low * s.against_first.high > 0
        ]
        method = f"{seeds} seed{'s' * (seeds > 1)} on shared folds, approximate 95% intervals"
        lines += [
            f"Estimated {title} on unseen rows ({method})",
            *("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            "",
            f"Clearly different from {first}: {listing(clear) or 'none'}.",
        ]
    if comparison.finished_studies < comparison.studies:
        lines.append(f"{comparison.finished_studies} of {comparison.studies} studies are finished.")
        return [*lines, "It is running." if comparison.running else f"Carry on with: swarmsift resume {folder}"]
    report = row("Report", "") + shell_path(comparison.folder / "report.html")
    return [*lines, report, *_browse(comparison.folder)]
