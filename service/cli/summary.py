"""Tables, results and progress in words."""

import shutil
import textwrap
from collections import defaultdict
from typing import Any

from swarmsift.comparison.result import Comparison
from swarmsift.errors import listing
from swarmsift.paths import shell_path
from swarmsift.study.result import Interval, Result, Status
from swarmsift.tables.schema import WHY_LEFT_OUT, Schema
from swarmsift.trainables.metrics import describe as describe_metric

MOST_NAMES = 40
LABEL_WIDTH = 20


def describe(record: Result | Status | Comparison) -> list[str]:
    if isinstance(record, Comparison):
        return describe_comparison(record)
    return describe_result(record) if isinstance(record, Result) else describe_status(record)


def describe_table(schema: Schema) -> list[str]:
    numbers, categories = len(schema.named("number")), len(schema.named("category"))
    lines = [
        f"{schema.rows:,} rows, {numbers + categories:,} features ({numbers:,} numeric, {categories:,} categorical)."
    ]
    if schema.classes:
        counts = listing([f"{name} ({count:,})" for name, count in schema.classes.items()], 15)
        positive = f" The positive class is {schema.positive}." if schema.positive else ""
        lines.append(f"Target {schema.named('target')[0]}: {counts}.{positive}")
    if schema.left_out:
        hint = " To use one, see --numeric and --categorical." if schema.named("identifier", "text") else ""
        lines.append(f"Left out: {_left_out(schema.left_out)}.{hint}")
    return lines + schema.notes


def describe_columns(schema: Schema) -> list[str]:
    width = min(max(len("column"), *(len(column.name) for column in schema.columns)), 40)
    lines = [f"{'column':{width}}  {'kind':10}  {'gaps':>7}  {'values':>7}"]
    for column in schema.columns:
        remark = "left out" if column.kind in WHY_LEFT_OUT else listing(column.categories, 5)
        lines.append(
            f"{column.name:{width}}  {column.kind:10}  {column.gaps:7,}  {column.distinct:7,}  {remark}".rstrip()
        )
    return lines


def describe_result(result: Result) -> list[str]:
    title, folder = describe_metric(result.metric).title, shell_path(result.folder)
    lines = [
        _row(
            "Chosen columns",
            f"{len(result.features):,} of {result.available_features:,}: {listing(result.features, MOST_NAMES)}",
        )
    ]
    if result.left_out:
        lines.append(_row("Left out", _left_out(result.left_out)))
    lines.append(_row("Settings", f"{result.model}, {_settings(result.params)}"))
    if result.positive is not None:
        lines.append(
            _row("Positive class", f"{result.positive}, predicted from a probability of {result.threshold:.3g}")
        )
    lines.append("")
    if result.estimate and result.baseline and result.difference and result.metrics:
        others = [name for name in ("accuracy", "sensitivity", "specificity", "rmse") if name in result.metrics]
        also = ", ".join(f"{name} {result.metrics[name].mean:.3f}" for name in others)
        lines += [
            f"Estimated {title} on unseen rows ({len(result.estimate.folds)} outer folds, approximate 95% intervals)",
            _row("  with selection", _interval(result.estimate)),
            _row("  all columns", f"{_interval(result.baseline)}  the tuned baseline"),
            _row("  difference", _interval(result.difference, "+")),
            _row("  also", also if result.positive else f"{also} (rates are means over the classes)"),
            "",
            _wrap(_verdict(result, result.estimate, result.difference, title)),
        ]
    else:
        lines.append("There is no estimate for unseen rows, since --outer was 0.")
    lines.append(_wrap(f"The search's own {title}, {result.search_score:.3f}, is optimistic: do not report it."))
    if result.failed_candidates:
        lines.append(f"Failed candidates: {result.failed_candidates:,}. The causes are in candidates.csv.")
    return [
        *lines,
        "",
        _row("Predict", "") + f"swarmsift predict {folder} NEW_ROWS.csv",
        _row("Browse in MLflow", "") + f"swarmsift ui {folder}",
        _row("Search longer", "") + f"swarmsift resume {folder} --budget {2 * result.budget}",
    ]


def describe_status(status: Status) -> list[str]:
    lines = [
        f"The study is {status.state}.",
        _row("Main search", f"{status.scored:,} of {status.budget:,} candidates"),
    ]
    if outer := status.outer_scored:
        lines.append(_row("For the estimate", f"{sum(outer):,} of {len(outer) * status.budget:,} candidates"))
    if status.search_score is not None:
        lines += [
            _row(
                "Best so far",
                f"{status.search_score:.3f} (optimistic), {_settings(status.params)}",
            ),
            _row("Its columns", listing(status.features, MOST_NAMES)),
        ]
    if status.state == "stopped":
        lines.append(f"Carry on with: swarmsift resume {shell_path(status.folder)}")
    return lines


def describe_comparison(comparison: Comparison) -> list[str]:
    folder, lines = shell_path(comparison.folder), []
    if comparison.baseline:
        title, first, seeds = (
            describe_metric(comparison.metric).title,
            comparison.searchers[0].searcher,
            len(comparison.seeds),
        )
        rows = [["", title, "minus all columns", f"minus {first}", "columns"]]
        for standing in comparison.searchers:
            gaps = [_interval(gap, "+") if gap else "" for gap in (standing.against_baseline, standing.against_first)]
            rows.append([standing.searcher, f"{standing.estimate.mean:.3f}", *gaps, f"{standing.n_features:.1f}"])
        rows.append(["all columns", f"{comparison.baseline.mean:.3f}", "", "", ""])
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
    return [*lines, _row("Browse in MLflow", "") + f"swarmsift ui {folder}"]


def _verdict(result: Result, estimate: Interval, difference: Interval, title: str) -> str:
    if result.verdict == "better":
        verdict = "Selection helped: it beat using all columns."
    elif result.verdict == "worse":
        verdict = "Selection did not help: it did worse than using all columns. Keep them all if you can."
    else:
        verdict = "Selection did not help the score: there is no clear difference from using all columns."
        if difference.low <= -0.0005 and len(result.features) < result.available_features:
            verdict += f" Doing without the others may cost up to {-difference.low:.3f} of {title}."
    if result.metric == "roc_auc" and estimate.low <= 0.5:
        verdict += " The model is not clearly better than chance (0.5)."
    if estimate.low == estimate.high:
        verdict += " Every fold gave the same score, so the interval is narrower than the real uncertainty."
    return verdict


def _left_out(reasons: dict[str, str]) -> str:
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    return "; ".join(f"{listing(names)} ({reason})" for reason, names in by_reason.items())


def _settings(params: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in params.items())


def _interval(interval: Interval, sign: str = " ") -> str:
    ends = sign.strip()
    return f"{interval.mean:{sign}.3f}  ({interval.low:{ends}.3f} to {interval.high:{ends}.3f})"


def _row(label: str, text: str) -> str:
    return _wrap(text, f"{label:{LABEL_WIDTH}}") or f"{label:{LABEL_WIDTH}}"


def _wrap(text: str, lead: str = "") -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 120), 60)
    return textwrap.fill(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
