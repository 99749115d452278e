"""Figures of the search: the front, the columns' stability, convergence and the parameters."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import offset_copy
from rich.cells import cell_len
from scipy.stats import binom

from swarmsift.report import panels, words
from swarmsift.report.drawing import (
    BLUE,
    CHOSEN,
    FULL,
    GREEN,
    GREY,
    INK,
    LETTER,
    MOST_POINTS,
    PALE,
    RED,
    SKY,
    Drawing,
    Sheet,
    logarithmic,
    thinned,
    whole_numbers,
)
from swarmsift.report.evidence import History
from swarmsift.report.names import labels, short
from swarmsift.settings import Settings
from swarmsift.spaces import MODEL, qualified, stated_params
from swarmsift.study.conclusions import share_chosen_by_chance
from swarmsift.study.result import Result

MOST_BARS, MOST_PLOTS, MOST_CHOICES = 30, 6, 5
# From the worst candidates to the best: the share of them that is left behind, a colour and a size.
TIERS = ((0.0, "#d5dbe1", 3.0), (0.5, SKY, 3.5), (0.75, BLUE, 4.0), (0.9, INK, 4.5))


def front(result: Result) -> Drawing | None:
    points, shown = panels.points(result), words.scale_of(result).shown
    if len(points) < 2:
        return None
    by_cost, title = result.cost is not None, _metric(result)
    limits, sheet = np.array([panels.place(point) for point in points]), Sheet(FULL, 2.9)
    axes = sheet.axes("Cost of the panel" if by_cost else "Most columns allowed", title, top=0.3)
    if limits[0] > 0 and limits[-1] / limits[0] > 12:
        logarithmic(axes.xaxis, limits[0], limits[-1])
    elif not by_cost:
        whole_numbers(axes.xaxis)
    (own,) = axes.plot(limits, [shown(point.search_score) for point in points], ".:", color=GREY, linewidth=1)
    entries: list[tuple[Any, str]] = [(own, "Search's own (optimistic)")]
    caption = "The search's own best score at each point. It is optimistic."
    if result.baseline and result.linear:
        estimates = [point.estimate for point in points if point.estimate]
        low, mean, high = shown(np.array([(one.low, one.mean, one.high) for one in estimates]).T)
        band = axes.fill_between(limits, low, high, color=BLUE, alpha=0.13, linewidth=0)
        entries = [
            ((band, *axes.plot(limits, mean, "o-", color=BLUE)), "On unseen rows"),
            (axes.axhline(shown(result.baseline.mean), color=RED, linestyle="--", linewidth=1.1), "All columns"),
            (axes.axhline(shown(result.linear.mean), color=GREEN, linestyle="-.", linewidth=1.1), "Linear model"),
            *entries,
        ]
        caption = "The estimate at each point, with its 95% interval. Where the line levels off, more adds little."
    if result.race:
        caption += " A smaller point's own score may be from a sample of the rows."
    price = result.pick if result.pick and not by_cost else result.price
    (star,) = axes.plot(price, shown(result.estimate.mean if result.estimate else result.search_score), **CHOSEN)
    sheet.legend([(star, "This model"), *entries], columns=5)
    return sheet.finish("front", f"Score against {'cost' if by_cost else 'number of columns'}", caption, reflows=True)


def frequency(result: Result) -> Drawing | None:
    if not result.stability or result.stability.index is None:
        return None
    shares, chosen = result.stability.frequency, set(result.features)
    if len(chosen) > MOST_BARS:
        return _frequency_in_bulk(result, shares)
    # The model's own columns come first among equals, and are never cut.
    bars = min(max(len(chosen) + 5, 15), MOST_BARS)
    shown = sorted(shares, key=lambda name: name not in chosen)[:bars]
    shown.sort(key=lambda name: -shares[name])
    label_of, searches = labels(shown, 36), len(result.outer_features)
    sheet, left = Sheet(FULL, 0.8 + 0.165 * len(shown)), 0.3 + LETTER * max(map(cell_len, label_of.values()))
    axes = sheet.axes(f"Share of the {searches} outer searches that chose the column", left=left, right=0.3, top=0.28)
    entries = []
    for is_chosen, color, fill, label in ((True, BLUE, BLUE, "In this model"), (False, GREY, "white", "Not in it")):
        if rows := [row for row, name in enumerate(shown) if (name in chosen) == is_chosen]:
            ends = [shares[shown[row]] for row in rows]
            axes.hlines(rows, 0, ends, color=color if is_chosen else PALE, linewidth=2)
            entries.append((*axes.plot(ends, rows, "o", color=color, mfc=fill, markersize=6, clip_on=False), label))
    axes.set(xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6), yticks=[])
    # Plain text takes a fraction of the time of as many ticks.
    beside = offset_copy(axes.get_yaxis_transform(), x=-7, units="dots")
    for row, name in enumerate(shown):
        axes.text(0, row, label_of[name], ha="right", va="center", transform=beside)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    by_chance = axes.axvline(share_chosen_by_chance(result), color=RED, ls="--", lw=1.1)
    sheet.legend([*entries, (by_chance, "By chance")], columns=3)
    caption = "The dashed line is the share that a column would get if as many were picked at random."
    if len(shown) < len(shares):
        caption += f" {len(shown)} of {len(shares):,} columns are shown; result.json has all."
    return sheet.finish("frequency", "How often each column was chosen", caption, reflows=True)


def _frequency_in_bulk(result: Result, shares: dict[str, float]) -> Drawing:
    """The commonest few of very many columns would look stable by luck alone."""
    searches, sheet = len(result.outer_features), Sheet(FULL, 2.3)
    axes = sheet.axes(f"Number of the {searches} outer searches that chose the column", "This model's columns", top=0.3)
    times = np.arange(searches + 1)
    counts = np.bincount([round(shares[name] * searches) for name in result.features], minlength=len(times))
    expected = len(result.features) * binom.pmf(times, searches, share_chosen_by_chance(result))
    bars = axes.bar(times, counts, color=BLUE, width=0.7)
    sheet.legend([(bars, "Observed"), (*axes.plot(times, expected, "o--", color=RED, lw=1.1), "By chance")])
    whole_numbers(axes.xaxis)
    caption = "The dashed line is what picking as many columns at random would give. result.json has each one's share."
    return sheet.finish("frequency", "How often this model's columns were chosen", caption, reflows=True)


def convergence(result: Result, history: History, wide: bool) -> Drawing:
    sheet = Sheet(FULL, 2.6) if wide else Sheet()
    scale, scores = words.scale_of(result), history.scores
    axes, best, shown = sheet.axes("Proposals", _metric(result)), np.fmax.accumulate(scores), thinned(len(scores))
    (dots,) = axes.plot(shown + 1, scale.shown(scores[shown]), "o", color=PALE, markersize=2.5, markeredgewidth=0)
    is_step = np.r_[True, best[1:] != best[:-1]]
    is_step[-1] = True  # The line runs to the end.
    steps = np.flatnonzero(is_step)
    (line,) = axes.plot(steps + 1, scale.shown(best[steps]), color=BLUE, drawstyle="steps-post")
    entries = [(line, "Best so far"), (dots, "A candidate")]
    caption = "The main search's own scores, which are optimistic."
    if result.estimate:
        entries.append((axes.axhline(scale.shown(result.estimate.mean), color=RED, ls="--", lw=1.1), "On unseen rows"))
        caption += " A longer search improves them, but need not improve the estimate."
    if result.race:
        caption += " Earlier candidates had only samples of the rows, which explains some of the rise."
    whole_numbers(axes.xaxis)
    sheet.legend(entries, columns=3)
    caption += _sample(len(scores)) + _zoom(axes, result, scores)
    return sheet.finish("convergence", "Convergence", caption, reflows=True)


def landscape(result: Result, settings: Settings, history: History) -> Drawing | None:
    """Of the family that won."""
    scored = np.flatnonzero(np.isfinite(history.scores))
    params = history.params
    if result.families:
        scored = np.array([place for place in scored if params[place][MODEL] == result.model], int)
        params = [stated_params(one) for one in params]
    shown = scored[thinned(len(scored))]
    tried = {name: [params[place][name] for place in shown] for name in result.params}
    varied = {name: values for name, values in tried.items() if len(set(map(repr, values))) > 1}
    if not varied:
        return None
    draw = _plane if len(varied) == 2 else _one_plot_each
    sheet, caption = draw(result, settings, varied, history.scores[shown])
    differences = "their columns and their samples of the rows" if result.race else "their columns"
    caption += f" Candidates differ in {differences} too."
    return sheet.finish("parameters", "The model's settings", caption + _sample(len(scored)))


def _plane(result: Result, settings: Settings, varied: dict[str, list[Any]], scores: np.ndarray) -> tuple[Sheet, str]:
    sheet, scale, (across, up) = Sheet(), words.scale_of(result), varied
    axes = sheet.axes(short(across, 30), short(up, 30))
    entries: list[tuple[Any, str]] = []
    x, y = (
        _positions(axis, [*values, result.params[name]], _setting(result, settings, name))
        for axis, (name, values) in zip((axes.xaxis, axes.yaxis), varied.items(), strict=True)
    )
    bound = "up to" if scale.is_negated else "from"
    edges = [*np.quantile(scores, [share for share, *_ in TIERS]), np.inf]
    for (low, high), (_, color, size) in zip(pairwise(edges), TIERS, strict=True):
        inside = np.flatnonzero((scores >= low) & (scores < high))
        if len(inside):
            (dots,) = axes.plot(x[inside], y[inside], "o", color=color, markersize=size, markeredgewidth=0)
            entries.append((dots, f"{bound} {scale.number(low)}" if entries else "worse"))
    sheet.legend([(*axes.plot(x[-1], y[-1], **CHOSEN), "This model"), *reversed(entries)], columns=3)
    return sheet, f"Each dot is a candidate, darker for a better {scale.title}."


def _one_plot_each(
    result: Result, settings: Settings, varied: dict[str, list[Any]], scores: np.ndarray
) -> tuple[Sheet, str]:
    names, shown = list(varied)[:MOST_PLOTS], words.scale_of(result).shown
    across, down = (2, 2) if len(names) == 4 else (min(len(names), 3), (len(names) + 2) // 3)
    sheet = Sheet(FULL, 0.3 + 2.1 * down) if len(names) > 1 else Sheet()
    for number, name in enumerate(names):
        row, column = divmod(number, across)
        width, margins = (FULL - 0.6) / across, {}
        if len(names) > 1:
            left, bottom = 0.65 + width * column, 0.45 + 2.1 * (down - 1 - row)
            margins = {"left": left, "right": FULL - left - width + 0.25, "bottom": bottom, "top": 0.3 + 2.1 * row}
        axes = sheet.axes(short(name, 30), "" if column else _metric(result), **margins)
        axes.tick_params(labelleft=not column)
        x = _positions(axes.xaxis, [*varied[name], result.params[name]], _setting(result, settings, name))
        (dots,) = axes.plot(x[:-1], shown(scores), "o", color=BLUE, alpha=0.45, markersize=3, markeredgewidth=0)
        (star,) = axes.plot(x[-1], shown(result.search_score), **CHOSEN)
        cut = _zoom(axes, result, scores)
    sheet.legend([(star, "This model"), (dots, "A candidate")])
    caption = "The search's own score against each setting that it varied."
    if len(names) < len(varied):
        caption += f" {len(names)} of {len(varied)} settings are shown."
    return sheet, caption + cut


def _setting(result: Result, settings: Settings, name: str) -> Any:
    return settings.params.get(name) or settings.params.get(qualified(result.model, name))


def _positions(axis: Axis, values: list[Any], setting: Any) -> np.ndarray:
    """Where the values of a parameter lie on an axis, which is set up for them."""
    if all(type(value) in (int, float) for value in values):
        low, high = min(values), max(values)
        if low > 0 and _is_logarithmic(setting, high / low):
            logarithmic(axis, low, high)
        elif all(type(value) is int for value in values):
            whole_numbers(axis)
        return np.array(values, float)
    choices, places = np.unique([words.plain(value) for value in values], return_inverse=True)
    named = thinned(len(choices), MOST_CHOICES)
    upright: dict[str, Any] = {"rotation": 90, "va": "center"} if axis is axis.axes.yaxis else {}
    label = labels(choices[named], 30 // len(named))
    axis.set_ticks(named, [label[choice] for choice in choices[named]], **upright)
    set_limits = axis.axes.set_ylim if upright else axis.axes.set_xlim
    set_limits(-0.5, len(choices) - 0.5)
    return places + np.r_[np.random.default_rng(0).uniform(-0.2, 0.2, len(places) - 1), 0]


def _is_logarithmic(setting: Any, spread: float) -> bool:
    """A range says so itself. A list of choices is if it spans a hundredfold."""
    return bool(setting.get("log")) if isinstance(setting, dict) else spread >= 100


def _zoom(axes: Axes, result: Result, scores: np.ndarray) -> str:
    """Keeps a few wild scores from flattening the rest. Returns what the caption must then add."""
    top, own = np.nanmax(scores), [result.search_score]
    if result.estimate:
        own.append(result.estimate.mean)
    floor = min(top - max(5 * (top - np.nanmedian(scores)), abs(top)), *own)
    if not np.nanmin(scores) < floor < top:
        return ""
    margin = 0.05 * (top - floor)
    axes.set_ylim(*sorted(map(words.scale_of(result).shown, (floor - margin, max(top, *own) + margin))))
    return " The worst lie outside the figure."


def _metric(result: Result) -> str:
    return short(words.scale_of(result).heading, 40)


def _sample(count: int) -> str:
    return f" {MOST_POINTS} of {count:,} are drawn." if count > MOST_POINTS else ""
