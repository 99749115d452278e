"""A model's explanation in words: contributions, effects and any equation."""

import numpy as np
from rich.cells import cell_len, set_cell_size

from swarmsift.explanation.record import Curve, Equation, Explanation, in_full
from swarmsift.report import explanation_words as say
from swarmsift.report.layout import table, with_interval, wrap
from swarmsift.report.names import labels, short
from swarmsift.report.words import count, percent, plain

MOST_CURVES, RANGE_POINTS, MOST_CLASSES = 20, 5, 6
SCORES_A_TABLE = 3
NAME_WIDTH, LONGEST_NAME = 32, 1000


def describe_explanation(explanation: Explanation) -> list[str]:
    model = f"{short(plain(explanation.model))}, on {count(len(explanation.features), 'column')}"
    lines = [f"Model of {short(explanation.target)}: {model}", "", *_contributions(explanation), ""]
    lines += [*_curves(explanation), ""]
    if equation := explanation.equation:
        return [*lines, *_effects(explanation, equation), *_equation(explanation, equation)]
    return [*lines, wrap(say.no_equation(explanation))]


def _contributions(explanation: Explanation) -> list[str]:
    contributions, note = explanation.contributions, wrap(say.on_contributions(explanation))
    if not contributions:
        return [note]
    scale, label = say.loss_scale(contributions), labels(explanation.features, NAME_WIDTH)
    rows = [["", f" {say.loss_title(contributions)} (95% interval)", "Outer searches"]]
    for one in contributions.columns:
        choices = f"{one.outer_choices} of {contributions.outer_searches}"
        rows.append([label[one.column], with_interval(one.loss, scale), choices])
    if not contributions.outer_searches:
        rows = [row[:-1] for row in rows]
    return ["What each column contributes", note, *_table(rows)]


def _curves(explanation: Explanation) -> list[str]:
    lines, label = ["Effects", wrap(say.on_curves(explanation))], labels(explanation.features, NAME_WIDTH)
    likeliest = np.argsort(explanation.mean_prediction)[::-1][:MOST_CLASSES]
    outputs = sorted(likeliest.tolist())
    class_label = labels(explanation.outputs, NAME_WIDTH)
    curves = explanation.curves[:MOST_CURVES]
    rows = []
    for curve in curves:
        name = say.with_unit(label[curve.column], short(curve.unit))
        if len(explanation.outputs) == 1:
            rows.append((name, _readings(explanation, curve, 0)))
        else:
            rows.append((name, ""))
            rows += [(f"  {class_label[explanation.outputs[n]]}", _readings(explanation, curve, n)) for n in outputs]
    width = max(cell_len(name) for name, _ in rows)
    for name, text in rows:
        # A reading is never broken across lines.
        line = wrap(text, f"  {set_cell_size(name, width)}  ").replace("\0", " ")
        lines.append(line or f"  {name}")
    if len(curves) < len(explanation.curves) or len(outputs) < len(explanation.outputs):
        lines.append("Further columns or classes are in --json.")
    return lines


def _readings(explanation: Explanation, curve: Curve, output: int) -> str:
    points = curve.points
    if curve.kind == "range":
        places = np.linspace(0, len(points) - 1, RANGE_POINTS).round().astype(int)
        points = [points[place] for place in np.unique(places)]
    readings = say.labelled_predictions(points, NAME_WIDTH)
    readings += [(name, row) for name, row in (("rare ones", curve.other_categories), ("gap", curve.gap)) if row]
    return ", ".join(f"{name}:\0{_figure(explanation, row[output])}" for name, row in readings)


def _figure(explanation: Explanation, predicted: float) -> str:
    if explanation.task == "regression":
        return say.three_digits(predicted)
    return percent(predicted, 0 if predicted >= 0.095 else 1)


def _effects(explanation: Explanation, equation: Equation) -> list[str]:
    if not equation.effects:
        return []
    label, rows, before = labels(explanation.features, NAME_WIDTH), [], None
    for one in equation.effects:
        name = "" if one.column == before else label[one.column]
        rows.append(([name, short(one.comparison, 60)], say.effect_figures(one.coefficients, one.odds_ratios)))
        before = one.column
    return [say.effects_title(equation), wrap(say.on_effects(explanation, equation)), *_by_score(equation, rows), ""]


def _equation(explanation: Explanation, equation: Equation) -> list[str]:
    rows = [(["constant"], list(map(in_full, equation.intercept)))]
    for term in equation.terms:
        rows.append(([short(say.with_unit(term.column, term.unit), LONGEST_NAME)], []))
        rows += [([f"  {case.condition}"], list(map(in_full, case.points or []))) for case in say.cases(term)]
    formula = [f"  {line}" for line in say.formula(explanation, equation)]
    return ["Equation", *formula, wrap(say.on_equation(equation)), *_by_score(equation, rows)]


def _by_score(equation: Equation, rows: list[tuple[list[str], list[str]]]) -> list[str]:
    """Each row has its words, and then a figure for each score. Many scores are spread over several tables."""
    if len(equation.scores) == 1:
        return _table([words + _signed(figures) for words, figures in rows])
    lines, names = [], list(labels(equation.scores, NAME_WIDTH).values())
    for start in range(0, len(names), SCORES_A_TABLE):
        own = slice(start, start + SCORES_A_TABLE)
        heading = [""] * len(rows[0][0]) + [f" {name}" for name in names[own]]
        lines += _table([heading, *(words + _signed(figures[own]) for words, figures in rows)])
    return lines


def _signed(figures: list[str]) -> list[str]:
    """With room for a sign, so that the digits line up."""
    return [figure if figure[0] in "+-" else f" {figure}" for figure in figures]


def _table(rows: list[list[str]]) -> list[str]:
    return [f"  {line}".rstrip() for line in table(rows)]
