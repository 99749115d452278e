"""Pieces of the terminal's text."""

import shutil
import textwrap
from collections import defaultdict
from itertools import accumulate

from rich.cells import cell_len, set_cell_size

from swarmsift.errors import listing
from swarmsift.report.words import Scale
from swarmsift.study.result import Interval

LABEL_WIDTH = 19
NARROWEST, WIDEST = 60, 120


def fitted(names: list[str], letters: int) -> str:
    """As many of the names as fit in about so many letters."""
    ends = accumulate(len(name) + len(", ") for name in names)
    fitting = sum(end <= letters for end in ends)
    return listing(names, max(fitting, 1))


def left_out(reasons: dict[str, str]) -> str:
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    return "; ".join(f"{listing(names)} ({reason})" for reason, names in by_reason.items())


def with_interval(interval: Interval, scale: Scale, sign: str = " ") -> str:
    return f"{scale.number(interval.mean, sign)} ({scale.span(interval, sign.strip())})"


def row(label: str, text: str) -> str:
    """A space that opens the text, in the place of a sign, indents all its lines."""
    padding = max(LABEL_WIDTH - cell_len(label), 1)
    if text.startswith(" "):
        padding += 1
    lead = label + " " * padding
    return wrap(text.lstrip(), lead) or lead


def row_of_figures(label: str, figures: list[str]) -> list[str]:
    """As many on a line as fit, so that none is parted from its interval."""
    lines = [figures[0]]
    for figure in figures[1:]:
        if LABEL_WIDTH + len(f"{lines[-1]}, {figure}") <= screen_width():
            lines[-1] += f", {figure}"
        else:
            lines.append(f" {figure}")
    return [row("" if number else label, line) for number, line in enumerate(lines)]


def table(rows: list[list[str]], gap: str = "  ") -> list[str]:
    """In aligned columns. A row of one cell is a heading, and may run across the others."""
    full = [cells for cells in rows if len(cells) > 1]
    widths = [max(map(cell_len, column)) for column in zip(*full, strict=True)]
    return [gap.join(map(set_cell_size, cells, widths) if len(cells) > 1 else cells).rstrip() for cells in rows]


def screen_width() -> int:
    return max(min(shutil.get_terminal_size((100, 24)).columns, WIDEST), NARROWEST)


def wrap(text: str, lead: str = "") -> str:
    return textwrap.fill(
        text,
        screen_width(),
        initial_indent=lead,
        subsequent_indent=" " * cell_len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
