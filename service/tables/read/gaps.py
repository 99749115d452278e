"""Whether `NA` is a gap or a category."""

from collections.abc import Collection

from swarmsift.tables.read.cells import Cells

COMMON = 0.1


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
