"""A study's report. Matplotlib is loaded only when a figure is drawn."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from swarmsift.report import words
from swarmsift.report.pages import render, table_name
from swarmsift.storage.writing import write_text
from swarmsift.study.result import Result

if TYPE_CHECKING:
    from swarmsift.report.drawing import Drawing
    from swarmsift.storage.study_folder import StudyFolder


def write_report(folder: StudyFolder, result: Result) -> None:
    from swarmsift.report import evidence, methods, reading
    from swarmsift.storage.snapshot import load_snapshot

    settings, dataset = folder.read_settings(), load_snapshot(folder)
    page = render(
        "study.html",
        result=result,
        scale=words.scale_of(result),
        table=table_name(settings.data),
        figures={drawing.name: drawing for drawing in _draw(folder, result)},
        facts=reading.facts(dataset.schema),
        notes=reading.notes(dataset.schema),
        methods=methods.of_study(result, settings, dataset, evidence.read_budgets(folder)),
    )
    write_text(folder.report_file, page)


def save_figures(folder: StudyFolder, result: Result, out: Path) -> list[Path]:
    """Each of the report's figures as an SVG file in the folder `out`."""
    out.mkdir(parents=True, exist_ok=True)
    files = {out / f"{drawing.name}.svg": drawing.svg for drawing in _draw(folder, result)}
    for path, svg in files.items():
        write_text(path, svg)
    return list(files)


def answer_html(result: Result) -> str:
    """A fragment for a notebook. It sets no colours, so it suits a dark theme too."""
    return render("answer.html", result=result, scale=words.scale_of(result))


def _draw(folder: StudyFolder, result: Result) -> list[Drawing]:
    from swarmsift.report import evidence, prediction_figures, search_figures
    from swarmsift.report.drawing import own_style

    history = evidence.read_history(folder, result.proposals)
    with own_style():
        landscape = search_figures.landscape(result, folder.read_settings(), history)
        drawings = [search_figures.front(result), search_figures.frequency(result)]
        if result.estimate:
            drawings += prediction_figures.draw(result, evidence.read_predictions(folder, result))
        drawings += [search_figures.convergence(result, history, wide=not landscape or landscape.wide), landscape]
    return [drawing for drawing in drawings if drawing]
