"""Effect curves. They are drawn at round or common values, and mark no row."""

import math
from typing import Any

import numpy as np

from swarmsift.explanation.record import Curve, Explanation
from swarmsift.report.drawing import GREY, LEGEND_ROW, LETTER, SERIES, Drawing, Sheet
from swarmsift.report.explanation_words import labelled_predictions, with_unit
from swarmsift.report.names import labels, short

MOST_CATEGORIES = 10
HEIGHT, LEGEND_COLUMNS = 2.0, 3
MARKERS = "osD^vP"
GAP_PLACE = 1.09  # In widths of the plot.


def draw(explanation: Explanation, outputs: list[int]) -> list[Drawing]:
    """`outputs` are the places of those to show. All figures share one scale, so that effects can be compared."""
    plots = _Plots(explanation, outputs)
    titles = labels([curve.column for curve in explanation.curves], 50)
    drawings = []
    for number, curve in enumerate(explanation.curves, start=1):
        sheet, caption = plots.of_categories(curve) if curve.kind == "categories" else plots.of_numbers(curve)
        drawings.append(sheet.finish(f"effect-{number}", titles[curve.column], caption))
    return drawings


class _Plots:
    def __init__(self, explanation: Explanation, outputs: list[int]) -> None:
        self._explanation, self._outputs = explanation, outputs
        self._has_legend = len(explanation.outputs) > 1
        self._top = 0.1 + (LEGEND_ROW * math.ceil(len(outputs) / LEGEND_COLUMNS) if self._has_legend else 0)
        self._label = "Probability" if explanation.task == "classification" else short(explanation.target, 24)
        rows = [row for curve in explanation.curves for _, row in _predictions(curve)]
        shown = np.array([explanation.mean_prediction, *rows])[:, outputs]
        low = 0 if explanation.task == "classification" else shown.min()
        high = shown.max()
        margin = 0.06 * ((high - low) or abs(high) or 1)
        self._limits = low - margin, high + margin

    def of_numbers(self, curve: Curve) -> tuple[Sheet, str]:
        sheet = Sheet(height=HEIGHT + self._top)
        name = with_unit(short(curve.column, 32), short(curve.unit, 16))
        axes = sheet.axes(name, self._label, right=0.4 if curve.gap else 0.15, top=self._top)
        axes.set_ylim(self._limits)
        values = [point.value for point in curve.points]
        has_markers = curve.kind == "values" or len(values) == 1
        drawn = []
        for output, style in zip(self._outputs, SERIES, strict=False):
            predictions = [point.predicted[output] for point in curve.points]
            drawn += axes.plot(values, predictions, marker="o" if has_markers else "", **style)
            if curve.gap:
                beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "clip_on": False, "scalex": False}
                axes.plot(GAP_PLACE, curve.gap[output], "D", color=style["color"], **beside)
        if curve.gap:
            axes.text(GAP_PLACE, -0.035, "gap", transform=axes.transAxes, ha="center", va="top")
        if has_markers:
            axes.set_xticks(values)
        self._finish(sheet, drawn, axes.axhline)
        return sheet, ""

    def of_categories(self, curve: Curve) -> tuple[Sheet, str]:
        rows = _predictions(curve)
        names = [name for name, _ in rows]
        sheet = Sheet(height=HEIGHT + self._top)
        axes = sheet.axes(self._label, left=0.25 + LETTER * max(map(len, names), default=0), top=self._top)
        places, drawn = np.arange(len(rows)), []
        for output, style, marker in zip(self._outputs, SERIES, MARKERS, strict=False):
            drawn += axes.plot([row[output] for _, row in rows], places, marker, color=style["color"], markersize=5)
        axes.set(xlim=self._limits, ylim=(len(rows) - 0.5, -0.5))
        axes.set_yticks(places, names)
        self._finish(sheet, drawn, axes.axvline)
        is_cut = len(curve.points) > MOST_CATEGORIES
        return sheet, f"The {MOST_CATEGORIES} commonest categories are shown." if is_cut else ""

    def _finish(self, sheet: Sheet, drawn: list[Any], rule: Any) -> None:
        if not self._has_legend:
            rule(self._explanation.mean_prediction[0], color=GREY, linewidth=0.8, linestyle=":")
            return
        names = [self._explanation.outputs[output] for output in self._outputs]
        sheet.legend(list(zip(drawn, labels(names, 12).values(), strict=True)), LEGEND_COLUMNS)


def _predictions(curve: Curve) -> list[tuple[str, list[float]]]:
    """Those that are drawn, each with its label."""
    points = curve.points[:MOST_CATEGORIES] if curve.kind == "categories" else curve.points
    rows = labelled_predictions(points, 20)
    return rows + [(name, row) for name, row in (("(rare ones)", curve.other_categories), ("(gap)", curve.gap)) if row]
