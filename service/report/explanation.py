"""The report's topic on how the model uses its columns."""

from itertools import groupby, islice
from typing import NamedTuple

from swarmsift.explanation.record import Equation, Explanation, in_full
from swarmsift.report import explanation_words
from swarmsift.report.names import labels
from swarmsift.report.reading import named_classes
from swarmsift.report.topic import FinishedStudy, Section, Topic

MOST_CONTRIBUTIONS, MOST_CURVES = 20, 6
MOST_CLASSES, MOST_CASES = 5, 100
MOST_EFFECTS, MOST_EFFECTS_A_COLUMN = 30, 8
WORKS = {
    "Breiman, 2001": "Breiman L (2001). Random forests. Machine Learning 45, 5-32.",
    "Friedman, 2001": (
        "Friedman JH (2001). Greedy function approximation: a gradient boosting machine. "
        "The Annals of Statistics 29, 1189-1232."
    ),
}


class TermRow(NamedTuple):
    """Of a table that names each column only once."""

    column: str
    text: str
    figures: list[str]


class ExplanationTopic(Topic):
    works = WORKS

    def applies(self, study: FinishedStudy) -> bool:
        """A pick that was cut short can leave the explanation of a model that was never delivered."""
        if not study.folder.explanation_file.exists():
            return False
        explanation = _read(study)
        return (explanation.model, explanation.features) == (study.result.model, study.result.features)

    def section(self, study: FinishedStudy) -> Section:
        from swarmsift.report import effect_figures

        explanation, classes = _read(study), study.result.classes
        outputs = named_classes(classes, MOST_CURVES) if len(classes) > 2 else [0]
        equation, label = explanation.equation, labels(study.result.inputs, 60)
        can_name_classes = len(named_classes(classes, MOST_CLASSES)) == len(classes)
        effects = _effects(equation, label) if equation and can_name_classes else []
        cases = _cases(equation, label) if equation and can_name_classes else []
        values = {
            "explanation": explanation,
            "say": explanation_words,
            "label": label,
            "most_contributions": MOST_CONTRIBUTIONS,
            "shown_outputs": len(outputs),
            "effects": effects,
            "cases": cases if len(cases) <= MOST_CASES else [],
        }
        figures = effect_figures.draw(explanation, outputs) if outputs else []
        return Section("How does the model use its columns?", "explanation.html", values, figures)

    def methods(self, study: FinishedStudy) -> str:
        curves = "Effects are shown as the final model's partial dependence (Friedman, 2001)."
        contributions = _read(study).contributions
        if not contributions:
            return curves
        return (
            "Each column's contribution is its permutation importance (Breiman, 2001) on held-out rows, with the "
            f"chosen columns and settings fitted again in {contributions.folds} folds. {curves}"
        )


def _read(study: FinishedStudy) -> Explanation:
    return Explanation.model_validate_json(study.folder.explanation_file.read_bytes())


def _effects(equation: Equation, label: dict[str, str]) -> list[TermRow]:
    by_column = groupby(equation.effects, key=lambda one: one.column)
    shown = [one for _, effects in by_column for one in islice(effects, MOST_EFFECTS_A_COLUMN)]
    return [
        TermRow(label[one.column], one.comparison, explanation_words.effect_figures(one.coefficients, one.odds_ratios))
        for one in shown[:MOST_EFFECTS]
    ]


def _cases(equation: Equation, label: dict[str, str]) -> list[TermRow]:
    """A row without figures is one whose points are withheld."""
    lines = [TermRow("", "constant", list(map(in_full, equation.intercept)))]
    for term in equation.terms:
        name = explanation_words.with_unit(label[term.column], term.unit)
        cases = explanation_words.cases(term, for_sharing=True)
        lines += [TermRow(name, case.condition, list(map(in_full, case.points or []))) for case in cases]
    return lines
