"""The sentences that state a comparison's result, for the terminal and the report."""

from swarmsift.report.layout import table, with_interval, wrap
from swarmsift.report.words import Scale, count, joined, paragraph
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


def describe_standings(comparison: Comparison) -> list[str]:
    """Empty until all have finished a seed."""
    if not comparison.baseline:
        return []
    scale = Scale.of(comparison.metric, comparison.baseline.mean)
    rows = [["", scale.title, f"minus {comparison.best}", "minus all columns", "columns"]]
    for standing in comparison.ranked:
        differences = comparison.against_best.get(standing.name), standing.against_baseline
        gaps = [with_interval(gap, scale, "+") if gap else "" for gap in differences]
        rows.append([standing.name, scale.number(standing.estimate.mean), *gaps, f"{standing.n_features:.1f}"])
    for model, own in comparison.baselines.items():
        rows.append([", ".join(filter(None, [model, "all columns"])), scale.number(own.mean), "", "", ""])
    seeds = count(len(comparison.seeds), "seed")
    return [
        f"Estimated {scale.title} on unseen rows ({seeds} on shared folds, approximate 95% intervals)",
        *table(rows, gap="   "),
        "",
        wrap(best(comparison, scale) or against_all_columns(comparison, scale)),
    ]
