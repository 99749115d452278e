"""The methods' sentences on the search: its algorithm, its limits, its scores and its end."""

from swarmsift.errors import listing
from swarmsift.report import words
from swarmsift.report.names import listed
from swarmsift.report.panels import priced_name
from swarmsift.report.sources import RANKINGS, SEARCHERS
from swarmsift.report.words import count, joined, paragraph, plain
from swarmsift.settings import Settings
from swarmsift.settings.objects import is_label
from swarmsift.study.result import Result
from swarmsift.trainables.metrics import describe

MOST_PRICES = 40


def searchers(each: list[Settings]) -> str:
    """`each` has the settings of one study of each searcher."""
    if len(each) == 1:
        return f"The search used {_searcher(each[0])}."
    return f"The searchers were: {'; '.join(map(_searcher, each))}."


def _searcher(settings: Settings) -> str:
    text = f"“{settings.searcher}”"
    if settings.searcher in SEARCHERS:
        text += f", {SEARCHERS[settings.searcher]}"
    if settings.constants:
        text += f" (constants: {words.assignments(settings.constants)})"
    return text


def ranking(settings: Settings) -> str:
    return f"The columns were ranked {RANKINGS[settings.ranking]}."


def prices(settings: Settings) -> str:
    if not isinstance(settings.costs, dict):
        return ""
    items = listing([priced_name(name, item) for name, item in settings.costs.items()], MOST_PRICES)
    return f"A subset's cost was the sum of the items that it needed, each paid once: {items}."


def limits(settings: Settings) -> str:
    rules = []
    if settings.keep:
        rules.append(f"include {listed(settings.keep)}")
    if settings.min_features > 1:
        rules.append(f"hold at least {count(settings.min_features, 'column')}")
    if settings.max_features:
        rules.append(f"hold at most {count(settings.max_features, 'column')}")
    if settings.max_cost is not None:
        rules.append(f"cost at most {plain(settings.max_cost)}")
    return f"Every subset had to {joined(rules)}." if rules else ""


def scoring(result: Result, settings: Settings) -> str:
    if settings.holdout:
        share = f"{100 * settings.holdout:.4g}% of the rows"
        how = f"on the latest {share}" if settings.time else f"on a holdout of {share}"
    else:
        how = f"in {settings.folds}-fold {'forward-chaining validation' if settings.time else 'cross-validation'}"
    if settings.repeats > 1:
        how += f", drawn {settings.repeats} times"
    title = words.scale_of(result).title
    if len(result.classes) > 2 and describe(result.metric).terms:
        title += " (the mean over the classes, each against the rest)"
    text = f"Candidates were scored by {title} {how}, with a budget of {count(result.budget, 'proposal')} a search."
    ranks_two_classes = len(result.classes) == 2 and describe(result.metric).needs == "scores"
    if not result.classes or ranks_two_classes or is_label(result.metric):  # A user's function may read the model.
        return text
    if settings.calibrate == "each":
        return f"{text} Each was scored with the calibration and decision rule that it would be delivered with."
    return f"{text} Each was scored on its own predictions, and only the chosen one was calibrated."


def race(sample_sizes: list[int] | None) -> str:
    if not sample_sizes:
        return ""
    sizes = joined([f"{rows:,}" for rows in sample_sizes])
    return (
        f"The candidates of “sift” were raced on nested, stratified samples of {sizes} training rows, and only the "
        "leader of each sample and its close rivals went on to the next."
    )


def patience(settings: Settings) -> str:
    if not settings.patience:
        return ""
    return f"A search was set to stop after {count(settings.patience, 'proposal')} without a better score."


def time_limit(settings: Settings) -> str:
    if not settings.time_limit:
        return ""
    return f"Each study had a time limit of {plain(settings.time_limit)} seconds."


def ending(result: Result, settings: Settings, budgets: list[int]) -> str:
    sentences = []
    if len(budgets) > 1:
        stages = joined([f"{budget:,}" for budget in budgets])
        sentences.append(f"The budget was raised in stages ({stages}), each starting from the best so far.")
    sentences.append(patience(settings))
    if result.stopped_by == "time limit":
        sentences.append("A time limit ended the searches early.")
    if result.stopped_by:
        sentences.append(f"The main search made {count(result.proposals, 'proposal')}.")
    if result.failed_candidates:
        sentences.append(f"{count(result.failed_candidates, 'candidate')} failed to give a score.")
    return paragraph(*sentences)
