"""The decision curve, and forest plots of subgroups."""

from typing import Any

from rich.cells import cell_len

from swarmsift.report import appraisal_words as words
from swarmsift.report.appraisal_tables import group_names
from swarmsift.report.drawing import BLUE, GREY, HALF, INK, LETTER, SERIES, Drawing, Sheet
from swarmsift.report.names import short
from swarmsift.report.words import capital
from swarmsift.study.result import Breakdown, DecisionCurve, Interval

MOST_LINES, LINE_HEIGHT, NAME_LETTERS = 40, 0.19, 20


def decision_curve(curve: DecisionCurve) -> Drawing:
    sheet, thresholds = Sheet(), curve.thresholds
    axes = sheet.axes("Threshold on the probability", "Net benefit")
    entries: list[tuple[Any, ...]] = [(*axes.plot(thresholds, curve.model, zorder=3, **SERIES[0]), "This model")]
    if curve.reference:
        entries.append((*axes.plot(thresholds, curve.reference, **SERIES[1]), "Reference"))
    entries += [
        (*axes.plot(thresholds, curve.treat_all, color=GREY, linestyle="-.", linewidth=1), "Treat all"),
        (axes.axhline(0, color=INK, linewidth=0.8), "Treat none"),
    ]
    highest = max(*curve.model, *curve.treat_all, *(curve.reference or []))
    lowest = min(max(1.1 * min(curve.model), -highest), -0.15 * highest)  # A model that does harm is seen to.
    axes.set(xlim=(0, thresholds[-1]), ylim=(lowest, 1.05 * highest))
    sheet.legend(entries, columns=2 if curve.reference else 3)
    caption = "At each threshold, the highest line is the best policy. The curves end where few rows would be treated."
    return sheet.finish("decision-curve", "Decision curve", caption)


def forests(breakdowns: list[Breakdown], name: str) -> list[Drawing]:
    """One of discrimination and one of calibration. `name` begins those of their files."""
    first = breakdowns[0]
    metric, calibration = words.leading_metric(first), words.leading_calibration(first)
    drawings = [
        _forest(breakdowns, metric, None, f"{name}-discrimination"),
        _forest(breakdowns, calibration, 1 if calibration == "ratio" else 0, f"{name}-calibration"),
    ]
    return [drawing for drawing in drawings if drawing]


def _lines(breakdowns: list[Breakdown], figure: str) -> list[tuple[str, Interval | None, bool]]:
    """Each line's label and figure, and whether it is a heading."""
    lines: list[tuple[str, Interval | None, bool]] = []
    for breakdown in breakdowns:
        named = zip(group_names(breakdown, NAME_LETTERS), breakdown.groups, strict=True)
        own = [(label, group.figures.get(figure), False) for label, group in named if not group.withheld]
        if own and len(breakdowns) > 1:
            lines.append((short(breakdown.column, NAME_LETTERS - 2), None, True))
        lines += own
    return lines


def _forest(breakdowns: list[Breakdown], figure: str, ideal: float | None, name: str) -> Drawing | None:
    every_line = _lines(breakdowns, figure)
    lines, overall = every_line[:MOST_LINES], breakdowns[0].overall.figures.get(figure)
    drawn = [(place, interval) for place, (_, interval, _) in enumerate(lines) if interval]
    if len(drawn) < 2 or not overall:
        return None
    title = capital(words.formats_of(breakdowns[0])[figure].title)
    sheet = Sheet(HALF, 0.55 + LINE_HEIGHT * (len(lines) + 1))
    axes = sheet.axes(title, left=0.25 + LETTER * max(cell_len(label) for label, _, _ in lines), top=0.1)
    places, intervals = zip(*drawn, strict=True)
    axes.hlines(places, [one.low for one in intervals], [one.high for one in intervals], color=BLUE, linewidth=1.2)
    axes.plot([one.mean for one in intervals], places, "o", color=BLUE)
    axes.axvline(overall.mean if ideal is None else ideal, color=INK, linewidth=0.8)
    axes.set(ylim=(len(lines), -1), yticks=[])
    for place, (label, _, is_heading) in enumerate(lines):
        weight = "bold" if is_heading else "normal"
        axes.text(-0.03, place, label, ha="right", va="center", weight=weight, transform=axes.get_yaxis_transform())
    caption = "With 95% intervals. The upright line is that of all the rows."
    if ideal is not None:
        caption = "With 95% intervals. To the right of the upright line, the predictions were too low."
    if len(lines) < len(every_line):
        caption += " The tables have the other groups."
    return sheet.finish(name, title, caption)
