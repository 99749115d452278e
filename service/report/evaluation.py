"""The report of `evaluate`. It holds no row of the new table, so with very few rows it holds no figures."""

import numpy as np

from swarmsift import __version__
from swarmsift.report import appraisal, evaluation_words, families
from swarmsift.report.appraisal_tables import Row, Table, cell
from swarmsift.report.appraisal_words import format_of
from swarmsift.report.evidence import Predictions
from swarmsift.report.follow_up import risk_section
from swarmsift.report.names import inline, short
from swarmsift.report.pages import render, render_section, table_name
from swarmsift.report.reading import class_sizes, named_classes
from swarmsift.report.words import capital, paragraph
from swarmsift.study.intervals import MOST_RESAMPLED_ROWS, RESAMPLES
from swarmsift.study.result import Evaluation, Result
from swarmsift.study.subgrouping import FEWEST_ROWS
from swarmsift.study.tested_rows import TestedRows
from swarmsift.tables.schema import Note


def evaluation_page(
    evaluation: Evaluation, result: Result, tested: TestedRows, notes: list[Note], source: str | None
) -> str:
    """`result` is the study's, and `source` names the new table's file."""
    from swarmsift.report.drawing import own_style

    page = {"result": result, "evaluation": evaluation, "table": table_name(source) if source else "new rows"}
    if evaluation.rows < FEWEST_ROWS:
        return render("evaluation.html", **page, fewest_rows=FEWEST_ROWS, facts=[("Rows", evaluation.rows)], notes=[])
    with own_style():
        figures = _prediction_figures(evaluation, result, tested)
        sections = [
            risk_section(evaluation.horizon),
            appraisal.calibration_section(evaluation, result.equal_classes),
            appraisal.reference_section(evaluation),
            appraisal.sites_section(evaluation),
            appraisal.subgroups_section(evaluation),
        ]
    return render(
        "evaluation.html",
        **page,
        answer=_answer(evaluation),
        weighting=evaluation_words.weighting(evaluation),
        cautions=evaluation_words.cautions(_without_rare_class(evaluation, result)),
        all_is_well=evaluation_words.ALL_IS_WELL,
        metrics=_metrics(evaluation),
        figures=figures,
        sections=[render_section(section, result) for section in sections if section],
        facts=_facts(evaluation),
        notes=[short(note.text, 1000) for note in notes if not note.quotes_cells],
        methods=_methods(evaluation, result),
        options=[],
    )


def _answer(evaluation: Evaluation) -> str:
    name = next(name for name in [evaluation.metric, *evaluation.metrics] if name in evaluation.metrics)
    found = evaluation.metrics[name]
    form = format_of(name, found.mean)
    text = (
        f"On these {evaluation.rows:,} rows, the model's {form.title} is {form.number(found.mean)} "
        f"(95% interval {form.span(found)})."
    )
    if evaluation.estimates and name in evaluation.estimates:
        text += f" The study had estimated {form.with_interval(evaluation.estimates[name])}."
    return text


def _metrics(evaluation: Evaluation) -> Table:
    headings, rows = ["", "These rows (95% interval)"], []
    if evaluation.estimates:
        headings.append("The study's estimate")
    for name in evaluation_words.shown_metrics(evaluation):
        form = format_of(name, evaluation.metrics[name].mean)
        cells = [cell(evaluation.metrics[name], form)]
        if evaluation.estimates:
            cells.append(cell(evaluation.estimates.get(name), form))
        rows.append(Row(capital(form.title), cells))
    return Table(headings, rows)


def _without_rare_class(evaluation: Evaluation, result: Result) -> Evaluation:
    """The label of a very small class could point to a row."""
    shift = evaluation.outcome_shift
    in_both_tables = {name: size + result.classes[name] for name, size in evaluation.classes.items()}
    names = list(in_both_tables)
    may_be_named = [names[number] for number in named_classes(in_both_tables, len(names))]
    if not shift or shift.label is None or shift.label in may_be_named:
        return evaluation
    return evaluation.model_copy(update={"outcome_shift": shift.model_copy(update={"label": "of a rare class"})})


def _prediction_figures(evaluation: Evaluation, result: Result, tested: TestedRows) -> list:
    """The study's own figures, drawn for these rows as for a single fold."""
    from swarmsift.report import prediction_figures

    truth, counted = tested.truth, tested.shares > 0
    if not truth.has_varied_labels:
        return []
    answers = np.hstack([1 - tested.answers, tested.answers]) if tested.is_binary else tested.answers
    columns = (np.zeros(len(truth)), truth.labels, tested.predicted, answers, truth.row_weights)
    here = {name: getattr(evaluation, name) for name in ("metrics", "classes", "weighting", "horizon")}
    drawings = prediction_figures.draw(
        result.model_copy(update=here), Predictions(*(column[counted] for column in columns))
    )
    return [drawing for drawing in drawings if drawing]


def _facts(evaluation: Evaluation) -> list[tuple[str, str]]:
    facts = [("Rows", f"{evaluation.rows:,}")]
    if evaluation.classes:
        facts.append(("Classes", class_sizes(evaluation.classes)))
    return facts


def _methods(evaluation: Evaluation, result: Result) -> str:
    frozen = "with its calibration and threshold " if result.threshold is not None else ""
    intervals = f"The metrics' 95% intervals are percentiles of {RESAMPLES:,} bootstrap samples. The other intervals"
    reference = "The reference model was fitted on the study's rows, and compared row by row."
    censoring = (
        "Rows that were censored before the horizon got a weight of 0, and each other row the inverse of its "
        "probability of remaining uncensored (Vock et al., 2016), estimated from these rows (Kaplan and Meier, 1958)."
    )
    return paragraph(
        f"The model ({short(families.with_settings(result.model, result.params), 800)}) was developed on "
        f"{result.rows:,} rows, and applied {frozen}unchanged to {evaluation.rows:,} rows.",
        f"Rows were weighted by the column {inline(evaluation.weighting.column)}." if evaluation.weighting else "",
        censoring if evaluation.horizon else "",
        appraisal.calibration_methods(evaluation),
        reference if evaluation.reference else "",
        appraisal.breakdown_methods(evaluation),
        intervals if evaluation.rows <= MOST_RESAMPLED_ROWS else "The 95% intervals",
        "come from each row's influence on the figure. Rows that share an identifier were kept together.",
        f"The software was swarmsift {__version__}.",
    )
