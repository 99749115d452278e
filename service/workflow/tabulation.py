"""Where a comparison stands, from the results that its studies have so far."""

from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.study.intervals import OverFolds
from swarmsift.study.standings import against_best, compare_contenders


def tabulate(folder: ComparisonFolder) -> Comparison:
    plan, studies = folder.read_plan(), folder.studies()
    settings = studies[0].read_settings()
    results = {}
    for pair, study in zip(plan.pairs(), studies, strict=True):
        result = study.current_result()
        if result and result.budget == settings.budget:
            results[pair] = result
    contenders = plan.contenders()
    seeds = [seed for seed in plan.seeds if all((contender, seed) in results for contender in contenders)]
    comparison = Comparison(
        studies=len(studies),
        finished_studies=len(results),
        metric=str(settings.metric),
        seeds=seeds,
        folder=folder.path,
    )
    if seeds:
        by_contender = {contender: [results[contender, seed] for seed in seeds] for contender in contenders}
        estimate = results[contenders[0], seeds[0]].estimate
        folds = len(estimate.folds) if settings.sites and estimate else settings.outer  # Small sites count together.
        over_folds = OverFolds.of(comparison.metric, folds, in_time_order=bool(settings.time))
        comparison.searchers = compare_contenders(by_contender, over_folds)
        comparison.baseline = comparison.searchers[0].baseline
        comparison.best = comparison.ranked[0].name
        comparison.against_best = against_best(comparison.searchers, over_folds)
    return comparison
