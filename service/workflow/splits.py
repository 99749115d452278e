"""The settings for preparing and splitting a table, checked against that table and carried out."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from swarmsift.errors import InputError, listing, suggest
from swarmsift.settings import Settings
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.names import caseless, split_entries
from swarmsift.trainables.folds import TEST, Scope, Splitter, TooFewRowsError
from swarmsift.trainables.outliers import inliers
from swarmsift.trainables.target import Classes
from swarmsift.trainables.thresholds import subject_counts
from swarmsift.workflow.long_tables import is_raced

FEW_GROUPS = 30


def name_columns(settings: Settings, dataset: Dataset) -> dict[str, Any]:
    """The settings that name columns, in the table's own spelling."""
    schema = dataset.schema

    def find(name: str, option: str, *kinds: Any) -> str:
        known = {caseless(column): column for column in schema.named(*kinds)}
        if caseless(name) not in known:
            wanted = "feature" if len(kinds) > 1 else "numeric feature"
            raise InputError(f"{option}: the table has no {wanted} {name!r}. {suggest(name, known.values())}")
        return known[caseless(name)]

    def covariates(entries: list[str]) -> list[str]:
        known = {caseless(name): name for name in dataset.covariates}
        return list(dict.fromkeys(known[caseless(name)] for name in split_entries(entries, known)))

    impute_by = {
        find(name, "--impute-by", "number"): find(by, "--impute-by", "number", "category")
        for name, by in settings.impute_by.items()
    }
    if any(name == by for name, by in impute_by.items()):
        raise InputError("--impute-by: a column cannot be grouped by itself.")
    if impute_by and settings.costs:
        raise InputError("--impute-by makes one column need another, which --costs cannot price. Use --imputer.")
    zero_gaps = split_entries(settings.zero_gaps, {caseless(column.name) for column in schema.columns})
    return {
        "target": schema.named("target")[0],
        "task": schema.task,
        "keep": schema.keep,
        **{role: schema.named(role)[0] for role in ("sites", "weights", "duration") if schema.named(role)},
        "by": covariates(settings.by),
        "reference": covariates(settings.reference),
        "impute_by": impute_by,
        "zero_gaps": [find(name, "--zero-gaps", "number") for name in zero_gaps],
    }


def with_zero_gaps(dataset: Dataset, names: list[str]) -> Dataset:
    if not names:
        return dataset
    features, schema = dataset.features.copy(), dataset.schema.model_copy(deep=True)
    features[names] = features[names].replace(0, np.nan)
    for column in schema.columns:
        if column.name in names:
            column.missing, column.gaps = [*column.missing, "0"], int(features[column.name].isna().sum())
    return replace(dataset, schema=schema, features=features)


def folds_for_groups(dataset: Dataset, settings: Settings) -> dict[str, int]:
    """Fewer `folds` and `outer` folds, if the groups are too few for those asked for. Else nothing."""
    count = int(dataset.groups.max()) + 1
    if settings.time or settings.sites or count >= min(dataset.schema.rows / 2, FEW_GROUPS):
        return {}
    splitter = Splitter(dataset.target, dataset.groups, None)
    for outer in range(min(settings.outer, count), 1, -1) or [settings.outer]:
        for folds in range(min(settings.folds, count), 1, -1):
            if _try_split(splitter, settings, folds, outer):
                return {} if (folds, outer) == (settings.folds, settings.outer) else {"folds": folds, "outer": outer}
    return {}


def split(dataset: Dataset, settings: Settings) -> list[Scope]:
    if settings.time and settings.repeats > 1:
        raise InputError("Folds in order of --time are the same on every repeat. Use more --folds instead.")
    if settings.time and settings.sites:
        raise InputError("--time and --sites each decide the outer folds. Give one, and --drop the other's column.")
    target = dataset.target
    splitter = Splitter(target, dataset.groups, dataset.times, sites=dataset.sites)
    if settings.outliers == "iqr":
        numbers = dataset.features.select_dtypes("number").to_numpy()
        splitter = replace(splitter, inliers=partial(inliers, numbers, target))

    scopes = _try_split(splitter, settings, settings.folds, settings.outer)
    if not scopes:
        raise _too_few_rows_error(dataset, settings, splitter)
    _check_sensitivity(dataset, settings, scopes)
    return splitter.with_samples(scopes, settings.seed) if is_raced(dataset, settings) else scopes


def _try_split(splitter: Splitter, settings: Settings, inner: int, outer: int) -> list[Scope] | None:
    try:
        return splitter.scopes(inner, outer, settings.seed, settings.repeats, settings.holdout)
    except TooFewRowsError:
        return None


