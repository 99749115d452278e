"""A study's report. Matplotlib is loaded only when a figure is drawn."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from swarmsift.report import words
from swarmsift.report.contents import topics_of
from swarmsift.report.pages import render, render_section, table_name
from swarmsift.report.topic import FinishedStudy, Section
from swarmsift.storage.writing import write_text
from swarmsift.study.result import Result

if TYPE_CHECKING:
    from swarmsift.report.drawing import Drawing
    from swarmsift.storage.study_folder import StudyFolder


def write_report(folder: StudyFolder, result: Result) -> None:
    """Figures that were saved into the study's folder are brought up to date too."""
    from swarmsift.report import methods, methods_options, reading, saved_figures

    study = FinishedStudy(folder, result)
    drawings, sections = _draw(study), _sections(study)
    page = render(
        "study.html",
        result=result,
        scale=words.scale_of(result),
        table=table_name(study.settings.data),
        figures={drawing.name: drawing for drawing in drawings},
        tested_source=_tested_source(study),
        prices=study.settings.costs,
        sections=[render_section(section, result) for section in sections],
        facts=reading.facts(study.dataset.schema),
        notes=reading.notes(study.dataset.schema),
        methods=methods.of_study(study),
        options=methods_options.changed(study.settings),
    )
    saved_figures.refresh(_with_sections(drawings, sections), folder.path / "figures", folder.report_file)
    write_text(folder.report_file, page)


def save_figures(folder: StudyFolder, result: Result, out: Path) -> list[Path]:
    """Each of the report's figures as an SVG file in the folder `out`."""
    from swarmsift.report import saved_figures

    study = FinishedStudy(folder, result)
    return saved_figures.save(_with_sections(_draw(study), _sections(study)), out)


def answer_html(result: Result) -> str:
    """A fragment for a notebook. It sets no colours, so it suits a dark theme too."""
    return render("answer.html", result=result, scale=words.scale_of(result))


def _tested_source(study: FinishedStudy) -> str:
    if study.settings.sites:
        return "a site that was left out"
    return "a later period" if study.settings.time else "the same source"


def _sections(study: FinishedStudy) -> list[Section]:
    from swarmsift.report.drawing import own_style

    with own_style():
        sections = [topic.section(study) for topic in topics_of(study)]
    return [section for section in sections if section]


def _with_sections(drawings: list[Drawing], sections: list[Section]) -> list[Drawing]:
    return drawings + [drawing for section in sections for drawing in section.figures]


def _draw(study: FinishedStudy) -> list[Drawing]:
    from swarmsift.report import evidence, prediction_figures, search_figures
    from swarmsift.report.drawing import own_style

    folder, result = study.folder, study.result
    history = evidence.read_history(folder, result.proposals)
    with own_style():
        landscape = search_figures.landscape(result, study.settings, history)
        drawings = [search_figures.front(result), search_figures.frequency(result)]
        if result.estimate:
            drawings += prediction_figures.draw(result, evidence.read_predictions(folder, result))
        drawings += [search_figures.convergence(result, history, wide=not landscape or landscape.wide), landscape]
    return [drawing for drawing in drawings if drawing]
