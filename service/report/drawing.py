"""Matplotlib, set up to give small SVG files whose bytes depend on the data alone."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes back them up in grey print.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
INK, GREY, PALE = "#1c2733", "#66727f", "#b9c2cb"
SERIES: list[dict[str, Any]] = [
    {"color": color, "linestyle": dashes}
    for color, dashes in zip(
        (BLUE, RED, GREEN, PINK, ORANGE, SKY, INK, GREY), ("-", "--", "-.", (0, (1, 1))) * 2, strict=True
    )
]
CHOSEN: dict[str, Any] = {"marker": "*", "markersize": 13, "color": ORANGE, "mec": INK, "mew": 0.7, "ls": ""}
# In inches.
FULL, HALF, PHONE = 7.6, 3.7, 4.0
LETTER = 0.072  # About the width of one.
LEGEND_ROW, LEAST_PLOT = 0.17, 1.3
MOST_POINTS = 400

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, so the viewer's fonts serve every script.
    "svg.hashsalt": "swarmsift",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 8,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": PALE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.columnspacing": 1.0,
    "legend.handlelength": 1.7,
    "legend.markerscale": 0.85,
    "legend.handletextpad": 0.5,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("labelcolor", INK), ("major.size", 0))},
}
_SETTINGS_LOCK = threading.Lock()  # Matplotlib's settings belong to the whole process.


class Drawing(NamedTuple):
    name: str
    title: str
    caption: str
    svg: str
    wide: bool
    narrow_svg: str | None = None  # What a phone shows in place of a wide one.


@contextmanager
def own_style() -> Iterator[None]:
    """Draw within this. The caller's settings have no effect inside, and are back afterwards."""
    with _SETTINGS_LOCK, mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        yield


class Sheet:
    """One figure. Margins are given in inches, since measuring them would double the time."""

    def __init__(self, width: float = HALF, height: float = 3.1) -> None:
        self._figure, self._width, self._height = Figure(figsize=(width, height)), width, height
        self._entries: Sequence[tuple[Any, ...]] = []
        self._legend_columns = 1

    def axes(
        self, x: str, y: str = "", left: float = 0.65, right: float = 0.15, bottom: float = 0.45, top: float = 0.42
    ) -> Axes:
        width, height = self._width - left - right, self._height - bottom - top
        axes = self._figure.add_axes(
            (left / self._width, bottom / self._height, width / self._width, height / self._height)
        )
        axes.set(xlabel=x, ylabel=y)
        axes.xaxis.set_label_coords(0.5, -0.25 / height)
        axes.yaxis.set_label_coords(-0.5 / width, 0.5)
        axes.set_title("", y=1)  # A title with a place of its own is not measured against the ticks.
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(FuncFormatter(_tick))
        return axes

    def legend(self, entries: Sequence[tuple[Any, ...]], columns: int = 2) -> None:
        """Each entry is what was drawn, and its label."""
        self._entries, self._legend_columns = entries, columns
        handles, labels = zip(*entries, strict=True)
        self._figure.legend(handles, labels, loc="upper center", ncols=columns, borderaxespad=0)

    def finish(self, name: str, title: str, caption: str, reflows: bool = False) -> Drawing:
        """`reflows` is for one plot that still reads when it is much narrower. On a phone, other wide ones scroll."""
        svg, is_wide = self._svg(), self._width > HALF
        return Drawing(name, title, caption, svg, is_wide, self._for_phones() if reflows and is_wide else None)

    def _for_phones(self) -> str | None:
        """The same plot between the same margins, below a legend of two columns. None if that leaves it no room."""
        (axes,) = self._figure.axes
        left, bottom, width, height = axes.get_position().bounds * np.array([self._width, self._height] * 2)
        width -= self._width - PHONE
        if width < LEAST_PLOT:
            return None
        rows_before, rows = (math.ceil(len(self._entries) / columns) for columns in (self._legend_columns, 2))
        whole_height = self._height + LEGEND_ROW * max(rows - rows_before, 0)
        self._figure.set_size_inches(PHONE, whole_height)
        axes.set_position((left / PHONE, bottom / whole_height, width / PHONE, height / whole_height))
        axes.yaxis.set_label_coords(-0.5 / width, 0.5)
        # The label may be wider than the plot, and then takes room from the left margin.
        axes.xaxis.set_label_coords(1, -0.25 / height)
        axes.xaxis.label.set_horizontalalignment("right")
        if isinstance(locator := axes.xaxis.get_major_locator(), MaxNLocator):
            locator.set_params(nbins=4 if width > 2 else 2)
        if self._entries:
            self._figure.legends.clear()
            self.legend(self._entries)
        return self._svg()

    def _svg(self) -> str:
        text = io.StringIO()
        FigureCanvasSVG(self._figure).print_svg(text, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return text.getvalue()


def logarithmic(axis: Axis, low: float, high: float) -> None:
    if axis is axis.axes.xaxis:
        axis.axes.set_xscale("log")
    else:
        axis.axes.set_yscale("log")
    if high / low >= 10:
        axis.set_major_locator(LogLocator(subs=(1,) if high / low > 150 else (1, 2, 5), numticks=7))
    else:
        axis.set_major_locator(MaxNLocator(4))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_tick))


def whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def thinned(count: int, most: int = MOST_POINTS) -> np.ndarray:
    """Evenly spaced places, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _tick(value: float, _: int) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e12:
            return f"{value / size:.5g}{suffix}"
    return f"{value:z.5g}"
