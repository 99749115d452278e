"""Where a comparison stands, from the results that its studies have so far."""

from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.study.intervals import OverFolds
from swarmsift.study.standings import compare_searchers


def tabulate(folder: ComparisonFolder) -> Comparison:
    plan, studies = folder.read_plan(), folder.studies()
    settings = studies[0].read_settings()
    results = {}
    for pair, study in zip(plan.pairs(), studies, strict=True):
        result = study.current_result()
        if result and result.budget == settings.budget:
            results[pair] = result
    seeds = [seed for seed in plan.seeds if all((searcher, seed) in results for searcher in plan.searchers)]
    comparison = Comparison(
        studies=len(studies),
        finished_studies=len(results),
        metric=str(settings.metric),
        seeds=seeds,
        folder=folder.path,
    )
    if seeds:
        by_searcher = {searcher: [results[searcher, seed] for seed in seeds] for searcher in plan.searchers}
        over_folds = OverFolds.of(comparison.metric, settings.outer, in_time_order=bool(settings.time))
        comparison.baseline, comparison.searchers = compare_searchers(by_searcher, over_folds)
    return comparison
