"""The methods' sentences on the splits, and on the estimate for unseen rows."""

import numpy as np

from swarmsift.report import families as family_words
from swarmsift.report import words
from swarmsift.report.names import inline
from swarmsift.report.words import count, paragraph
from swarmsift.settings import Settings
from swarmsift.study.baselines import BASELINE_BUDGET
from swarmsift.study.result import Result
from swarmsift.tables.dataset import Dataset
from swarmsift.trainables.folds import HELD_OUT_BLOCKS


def splits(result: Result, settings: Settings, dataset: Dataset) -> str:
    if settings.time:
        text = f"Splits followed the order of {inline(settings.time)}, so training rows always came before test rows"
    else:
        text = f"Splits were random and stratified by {'class' if result.classes else 'bands of the target'}"
        if settings.sites and settings.outer:
            text += f", but each outer fold left out all rows with one value of {inline(settings.sites)}"
    groups = len(np.unique(dataset.groups))
    if groups < result.rows:
        related = f"Rows with the same {inline(settings.groups)}" if settings.groups else "Repeated or related rows"
        text += f". {related} were never on both sides of a split ({count(groups, 'group')})"
    return f"{text}."


def estimate(result: Result, settings: Settings) -> str:
    if not result.estimate:
        ending = "finished within the time limit" if result.gave_up_estimate else "run"
        return (
            f"No outer validation was {ending}, so there is no estimate for unseen rows: a search's own score is "
            "optimistic (Cawley and Talbot, 2010)."
        )
    linear = f"L2-{words.linear_model(result)}" if result.classes else words.linear_model(result)
    baseline = "the same choice of families" if family_words.was_chosen(result) else "the same model"
    sentences = [
        nesting(settings),
        _at_delivered_size(result),
        f"The result was compared, on the same rows, with {baseline} on all columns (the best of up to "
        f"{BASELINE_BUDGET} settings) and with {linear} on all columns.",
        intervals(settings),
    ]
    if settings.sites and len(result.estimate.folds) < settings.outer:
        sentences.append(f"Very small sites were pooled for these, which left {len(result.estimate.folds)} blocks.")
    if result.positive is not None:
        sentences.append(
            "The intervals of sensitivity, specificity, PPV and NPV were widened to cover the score interval of the "
            "pooled counts (Wilson, 1927)."
        )
    if result.stability and result.stability.index is not None:
        sentences.append("The stability of the selection was measured across the outer folds (Nogueira et al., 2018).")
    return paragraph(*sentences)


def intervals(settings: Settings) -> str:
    """Only the correction is Nadeau and Bengio's. They derived it for repeated random splits."""
    if settings.outer == 1:
        return _intervals_over_blocks(settings)
    ours = "we applied it to cross-validation folds"
    if settings.time:
        ours = "we adapted it to folds in time order, with the mean of their ratios"
    text = (
        "Approximate 95% intervals for means and paired differences are t intervals over the outer folds, with the "
        "variance raised according to the ratio of test rows to training rows. That correction was derived for "
        f"repeated random splits (Nadeau and Bengio, 2003); {ours}"
    )
    if settings.task != "regression":
        text += ", and used each fold's jackknife pseudo-value for figures of pooled counts"
    return f"{text}."


def _intervals_over_blocks(settings: Settings) -> str:
    text = (
        "Approximate 95% intervals for figures and paired differences are jackknife t intervals over "
        f"{HELD_OUT_BLOCKS} random blocks of the held-out rows, with the variance raised according to the ratio of "
        "a block's rows to the training rows (adapted from Nadeau and Bengio, 2003)."
    )
    if settings.time:
        text += " They rest on one period, so they do not show how periods differ."
    return text


def nesting(settings: Settings) -> str:
    repeated = "Because a search's own score is optimistic (Cawley and Talbot, 2010), the whole procedure was repeated"
    if settings.outer == 1:
        held_out = "the latest fifth" if settings.time else "the fifth that was held out"
        return f"{repeated} once, in an outer search on about four fifths of the rows, and tested on {held_out}."
    figures = "we report the mean over folds"
    if settings.sites:
        figures = (
            "we report the mean over the sites that had a score, weighted by their size, with a jackknife variance"
        )
    if settings.task != "regression":
        figures += " or, for figures of predicted classes, the pooled counts"
    return f"{repeated} within each of {settings.outer} outer folds and tested on the rows held out; {figures}."


def _at_delivered_size(result: Result) -> str:
    if result.pick is not None:
        return ""
    price = "number of columns" if result.cost is None else "cost"
    searches = "The outer search" if result.has_one_outer_fold else "Each outer search"
    if result.size_in_doubt:
        return f"{searches} chose its own {price}: with no clear signal, the final model's may have been lucky."
    return f"{searches} gave its best model within the final model's {price}."
