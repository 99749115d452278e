"""What `evaluate` prints."""

from swarmsift.errors import listing
from swarmsift.paths import shell_path
from swarmsift.report import appraisal_words, evaluation_words
from swarmsift.report.appraisal_tables import UNDEFINED, group_names
from swarmsift.report.appraisal_words import format_of
from swarmsift.report.layout import LABEL_WIDTH, row, table, wrap
from swarmsift.report.words import count
from swarmsift.study.result import Breakdown, Evaluation, Subgroup

NAME_LETTERS = 18


def describe_evaluation(evaluation: Evaluation) -> list[str]:
    counts = listing([f"{name} ({rows:,})" for name, rows in evaluation.classes.items()])
    size = count(evaluation.rows, "row")
    lines = [f"{size}: {counts}." if counts else f"{size}."]
    lines += map(wrap, evaluation_words.weighting(evaluation))
    if evaluation.positive is not None:
        lines.append(f"The positive class is {evaluation.positive}, from a probability of {evaluation.threshold:.3g}.")
    lines += ["", *_metrics(evaluation), *_appraisal(evaluation)]
    if evaluation.sites:
        lines += ["", *_breakdown(evaluation.sites, "site")]
    for breakdown in evaluation.subgroups or []:
        lines += ["", *_breakdown(breakdown, "subgroup")]
    lines += ["", *map(wrap, evaluation_words.cautions(evaluation) or [evaluation_words.ALL_IS_WELL])]
    if evaluation.report:
        lines += ["", row("Report", "") + shell_path(evaluation.report)]
    return lines


def _metrics(evaluation: Evaluation) -> list[str]:
    estimates = evaluation.estimates or {}
    # Wide enough to line up with the rows that follow.
    headings = ["".ljust(LABEL_WIDTH - 2), "these rows (95% interval)".ljust(30)]
    rows = [[*headings, "the study's estimate" if estimates else ""]]
    for name in evaluation_words.shown_metrics(evaluation):
        found, estimate = evaluation.metrics[name], estimates.get(name)
        form = format_of(name, found.mean)
        expected = format_of(name, estimate.mean).with_interval(estimate) if estimate else ""
        rows.append([form.title, form.with_interval(found), expected])
    return table(rows)


def _appraisal(evaluation: Evaluation) -> list[str]:
    lines, sentences = [], []
    if check := evaluation.calibration:
        formats = appraisal_words.calibration_formats(check)
        intercept = "intercept" if check.ratio else "mean error"
        for name, title in {"ratio": "observed/expected", "intercept": intercept, "slope": "calibration slope"}.items():
            if found := getattr(check, name):
                lines.append(row(title, formats[name].with_interval(found)))
        sentences.append(appraisal_words.calibration(check, evaluation.positive))
    if evaluation.decision_curve:
        sentences.append(appraisal_words.net_benefit(evaluation.decision_curve))
    if reference := evaluation.reference:
        name = next(iter(reference.metrics))
        lines.append(row(f"reference {format_of(name, 1).title}", appraisal_words.reference_figures(reference, name)))
        sentences.append(appraisal_words.added_value(reference))
    return [*lines, "", *map(wrap, sentences)] if sentences else lines


def _breakdown(breakdown: Breakdown, noun: str) -> list[str]:
    """The chief figures. The report and --json have all, each with its interval."""
    formats = appraisal_words.formats_of(breakdown)
    metric, calibration = appraisal_words.leading_metric(breakdown), appraisal_words.leading_calibration(breakdown)
    others = {"rmse": "RMSE"} if metric == "r2" else {"accuracy": "accuracy"}
    if breakdown.overall.positives is not None:
        others = {"sensitivity": "sens.", "specificity": "spec."}
    plain = others | {calibration: "O/E" if calibration == "ratio" else "mean error", "slope": "slope"}

    def cells(group: Subgroup) -> list[str]:
        if group.withheld:
            return ["", group.withheld, *[""] * len(plain)]
        figures = group.figures
        leading = formats[metric].with_interval(figures[metric]) if metric in figures else UNDEFINED
        rest = [formats[name].number(figures[name].mean) if name in figures else UNDEFINED for name in plain]
        return [f"{group.rows:,}", leading, *rest]

    rows = [["", "rows", formats[metric].title, *plain.values()]]
    named = zip(group_names(breakdown, NAME_LETTERS), breakdown.groups, strict=True)
    rows += [[f"  {name}", *cells(group)] for name, group in named]
    lines = table(rows) if breakdown.groups else []
    if any(group.holds_others for group in breakdown.groups):
        lines.append("\N{DAGGER} With the few rows of those that are too small.")
    return [f"By {breakdown.column}", *lines, wrap(appraisal_words.spread(breakdown, noun))]
