"""The front: what a study would answer under each limit on the size or the cost."""

from typing import Any, NamedTuple

from swarmsift.spaces import Scored, SearchSpace
from swarmsift.study.estimate import OuterValidation
from swarmsift.study.result import Point
from swarmsift.study.search import UNLIMITED, Search


class Selection(NamedTuple):
    """A candidate as a result states it."""

    features: list[str]
    params: dict[str, Any]
    cost: float | None
    search_score: float


def describe_choice(space: SearchSpace, answer: Scored) -> Selection:
    candidate = answer.candidate
    cost = space.price(candidate) if space.costs else None
    return Selection(candidate.pick(space.features), candidate.params, cost, answer.score)


def trace_front(main: Search, validation: OuterValidation | None) -> list[Point]:
    """A point for each limit that every search could meet, unless it only repeats the one before."""
    outer = validation.searches if validation else []
    points = []
    previous_answers = None
    for limit, answer in main.answers.items():
        if limit == UNLIMITED or not all(search.was_tested_under(limit) for search in outer):
            continue
        answers = [search.answers[limit] for search in [main, *outer]]
        if answers != previous_answers or limit == main.plan.pick:
            point = Point(limit=limit, **describe_choice(main.plan.space, answer)._asdict())
            if validation:
                point.estimate = validation.estimate_under(limit)
                point.difference = validation.difference(point.estimate, validation.baseline)
            points.append(point)
        previous_answers = answers
    return points
