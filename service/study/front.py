"""The front: what a study would answer under each limit on the size or the cost."""

from typing import Any, NamedTuple

from swarmsift.spaces import Scored, SearchSpace, stated_params
from swarmsift.study.estimate import OuterValidation
from swarmsift.study.result import Point
from swarmsift.study.search import UNLIMITED, Search


class StatedChoice(NamedTuple):
    """A candidate as a result states it."""

    features: list[str]
    model: str
    params: dict[str, Any]
    cost: float | None
    search_score: float


def describe_choice(space: SearchSpace, answer: Scored, only_model: str) -> StatedChoice:
    """`only_model` names the model of a search that has no families."""
    candidate = answer.candidate
    cost = space.price(candidate) if space.costs else None
    model = space.family_of(candidate) or only_model
    params = stated_params(candidate.params) if space.families else candidate.params
    return StatedChoice(candidate.feature_names(space.features), model, params, cost, answer.score)


def trace_front(main: Search, validation: OuterValidation | None, only_model: str) -> list[Point]:
    """A point for each limit that every search could meet, unless it only repeats the one before."""
    outer = validation.searches if validation else []
    points = []
    previous_answers = None
    for limit, answer in main.answers.items():
        if limit == UNLIMITED or not all(search.was_tested_under(limit) for search in outer):
            continue
        answers = [search.answers[limit] for search in [main, *outer]]
        if answers != previous_answers or limit == main.plan.pick:
            point = Point(limit=limit, **describe_choice(main.plan.space, answer, only_model)._asdict())
            if validation:
                point.estimate = validation.estimate_under(limit)
                point.difference = validation.difference(point.estimate, validation.baseline)
            points.append(point)
        previous_answers = answers
    return points
