"""A comparison's report."""

import math
from itertools import cycle
from typing import Any

import numpy as np

from swarmsift.report import methods, methods_options, reading, standings
from swarmsift.report.drawing import BLUE, FULL, INK, SERIES, Drawing, Sheet, own_style, thinned, whole_numbers
from swarmsift.report.evidence import read_history
from swarmsift.report.names import short
from swarmsift.report.pages import render, table_name
from swarmsift.report.topic import FinishedStudy
from swarmsift.report.words import Scale, count
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.writing import write_text


def write_report(folder: ComparisonFolder, comparison: Comparison) -> None:
    plan = folder.read_plan()
    names, seed = [contender.name for contender in plan.contenders()], (comparison.seeds or plan.seeds)[0]
    study = folder.study(names[0], seed)
    settings, dataset, result = study.read_settings(), load_snapshot(study), study.read_result()
    found: dict[str, Any] = {}
    if comparison.baseline and result:
        scale = Scale.of(comparison.metric, comparison.baseline.mean)
        with own_style():
            figures = [_differences(comparison, scale), _convergence(folder, comparison, scale)]
        contenders = [folder.study(name, seed).read_settings() for name in names]
        sentences = [standings.best(comparison, scale), standings.against_all_columns(comparison, scale)]
        found = {
            "scale": scale,
            "sentences": list(filter(None, sentences)),
            "figures": figures,
            "methods": methods.of_comparison(FinishedStudy(study, result), contenders, comparison.seeds),
            "options": methods_options.changed(settings, but=("searcher", "model", "seed")),
        }
    page = render(
        "comparison.html",
        comparison=comparison,
        names=names,
        target=settings.target,
        table=table_name(settings.data),
        leaks=dataset.schema.leaks,
        facts=reading.facts(dataset.schema),
        notes=reading.notes(dataset.schema),
        **found,
    )
    write_text(folder.path / "report.html", page)


def _differences(comparison: Comparison, scale: Scale) -> Drawing:
    rows = [(f"{name} minus {comparison.best}", gap) for name, gap in comparison.against_best.items()]
    rows += [(f"{one.name} minus all columns", one.against_baseline) for one in comparison.ranked]
    places = np.arange(len(rows), dtype=float)
    places[len(comparison.against_best) :] += 0.6  # A gap between the two kinds of difference.
    low, mean, high = scale.shown(np.array([(gap.low, gap.mean, gap.high) for _, gap in rows]).T)
    sheet = Sheet(FULL, 0.8 + 0.26 * len(rows))
    left = max(1.9, 0.3 + 0.065 * max(len(label) for label, _ in rows))
    axes = sheet.axes(f"Difference in {scale.title}", left=left, top=0.1)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.hlines(places, low, high, color=BLUE, linewidth=2)
    axes.plot(mean, places, "o", color=BLUE, markersize=6)
    axes.set_yticks(places, [label for label, _ in rows])
    axes.set_ylim(places[-1] + 0.6, -0.6)
    caption = "Means on unseen rows of the same folds, with 95% intervals. One that crosses 0 is no clear difference."
    return sheet.finish("differences", "Paired differences", caption, reflows=True)


def _convergence(folder: ComparisonFolder, comparison: Comparison, scale: Scale) -> Drawing:
    legend_columns = len(comparison.searchers) if None in comparison.baselines else 3
    legend_height = 0.1 + 0.2 * math.ceil(len(comparison.searchers) / legend_columns)
    sheet, entries, floors, tops = Sheet(FULL, 2.7 + legend_height), [], [], []
    axes = sheet.axes("Proposals", f"Best {short(scale.title, 24)} so far", top=legend_height)
    for standing, style in zip(comparison.ranked, cycle(SERIES)):
        studies = [folder.study(standing.name, seed) for seed in comparison.seeds]
        runs = [np.fmax.accumulate(read_history(study).scores) for study in studies]
        shown = thinned(max(map(len, runs)))
        # A search that ended early keeps its last best.
        best = np.array([run[np.minimum(shown, len(run) - 1)] for run in runs])
        worst, top = scale.shown(best.min(axis=0)), scale.shown(best.max(axis=0))
        axes.fill_between(shown + 1, worst, top, color=style["color"], alpha=0.1, linewidth=0)
        entries.append((*axes.plot(shown + 1, scale.shown(best.mean(axis=0)), **style), standing.name))
        floors.append(best[:, len(shown) // 10].min())
        tops.append(best[:, -1].max())
    # The first few proposals would else squeeze all that follows into a line.
    floor, top = np.min(floors), np.max(tops)
    if floor < top:
        ends = floor - 0.2 * (top - floor), top + 0.05 * (top - floor)
        axes.set_ylim(*sorted(map(scale.shown, ends)))
    whole_numbers(axes.xaxis)
    sheet.legend(entries, columns=legend_columns)
    caption = (
        f"The mean and the range over {count(len(comparison.seeds), 'seed')}. These are the searches' own scores, "
        "which are optimistic: the one that leads here need not do best on unseen rows."
    )
    return sheet.finish("convergence", "Convergence", caption, reflows=True)
