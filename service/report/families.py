"""The sentences about a result's model family, and about the families that it was chosen over."""

from itertools import groupby
from typing import Any

from swarmsift.report.names import listed
from swarmsift.report.panels import place
from swarmsift.report.words import assignments, joined, plain, scale_of
from swarmsift.spaces import model_of, own_params
from swarmsift.study.result import FamilyResult, Point, Result
from swarmsift.trainables.families import AVERAGE


def was_chosen(result: Result) -> bool:
    """Whether the search had a choice of family."""
    return len(result.families) > 1


def settings(model: str, params: dict[str, Any]) -> str:
    """An average's are given member by member."""
    if model != AVERAGE:
        return assignments(params)
    members = sorted({model_of(name) for name in params}, key=lambda member: (len(own_params(member, params)), member))
    return joined([f"{member} ({assignments(own_params(member, params))})" for member in members])


def with_settings(model: str, params: dict[str, Any]) -> str:
    if model == AVERAGE:
        return f"average of {settings(model, params)}"
    return ", ".join(filter(None, [plain(model), settings(model, params)]))


def winner_first(result: Result) -> list[FamilyResult]:
    return sorted(result.families, key=lambda family: family.model != result.model)


def scores(result: Result) -> str:
    """Such as "svm 0.91, logistic 0.89": the estimates or, without any, the search's scores. The chosen comes first."""
    scale, parts = scale_of(result), []
    for family in winner_first(result):
        if family.estimate:
            score = scale.number(family.estimate.mean)
        else:
            score = "not tested" if result.estimate else scale.number(family.search_score)
        parts.append(f"{plain(family.model)} {score}")
    return ", ".join(parts)


def choice(result: Result) -> str:
    """Empty for a study of one model."""
    if not was_chosen(result):
        return ""
    title, chosen = scale_of(result).title, f"The search chose {plain(result.model)}."
    if result.estimate:
        return f"{title} on unseen rows, if one family were always taken: {scores(result)}. {chosen}"
    return f"The search's own {title}, by model family: {scores(result)}. {chosen}"


def baseline_name(result: Result) -> str:
    return "The same choice of models" if was_chosen(result) else "The same model"


def along_front(result: Result, points: list[Point]) -> str:
    """Such as "1: 0.80, 3: 0.85 (logistic); 5: 0.87 (svm)"."""
    scale, runs = scale_of(result), []
    for model, run in groupby(points, key=lambda point: point.model):
        means = ", ".join(f"{place(one):,g}: {scale.number(one.estimate.mean)}" for one in run if one.estimate)
        runs.append(f"{means} ({plain(model)})" if was_chosen(result) else means)
    return "; ".join(runs)


def informative_gaps(result: Result) -> str:
    if not result.informative_gaps:
        return ""
    return (
        f"A gap in {listed(result.informative_gaps)} says something about the target, and the model uses that. "
        "It holds only while values go missing for the same reasons."
    )
