"""Figures of the predictions for unseen rows. Rows are always pooled, so no mark stands for one of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from rich.cells import cell_len
from sklearn.metrics import roc_curve

from swarmsift.report.drawing import BLUE, CHOSEN, FULL, HALF, INK, LETTER, PALE, SERIES, Drawing, Sheet, whole_numbers
from swarmsift.report.evidence import Predictions, is_weighted
from swarmsift.report.names import labels, short
from swarmsift.report.reading import named_classes
from swarmsift.report.words import percent
from swarmsift.study.intervals import wilson
from swarmsift.study.result import Result
from swarmsift.trainables.measures import weight_below
from swarmsift.trainables.target import effective_size

MOST_BANDS, BAND_ROWS = 10, 20
MOST_CURVES, MOST_CLASSES = 6, 10
SLANTED = {"ha": "right", "rotation": 35, "rotation_mode": "anchor"}
FALSE_ALARMS = np.linspace(0, 1, 51)


def draw(result: Result, predictions: Predictions) -> list[Drawing | None]:
    if not result.classes:
        return [_agreement(result, predictions), _residuals(result, predictions)]
    thresholds = _thresholds(result.threshold, predictions) if result.threshold is not None else None
    return [_roc(result, predictions), thresholds, _calibration(result, predictions), _confusion(result, predictions)]


def bands(values: np.ndarray) -> list[np.ndarray]:
    """The rows in groups of about equal size, from the lowest values up. Equal values share a group."""
    order = values.argsort(kind="stable")
    size, ranked, cuts = max(len(values) // MOST_BANDS, BAND_ROWS), values[order], [0]
    while cuts[-1] + size < len(values):
        cut = int(ranked.searchsorted(ranked[cuts[-1] + size - 1], "right"))
        if len(values) - cut < size / 2:
            break
        cuts.append(cut)
    return np.split(order, cuts[1:])


def mean_roc(predictions: Predictions, label: int) -> np.ndarray | None:
    """Sensitivity at each of `FALSE_ALARMS`. Each fold has its own model, so curves are averaged and rows not mixed."""
    curves = []
    for fold in np.unique(predictions.folds):
        rows = predictions.folds == fold
        is_class = predictions.actual[rows] == label
        if is_class.any() and not is_class.all():
            stated, weights = predictions.probabilities[rows, label], predictions.weights[rows]
            false_alarms, found, _ = roc_curve(is_class, stated, sample_weight=weights)
            curves.append(np.interp(FALSE_ALARMS, false_alarms, found))
    return np.mean(curves, axis=0) if curves else None


def _roc(result: Result, predictions: Predictions) -> Drawing | None:
    sheet, names = Sheet(), list(result.classes)
    entries: list[tuple[Any, ...]] = []
    top = 0.42 if len(names) <= 4 else 0.56  # For the legend's rows.
    axes = _unit_square(sheet, "1 \N{MINUS SIGN} specificity", "Sensitivity", top)
    named = [1] if result.positive is not None else named_classes(result.classes, MOST_CURVES)
    label = labels((names[number] for number in named), 20)
    for number, style in zip(named, SERIES, strict=False):
        curve = mean_roc(predictions, number)
        if curve is not None:
            entries.append((*axes.plot([0, *FALSE_ALARMS], [0, *curve], **style), label[names[number]]))
    if not entries:
        return None
    assert result.metrics
    caption = "The mean of the outer folds' curves" if np.ptp(predictions.folds) else "Of all the tested rows"
    if result.positive is not None:
        found, cleared = result.metrics["sensitivity"], result.metrics["specificity"]
        axes.plot([1 - cleared.high, 1 - cleared.low], [found.mean] * 2, color=INK, linewidth=0.8)
        axes.plot([1 - cleared.mean] * 2, [found.low, found.high], color=INK, linewidth=0.8)
        (star,) = axes.plot(1 - cleared.mean, found.mean, clip_on=False, **CHOSEN)
        entries = [(entries[0][0], f"AUC {result.metrics['roc_auc'].mean:.3f}"), (star, "At the threshold")]
        caption += ". The cross gives the 95% intervals at the threshold."
    else:
        which = "each class" if len(entries) == len(names) else f"each of the {len(entries)} largest classes"
        caption += f", for {which} against the rest."
    sheet.legend(entries)
    return sheet.finish("roc", "ROC curve", caption)


def _thresholds(threshold: float, predictions: Predictions) -> Drawing:
    sheet, stated = Sheet(), predictions.probabilities[:, 1]
    axes = sheet.axes("Threshold on the probability", "Share")
    # With rare positives, all that matters happens near 0.
    grid = np.linspace(0, 1, len(FALSE_ALARMS)) * np.clip(10 * threshold, 0.01, 1)
    by_class = (predictions.weights * (predictions.actual == label) for label in (1, 0))
    missed, cleared = (weight_below(grid, stated, weights) / weights.sum() for weights in by_class)
    entries = [
        (*axes.plot(grid, 1 - missed, **SERIES[0]), "Sensitivity"),
        (*axes.plot(grid, cleared, **SERIES[1]), "Specificity"),
        (axes.axvline(threshold, color=INK, linewidth=0.8), "This model"),
    ]
    axes.set_ylim(-0.02, 1.02)
    sheet.legend(entries, columns=3)
    caption = "What another threshold would trade, over all tested rows. To ask for one, see --min-sensitivity."
    return sheet.finish("thresholds", "The threshold", caption)


def _calibration(result: Result, predictions: Predictions) -> Drawing:
    sheet = Sheet()
    if result.positive is not None:
        stated, happened = predictions.probabilities[:, 1], predictions.actual == 1
        axes = _unit_square(sheet, "Predicted probability", "Share that was positive")
    else:
        stated, happened = predictions.probabilities.max(axis=1), predictions.actual == predictions.predicted
        axes = _unit_square(sheet, "Probability of the predicted class", "Share that was right")
    groups = bands(stated)
    x, y = (_means(values, groups, predictions) for values in (stated, happened))
    sizes = [round(effective_size(predictions.weights[rows])) for rows in groups]
    lows, highs = zip(*(wilson(round(share * size), size) for share, size in zip(y, sizes, strict=True)), strict=True)
    axes.vlines(x, lows, highs, color=BLUE, alpha=0.4)
    sheet.legend([(*axes.plot(x, y, "o-", color=BLUE, linewidth=1), "Observed"), (axes.lines[0], "Perfect")])
    caption = f"{_grouping(groups)}, with 95% intervals. On the diagonal, a probability means what it says."
    return sheet.finish("calibration", "Calibration", caption)


def _confusion(result: Result, predictions: Predictions) -> Drawing:
    names = list(result.classes)
    named = [1, 0] if result.positive is not None else named_classes(result.classes, MOST_CLASSES)
    label = labels((names[number] for number in named), 20)
    titles = [label[names[number]] for number in named]
    if len(named) < len(names):
        titles.append("(rest)")
    size, place = len(titles), np.full(len(names), len(named))
    place[named] = range(len(named))
    cells = place[predictions.actual] * size + place[predictions.predicted]
    counts = np.bincount(cells, predictions.weights, minlength=size**2).reshape(size, size)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)

    few = size <= 4
    width, height = (HALF, 3.1) if few else (FULL, 0.7 + 0.26 * size)
    longest = LETTER * max(map(cell_len, titles))
    left = max(longest + 0.2, 0.65)
    is_slanted = longest > (width - left - 0.15) / size  # Level labels would run into one another.
    bottom = 0.4 + 0.6 * longest if is_slanted else 0.45
    sheet = Sheet(width, height if few else height + bottom - 0.45)
    axes = sheet.axes("", left=left, bottom=bottom, top=0.25)
    axes.annotate("Predicted", (0.5, 0), (0, 6), ("axes fraction", "figure fraction"), "offset points", ha="center")
    slant: dict[str, Any] = SLANTED if is_slanted else {"ha": "center"}
    axes.set(xlim=(0, size), ylim=(size, 0), xticks=[], yticks=[], frame_on=False)
    shades = LinearSegmentedColormap.from_list("", ["#f4f7fa", BLUE])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    axes.text(-0.02, 1.01, "Actual", ha="right", va="bottom", transform=axes.transAxes)
    for number, title in enumerate(titles):
        axes.text(-0.02, number + 0.5, title, ha="right", va="center", transform=axes.get_yaxis_transform())
        axes.text(number + 0.5, -0.02, title, va="top", transform=axes.get_xaxis_transform(), **slant)
    for row, column in np.argwhere((counts > 0) | few):
        color, text = "white" if shares[row, column] > 0.7 else INK, f"{counts[row, column]:,.0f}"
        if size == 2:
            text += f" ({percent(shares[row, column])})"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=color, size=10 if size == 2 else 8)
    caption = f"All {len(cells):,} tested rows, shaded by their share of the actual class."
    if is_weighted(result):
        caption = f"The weights of the {len(cells):,} tested rows that count, shaded by their share of the class."
    if len(named) < len(names):
        caption += f" The {len(names) - len(named):,} smallest classes are pooled, with any mix-ups among them."
    return sheet.finish("confusion", "Confusion matrix", caption)


def _agreement(result: Result, predictions: Predictions) -> Drawing:
    sheet, groups, target = Sheet(), bands(predictions.predicted), short(result.target, 20)
    axes = sheet.axes(f"Predicted {target}", f"Actual {target}")
    x, y = (_means(side, groups, predictions) for side in (predictions.predicted, predictions.actual))
    spread = np.sqrt([np.cov(predictions.actual[rows], aweights=predictions.weights[rows], ddof=0) for rows in groups])
    ends = [min(*x, *y), max(*x, *y)]
    (perfect,) = axes.plot(ends, ends, color=PALE, linestyle="--", linewidth=1)
    axes.vlines(x, y - spread, y + spread, color=BLUE, alpha=0.4)
    sheet.legend([(*axes.plot(x, y, "o-", color=BLUE, linewidth=1), "Observed"), (perfect, "Perfect")])
    caption = f"{_grouping(groups)}: the mean, and one standard deviation to each side."
    return sheet.finish("agreement", "Actual against predicted", caption)


def _residuals(result: Result, predictions: Predictions) -> Drawing:
    sheet, errors = Sheet(), predictions.actual - predictions.predicted
    axes = sheet.axes("Actual minus predicted", "Rows, weighted" if is_weighted(result) else "Rows")
    reach = float(f"{np.quantile(np.abs(errors), 0.98):.2g}") or 1.0
    bars = int(np.clip(len(errors) // BAND_ROWS, 2, 15)) * 2 + 1
    counts, edges = np.histogram(errors.clip(-reach, reach), bars, (-reach, reach), weights=predictions.weights)
    axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.75, linewidth=0)
    axes.axvline(0, color=INK, linewidth=0.8)
    whole_numbers(axes.yaxis)
    caption = "To the right of 0, the prediction was too low. The outermost bars also hold all that lie beyond them."
    return sheet.finish("residuals", "Residuals", caption)


def _means(values: np.ndarray, groups: list[np.ndarray], predictions: Predictions) -> np.ndarray:
    return np.array([np.average(values[rows], weights=predictions.weights[rows]) for rows in groups])


def _unit_square(sheet: Sheet, x: str, y: str, top: float = 0.42) -> Axes:
    axes = sheet.axes(x, y, top=top)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.plot([0, 1], [0, 1], color=PALE, linestyle="--", linewidth=1)
    return axes


def _grouping(groups: list[np.ndarray]) -> str:
    return f"Rows in {len(groups)} groups by their prediction" if len(groups) > 1 else "All rows in one group"
