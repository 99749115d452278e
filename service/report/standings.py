"""The sentences that state a comparison's result, for the terminal and the report."""

from swarmsift.report.words import Scale, joined, paragraph
from swarmsift.storage.comparison import Comparison


def best(comparison: Comparison, scale: Scale) -> str:
    """Empty where there is nothing to be better than."""
    if not comparison.against_best:
        return ""
    winner, gaps = comparison.ranked[0], comparison.against_best
    sentences = [f"The best is {winner.name}, with {scale.title} {scale.number(winner.estimate.mean)}."]
    if behind := [name for name, gap in gaps.items() if gap.is_clear]:
        sentences.append(f"It is clearly ahead of {joined(behind)}.")
    if level := [name for name, gap in gaps.items() if not gap.is_clear]:
        sentences.append(f"Its lead over {joined(level)} may be chance.")
    return paragraph(*sentences)


def against_all_columns(comparison: Comparison, scale: Scale) -> str:
    gaps = {one.name: one.against_baseline for one in comparison.ranked}
    sentences = [
        f"Against using all columns, {name} did {gap.verdict} by {scale.amount(gap.mean)}."
        for name, gap in gaps.items()
        if gap.is_clear
    ]
    if level := [name for name, gap in gaps.items() if not gap.is_clear]:
        sentences.append(f"Against using all columns, there is no clear difference for {joined(level, 'or')}.")
    return paragraph(*sentences)
