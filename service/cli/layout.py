"""Pieces of the terminal's text."""

import shutil
import textwrap
from collections import defaultdict
from itertools import accumulate

from swarmsift.errors import listing
from swarmsift.report.words import Scale
from swarmsift.study.result import Interval

LABEL_WIDTH = 19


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
    return wrap(text, f"{label:{LABEL_WIDTH}}") or f"{label:{LABEL_WIDTH}}"


def wrap(text: str, lead: str = "") -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 120), 60)
    return textwrap.fill(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