def _too_few_rows_error(dataset: Dataset, settings: Settings, splitter: Splitter) -> InputError:
    if dataset.sites is not None and _try_split(splitter, settings, settings.folds, 0):
        return _site_error(dataset, settings)
    if settings.outer == 1 and _try_split(splitter, settings, settings.folds, 0):
        rows = _describe_rows(dataset, settings, splitter)
        return InputError(f"--outer 1 tests on a fifth of the table, which is too little of {rows}. Leave it out.")
    advice = _fewer_folds_advice(splitter, settings)
    ungrouped = replace(splitter, groups=np.arange(dataset.schema.rows))
    can_ungroup = settings.groups or not settings.independent
    if can_ungroup and _try_split(ungrouped, settings, settings.folds, settings.outer):
        if settings.time:
            return _follow_up_error(dataset, settings, advice)
        advice = f"{advice} If each row is a case of its own, {_ungrouping(settings)}."
    inner = f"--holdout {settings.holdout}" if settings.holdout else f"--folds {settings.folds}"
    part = "period of --time" if settings.time else "fold"
    needed = "classes" if dataset.schema.classes else "rows"
    return InputError(
        f"Too few rows for {inner} --outer {settings.outer}: each {part} needs two {needed}, "
        f"and there are {_describe_rows(dataset, settings, splitter)}. {advice.strip() or 'More rows are needed.'}"
    )


def _site_error(dataset: Dataset, settings: Settings) -> InputError:
    assert dataset.sites is not None
    sites, groups, target = dataset.sites, dataset.groups, dataset.target
    training = {site: target.take(~np.isin(groups, groups[sites == site])) for site in np.unique(sites)}
    sizes = {site: left.sizes if isinstance(left, Classes) else [len(left)] for site, left in training.items()}
    site = min(sizes, key=lambda site: min(sizes[site]))
    cause = f"without {site!r}, {len(training[site])} rows are left"
    if dataset.schema.classes:
        cause += f", with {min(sizes[site])} of their rarest class"
    if len(training[site]) < (sites != site).sum():
        cause += f". Its subjects, by {_quoted(dataset.grouped_by) or 'their values'}, are at other sites too"
    return InputError(f"--sites leaves too few rows for --folds {settings.folds}: {cause}.")


def _fewer_folds_advice(splitter: Splitter, settings: Settings) -> str:
    fewer = [(min(count, settings.folds), min(count, settings.outer)) for count in (10, 5, 4, 3, 2)]
    for inner, outer in [*fewer, (2, 0)]:
        if _try_split(splitter, settings, inner, outer):
            return f"Try --folds {inner} --outer {outer}."
    return ""


def _describe_rows(dataset: Dataset, settings: Settings, splitter: Splitter) -> str:
    schema, n_groups = dataset.schema, dataset.groups.max() + 1
    text = f"{schema.rows} rows"
    if n_groups < schema.rows:
        text += f" in {n_groups} groups that must stay whole"
    if dataset.grouped_by:
        text += f", by {_quoted(dataset.grouped_by)}"
    if schema.classes:
        text += f" ({listing([f'{count} {name!r}' for name, count in schema.classes.items()])})"
    if settings.outliers == "iqr":
        text += f", of which --outliers keeps {len(splitter.inliers(np.arange(schema.rows)))}"
    return text


def _follow_up_error(dataset: Dataset, settings: Settings, advice: str) -> InputError:
    cases = f"values of {_quoted(dataset.grouped_by)}" if dataset.grouped_by else "cases"
    return InputError(
        f"--time leaves too few rows to train on: the same {cases} return in later periods, and a case that is tested "
        "loses its earlier rows from training. To test on new cases, leave out --time. To test on later rows of known "
        f"cases, {_ungrouping(settings)}. {advice}".strip()
    )


def _ungrouping(settings: Settings) -> str:
    return "replace --groups with --independent" if settings.groups else "add --independent"


def _quoted(names: list[str]) -> str:
    return listing([repr(name) for name in names])


def _check_sensitivity(dataset: Dataset, settings: Settings, scopes: list[Scope]) -> None:
    wanted = settings.min_sensitivity
    if wanted is None:
        return
    if len(dataset.schema.classes) != 2:
        raise InputError("--min-sensitivity needs two classes. Name the positive ones with --positive.")
    tested = [(partition & TEST).any(axis=0) for scope in scopes for partition in scope.inner]
    positive, weights = dataset.target.labels == 1, dataset.target.row_weights
    counts = (subject_counts(dataset.groups[rows & positive], weights[rows & positive]).sum() for rows in tested)
    count = int(min(counts) + 1e-9)
    is_grouped = len(np.unique(dataset.groups[positive])) < positive.sum()
    unit = "subjects, whose rows count as one" if is_grouped else "rows"
    if dataset.target.weights is not None:
        unit += ", given their unequal weights"
    if (count + 1) * (1 - wanted) < 1 - 1e-9:
        raise InputError(
            f"--min-sensitivity {wanted} cannot be vouched for: a threshold is chosen on as few as {count} positive "
            f"{unit}. Use {np.floor(1000 * count / (count + 1)) / 1000} or less."
        )
