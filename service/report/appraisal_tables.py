"""Calibration, net benefit, the reference model and subgroups, as tables of text."""

from typing import NamedTuple

from swarmsift.report import appraisal_words as words
from swarmsift.report.appraisal_words import Format
from swarmsift.report.names import labels
from swarmsift.report.words import Scale, capital
from swarmsift.study.result import Breakdown, CalibrationCheck, DecisionCurve, Interval, ReferenceModel, Subgroup
from swarmsift.trainables.metrics import METRICS, describe

UNDEFINED = "\N{EN DASH}"
HOLDS_OTHERS = "\N{DAGGER}"
MOST_CLASSES = 12


class Cell(NamedTuple):
    value: str
    span: str = ""


class Row(NamedTuple):
    name: str
    cells: list[Cell]
    remark: str = ""  # In place of the cells.
    is_total: bool = False


class Table(NamedTuple):
    headings: list[str]  # The first is that of the names.
    rows: list[Row]


def cell(interval: Interval | None, form: Format) -> Cell:
    return Cell(form.number(interval.mean), form.span(interval)) if interval else Cell(UNDEFINED)


def group_names(breakdown: Breakdown, width: int = 60) -> list[str]:
    label = labels((group.name for group in breakdown.groups), width)
    return [label[group.name] + (HOLDS_OTHERS if group.holds_others else "") for group in breakdown.groups]


def breakdown_tables(breakdown: Breakdown) -> list[Table]:
    """Discrimination and the rates; then calibration, for the groups that have figures."""
    overall, formats = breakdown.overall, words.formats_of(breakdown)
    named = [*zip(group_names(breakdown), breakdown.groups, strict=True), (overall.name, overall)]
    metrics = [name for name in METRICS if name != "brier" and any(name in group.metrics for _, group in named)]

    def scores(name: str, group: Subgroup) -> Row:
        if group.withheld:
            return Row(name, [], group.withheld)
        size = Cell(f"{group.rows:,}", "" if group.positives is None else f"{group.positives:,} positive")
        cells = [cell(group.metrics.get(metric), formats[metric]) for metric in metrics]
        return Row(name, [size, *cells], is_total=group is overall)

    headings = ["", "Rows", *(capital(formats[name].title) for name in metrics)]
    tables = [Table(headings, [scores(name, group) for name, group in named])]
    if overall.calibration:
        rows = [
            Row(name, _calibration_cells(group.calibration, formats), is_total=group is overall)
            for name, group in named
            if group.calibration
        ]
        tables.append(Table(["", *_calibration_headings(overall.calibration)], rows))
    return tables


def class_table(check: CalibrationCheck) -> Table | None:
    """The commonest of many classes, each against the rest."""
    if not check.by_class:
        return None
    by_class, formats = check.by_class, words.calibration_formats(check)
    commonest = sorted(by_class, key=lambda name: -by_class[name].observed.mean)[:MOST_CLASSES]
    label = labels(commonest, 60)
    rows = [Row(label[name], _calibration_cells(one, formats)) for name, one in by_class.items() if name in label]
    return Table(["Each class against the rest", *_calibration_headings(check)], rows)


def _calibration_headings(check: CalibrationCheck) -> list[str]:
    if check.ratio:
        return ["Observed", "Expected", "Observed / expected", "Intercept", "Slope"]
    return ["Actual mean", "Mean prediction", "Mean error", "Slope"]


def _calibration_cells(check: CalibrationCheck, formats: dict[str, Format]) -> list[Cell]:
    means = [cell(check.observed, formats["observed"]), Cell(formats["observed"].number(check.expected))]
    ratio = [cell(check.ratio, formats["ratio"])] if check.ratio else []
    return [*means, *ratio, cell(check.intercept, formats["intercept"]), cell(check.slope, formats["slope"])]


def net_benefit_table(curve: DecisionCurve) -> Table:
    """In true positives for each 100 rows or, for a rare outcome, for each 10,000."""
    rows_counted = 100 if curve.treat_all[0] >= 0.01 else 10_000
    plain = Format("", lambda value: f"{value * rows_counted:z,.1f}")
    signed = Format("", lambda value: f"{value * rows_counted:+z,.1f}")
    rows = []
    for mark in curve.marks:
        cells = [cell(mark.model, plain), Cell(plain.number(mark.treat_all)), cell(mark.lead, signed)]
        if curve.reference:
            cells.append(cell(mark.lead_over_reference, signed))
        rows.append(Row(f"Threshold {words.threshold(mark.threshold)}", cells))
    headings = [f"Net true positives in {rows_counted:,} rows", "This model", "Treat all", "Lead over all or none"]
    if curve.reference:
        headings.append("Lead over the reference")
    return Table(headings, rows)


def reference_table(reference: ReferenceModel, ours: dict[str, Interval]) -> Table:
    rows: list[Row] = []
    for name, theirs in reference.metrics.items():
        plain, signed = words.format_of(name, theirs.mean), words.format_of(name, theirs.mean, "+")
        is_loss = describe(name).is_loss or Scale.of(name, 1).is_negated
        title = capital(plain.title) + (" (lower is better)" if is_loss else "")
        if title not in (row.name for row in rows):  # A loss is there already if the search minimised it.
            rows.append(Row(title, [cell(ours[name], plain), cell(theirs, plain), cell(reference.added[name], signed)]))
    return Table(["", "This model", "Reference", "Difference, paired"], rows)
