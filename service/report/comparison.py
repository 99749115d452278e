"""A comparison's report."""

import math
from itertools import cycle
from typing import Any

import numpy as np

from swarmsift.report import methods, reading
from swarmsift.report.drawing import BLUE, FULL, INK, SERIES, Drawing, Sheet, own_style, thinned, whole_numbers
from swarmsift.report.evidence import read_history
from swarmsift.report.names import short
from swarmsift.report.pages import render, table_name
from swarmsift.report.part import FinishedStudy
from swarmsift.report.words import Scale, count, joined
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.writing import write_text
from swarmsift.study.result import Interval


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
        # One study's settings for each model.
        by_model = {one.model: folder.study(one.name, seed).read_settings() for one in reversed(plan.contenders())}
        each_model = list(reversed(by_model.values()))
        found = {
            "scale": scale,
            "sentences": sentences(comparison, scale),
            "figures": figures,
            "methods": methods.of_comparison(
                FinishedStudy(study, result), each_model, plan.searchers, comparison.seeds
            ),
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


def sentences(comparison: Comparison, scale: Scale) -> list[str]:
    """The paired differences: from the first searcher, if there is another, and from using all columns."""
    first, *others = comparison.searchers
    against_first = {one.name: one.against_first for one in others if one.against_first}
    against_all = {one.name: one.against_baseline for one in comparison.searchers}
    pairs = [(against_first, first.name), (against_all, "using all columns")]
    return [_against(differences, rival, scale) for differences, rival in pairs if differences]


def _against(differences: dict[str, Interval], rival: str, scale: Scale) -> str:
    clear = [
        f"Against {rival}, {name} did {gap.verdict} by {scale.amount(gap.mean)} ({scale.span(gap, '+')})."
        for name, gap in differences.items()
        if gap.is_clear
    ]
    if level := [name for name, gap in differences.items() if not gap.is_clear]:
        clear.append(f"Against {rival}, there is no clear difference for {joined(level, 'or')}.")
    return " ".join(clear)


def _differences(comparison: Comparison, scale: Scale) -> Drawing:
    standings, first = comparison.searchers, comparison.searchers[0].name
    rows = [(f"{one.name} minus all columns", one.against_baseline) for one in standings]
    rows += [(f"{one.name} minus {first}", one.against_first) for one in standings if one.against_first]
    places = np.arange(len(rows), dtype=float)
    places[len(standings) :] += 0.6  # A gap between the two kinds of difference.
    sheet = Sheet(FULL, 0.8 + 0.26 * len(rows))
    left = max(1.9, 0.3 + 0.065 * max(len(label) for label, _ in rows))
    axes = sheet.axes(f"Difference in {scale.title} on unseen rows", left=left, top=0.1)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.hlines(places, [gap.low for _, gap in rows], [gap.high for _, gap in rows], color=BLUE, linewidth=2)
    axes.plot([gap.mean for _, gap in rows], places, "o", color=BLUE, markersize=6)
    axes.set_yticks(places, [label for label, _ in rows])
    axes.set_ylim(places[-1] + 0.6, -0.6)
    caption = "Means over the same outer folds, with 95% intervals. One that crosses 0 is no clear difference."
    return sheet.finish("differences", "Paired differences", caption)


def _convergence(folder: ComparisonFolder, comparison: Comparison, scale: Scale) -> Drawing:
    legend_columns = len(comparison.searchers) if None in comparison.baselines else 3
    legend_height = 0.1 + 0.2 * math.ceil(len(comparison.searchers) / legend_columns)
    sheet, entries, floors = Sheet(FULL, 2.7 + legend_height), [], []
    axes = sheet.axes("Proposals", f"Best {short(scale.title, 24)} so far", top=legend_height)
    for standing, style in zip(comparison.searchers, cycle(SERIES)):
        studies = [folder.study(standing.name, seed) for seed in comparison.seeds]
        runs = [np.fmax.accumulate(read_history(study).scores) for study in studies]
        shown = thinned(max(map(len, runs)))
        # A search that ended early keeps its last best.
        best = np.array([run[np.minimum(shown, len(run) - 1)] for run in runs])
        axes.fill_between(shown + 1, best.min(axis=0), best.max(axis=0), color=style["color"], alpha=0.1, linewidth=0)
        entries.append((*axes.plot(shown + 1, best.mean(axis=0), **style), standing.name))
        floors.append(best[:, len(shown) // 10].min())
    # The first few proposals would else squeeze all that follows into a line.
    floor, top = np.min(floors), axes.dataLim.y1
    if floor < top:
        axes.set_ylim(floor - 0.2 * (top - floor), top + 0.05 * (top - floor))
    whole_numbers(axes.xaxis)
    sheet.legend(entries, columns=legend_columns)
    caption = (
        f"The mean and the range over {count(len(comparison.seeds), 'seed')}. These are the searches' own scores, "
        "which are optimistic: the one that climbs highest need not do best on unseen rows."
    )
    return sheet.finish("convergence", "Convergence", caption)
