"""Whether `NA` is a gap or a category, as for "no alley" or North America."""

from collections.abc import Collection

from swarmsift.errors import listing
from swarmsift.tables.read.cells import Cells
from swarmsift.tables.schema import Note

COMMON = 0.1


def na_categories(doubtful: dict[str, Cells], marks_among_numbers: Collection[str], notes: list[Note]) -> list[str]:
    """Those of the categorical columns with `NA` in which it is a category.

    A program writes every gap in one way, and the numeric columns show which.
    """
    if not doubtful or "na" in marks_among_numbers:
        return []
    # If it is rare in every column, it was more likely typed by hand for a gap.
    shares = [cells.counts[cells.texts == "NA"].sum() / len(cells.codes) for cells in doubtful.values()]
    if marks_among_numbers and max(shares) >= COMMON:
        kept, why = list(doubtful), "as the file marks gaps in another way"
    else:
        kept, why = [name for name, cells in doubtful.items() if _holds_codes(cells)], "beside similar codes"
    if kept:
        notes.append(Note(f"NA is a category in {listing(kept, 4)}, {why}. If it is a gap, use --missing NA."))
    if rest := [name for name in doubtful if name not in kept]:
        notes.append(Note(f"NA is a gap in {listing(rest, 4)}. If it is a category, use --not-missing NA."))
    return kept


def _holds_codes(cells: Cells) -> bool:
    """Capitals such as EU and APAC, but not answers, blood groups or genotypes."""
    texts = set(cells.texts[~cells.is_gap])
    is_code = all(text.isalpha() and text.isupper() and 2 <= len(text) <= 5 for text in texts)
    return is_code and len(texts) > 1 and any(len(text) == 2 and text != "NO" and text.strip("ABCGT") for text in texts)
