"""Gaps that take judgement: `NA`, which can also be a category, and numbers such as -999."""

import re
from collections.abc import Collection

import numpy as np

from swarmsift.tables.read.cells import Cells

COMMON = 0.1
MOST_CODES = 3  # Surveys have several, such as -9, -8 and -7.
SCALE_STEPS = 20


def na_categories(doubtful: dict[str, Cells], marks_among_numbers: Collection[str]) -> list[str]:
    """Those of the categorical columns with `NA` in which it is a category, as for "no alley" or North America.

    A program writes every gap in one way, and the numeric columns show which.
    """
    # If it is rare in every column, it was more likely typed by hand for a gap.
    shares = [cells.counts[cells.texts == "NA"].sum() / len(cells.codes) for cells in doubtful.values()]
    if marks_among_numbers and max(shares, default=0) >= COMMON:
        return list(doubtful)
    return [name for name, cells in doubtful.items() if _holds_capitals(cells)]


def _holds_capitals(cells: Cells) -> bool:
    """Such as EU and APAC, but not answers, blood groups or genotypes."""
    texts = set(cells.texts[~cells.is_gap])
    is_code = all(text.isalpha() and text.isupper() and 2 <= len(text) <= 5 for text in texts)
    return is_code and len(texts) > 1 and any(len(text) == 2 and text != "NO" and text.strip("ABCGT") for text in texts)


def impossible_values(numbers: np.ndarray) -> list[float]:
    """Repeated values that lie apart from all the others, as a code for "not measured" does."""
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or (numbers.min() >= 0 and not _is_nines(numbers.max())):
        return []
    values, counts = np.unique(numbers, return_counts=True)
    others = values[:-1][values[:-1] >= 0]
    is_high = counts[-1] > 1 and _is_nines(values[-1]) and len(others) > 1
    high = int(is_high and values[-1] - others[-1] > max(np.ptp(others) / 2, _clear_step(others)))
    low = 0
    for code, count in zip(values[:MOST_CODES], counts, strict=False):
        if code >= 0 or count < 2 or (code % 1 and not _is_nines(-code)):
            break
        others = values[values > code][: -high or None]
        # Where nothing else is negative, a clear step is enough. Else it must be far from the whole range.
        if len(others) > 1 and others[0] - code > (_clear_step(others) if others[0] >= 0 else 2 * np.ptp(others)):
            low = int((values <= code).sum())
    return [*values[:low].tolist(), *values[len(values) - high :].tolist()]


def _is_nines(number: float) -> bool:
    return bool(re.fullmatch(r"9{2,}(\.9+)?", f"{number:.15g}"))


def _clear_step(values: np.ndarray) -> float:
    """More than these values leave between them. A few of them may be the steps of a coarse scale."""
    step = np.median(np.diff(values))
    return 6 * (step if len(values) <= SCALE_STEPS else min(step, 1))
