"""The searchers side by side. Studies with one seed share their folds, so scores pair up fold by fold."""

from statistics import fmean

from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.study.comparison import Comparison, Standing
from swarmsift.study.estimate import OverFolds
from swarmsift.study.result import Result


def tabulate(folder: ComparisonFolder) -> Comparison:
    plan, studies = folder.read_plan(), folder.studies()
    settings = studies[0].read_settings()
    results = {
        pair: result
        for pair, study in zip(plan.pairs(), studies, strict=True)
        if (result := study.current_result()) and result.budget == settings.budget
    }
    seeds = [seed for seed in plan.seeds if all((searcher, seed) in results for searcher in plan.searchers)]
    comparison = Comparison(
        studies=len(studies),
        finished_studies=len(results),
        metric=str(settings.metric),
        seeds=seeds,
        folder=folder.path,
    )
    if not seeds:
        return comparison

    over_folds = OverFolds.of(settings)
    interval, difference = over_folds.interval, over_folds.difference
    by_searcher = [[results[searcher, seed] for seed in seeds] for searcher in plan.searchers]
    baseline, first = _folds(by_searcher[0], "baseline"), _folds(by_searcher[0], "estimate")
    comparison.baseline = interval(baseline)
    for searcher, runs in zip(plan.searchers, by_searcher, strict=True):
        scores = _folds(runs, "estimate")
        standing = Standing(
            searcher=searcher,
            estimate=interval(scores),
            against_baseline=difference(scores, baseline),
            against_first=difference(scores, first) if comparison.searchers else None,
            n_features=fmean(len(run.features) for run in runs),
            search_score=fmean(run.search_score for run in runs),
        )
        comparison.searchers.append(standing)
    return comparison


def _folds(results: list[Result], figure: str) -> list[float]:
    return [score for result in results for score in getattr(result, figure).folds]
