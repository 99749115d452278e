"""A methods paragraph that is true of one study. The `methods_*` modules write its sentences."""

import platform
from importlib.metadata import version

from swarmsift.report import methods_models, methods_search, methods_table, methods_validation
from swarmsift.report.contents import topics_of
from swarmsift.report.evidence import read_budgets, read_sample_sizes
from swarmsift.report.topic import FinishedStudy
from swarmsift.report.words import joined, paragraph
from swarmsift.settings import Settings
from swarmsift.study.baselines import BASELINE_BUDGET

LIBRARIES = {"scikit-learn": " (Pedregosa et al., 2011)", "NumPy": "", "SciPy": "", "Numba": ""}


def of_study(study: FinishedStudy) -> str:
    result, settings, dataset = study.result, study.settings, study.dataset
    return paragraph(
        methods_table.outcome(result),
        methods_table.reading(settings),
        methods_table.preparation([settings], dataset),
        methods_models.model(settings, dataset),
        methods_search.searchers([settings]),
        methods_search.ranking(settings) if settings.searcher == "sift" else "",
        methods_search.prices(settings),
        methods_search.limits(settings),
        methods_search.scoring(result, settings),
        methods_search.race(result.race),
        methods_validation.splits(result, settings, dataset),
        methods_search.ending(result, settings, read_budgets(study.folder)),
        methods_models.calibration(result, settings),
        methods_validation.estimate(result, settings),
        *(topic.methods(study) for topic in topics_of(study)),
        methods_models.final_model(result),
        _software([result.seed], result.version, [result.searcher], methods_models.members([settings], dataset)),
    )


def of_comparison(study: FinishedStudy, contenders: list[Settings], seeds: list[int]) -> str:
    """`study` is any one of its studies, and `contenders` has the settings of each searcher and model."""
    result, settings, dataset = study.result, contenders[0], study.dataset
    each_model = [one for one in contenders if one.searcher == settings.searcher]
    each_searcher = [one for one in contenders if one.model == settings.model]
    searchers = [one.searcher for one in each_searcher]
    models = [methods_models.model(one, dataset) for one in each_model]
    has_choice = len(methods_models.families_of(settings, dataset)) > 1
    baseline = "the same choice of families" if has_choice else "the same model"
    if len(each_model) > 1:
        models = [f"For “{one.model}”, t{text.removeprefix('T')}" for one, text in zip(each_model, models, strict=True)]
        baseline = "each model"
    unit = "block" if settings.outer == 1 else "fold"
    return paragraph(
        methods_table.outcome(result),
        methods_table.reading(settings),
        methods_table.preparation(each_model, dataset),
        *models,
        methods_search.searchers(each_searcher),
        methods_search.ranking(settings) if "sift" in searchers else "",
        methods_search.prices(settings),
        methods_search.limits(settings),
        methods_search.scoring(result, settings),
        methods_search.race(read_sample_sizes(study.folder)) if "sift" in searchers else "",
        methods_validation.splits(result, settings, dataset),
        methods_search.patience(settings),
        methods_search.time_limit(settings),
        methods_models.calibration(result, settings),
        methods_validation.nesting(settings),
        "Each outer search gave its best model within the size or cost of its study's final one, unless that scored "
        "better than its own choice and that choice was not clearly better than chance.",
        f"Under each seed all studies had the same folds, as had a baseline of {baseline} on all columns with "
        f"the best of up to {BASELINE_BUDGET} settings. Differences were paired by {unit}, and the {unit}s of all "
        "seeds were pooled.",
        methods_validation.intervals(settings),
        "There was no adjustment for the number of comparisons, nor for finding the best on the same folds.",
        *(topic.methods(study) for topic in topics_of(study) if topic.in_comparisons),
        _software(seeds, result.version, searchers, methods_models.members(each_model, dataset)),
    )


def _software(seeds: list[int], own_version: str, searchers: list[str], models: list[str]) -> str:
    libraries = dict(LIBRARIES)
    if "lightgbm" in models:
        libraries["LightGBM"] = ""
    if "tpe" in searchers:
        libraries["Optuna"] = ""
    versions = [f"{name} {version(name)}{source}" for name, source in libraries.items()]
    noun = "seeds" if len(seeds) > 1 else "seed"
    return (
        f"We used swarmsift {own_version} with {noun} {joined([str(seed) for seed in seeds])}, "
        f"on Python {platform.python_version()}, {joined(versions)}."
    )
