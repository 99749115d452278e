import math

import numpy as np
import pytest

from swarmsift.search import Sift
from swarmsift.search.race import usual_quotas
from swarmsift.spaces import Choice, Family, Range, Scored, SearchSpace

SHARES = (1, 1 / 4, 1 / 16)
LEAVES = Range(4, 255, log=True, integer=True, typical=64, growth=0.5)


def space_of(parameters, sizes=(24_000, 6000, 1500), **limits):
    return SearchSpace([f"x{n}" for n in range(30)], parameters, partitions=3, sample_sizes=sizes, **limits)


def race(space, score, budget=70):
    algorithm, history = Sift.suited_to(space)(space, horizon=budget, seed=0), []
    while len(history) < budget:
        generation = algorithm.ask()
        scores = [score(candidate) for candidate in generation]
        algorithm.tell(scores)
        for candidate, own in zip(generation, scores, strict=True):
            size = int(candidate.rule.level) if candidate.rule else 30
            history.append(Scored(candidate.resolved(np.packbits(np.arange(30) < size).tobytes()), own))
    return algorithm, history[:budget]


def eight_useful_columns(candidate):
    """More rows score higher, and want more leaves."""
    share = SHARES[candidate.partition]
    misfit = math.log(candidate.params["leaves"] / (150 * share**0.5)) ** 2
    return 0.5 + 0.03 * min(candidate.rule.level, 8) + 0.05 * share - 0.02 * misfit


def test_few_candidates_meet_all_the_rows_and_the_best_of_them_wins():
    algorithm, history = race(space_of({"leaves": LEAVES}), eight_useful_columns)
    assert [trial.candidate.partition for trial in history] == [2] * 28 + [1] * 28 + [0] * 14
    assert history[0].candidate.params == {"leaves": 16}
    small, best = algorithm.choose(history, [2, math.inf])
    assert (best.candidate.partition, best.candidate.size) == (0, 8)
    assert best.candidate.params["leaves"] == pytest.approx(150, rel=0.25)
    assert (small.candidate.partition, small.candidate.size) == (1, 2)


def test_a_lucky_score_on_a_sample_does_not_win():
    def score(candidate):
        return 0.99 if candidate.partition and candidate.rule.level == 8 else eight_useful_columns(candidate) - 0.1

    algorithm, history = race(space_of({"leaves": LEAVES}), score)
    assert algorithm.choose(history, [math.inf])[0].score < 0.9


@pytest.mark.parametrize("budget", [1, 2, 5, 300])
@pytest.mark.parametrize(
    "parameters", [{}, {"kind": Choice(("a", "b"))}, {"leaves": LEAVES}], ids=["none", "choice", "range"]
)
@pytest.mark.parametrize(
    "limits", [{}, {"max_features": 1}, {"keep": [f"x{n}" for n in range(30)]}], ids=["free", "one", "all"]
)
def test_any_budget_is_used_up_within_the_limits(budget, parameters, limits):
    space = space_of(parameters, **limits)
    algorithm, history = race(space, lambda candidate: 0.7, budget)
    assert all(space.min_size <= trial.candidate.size <= space.max_size for trial in history)
    assert algorithm.choose(history, [math.inf])[0]
    assert history[-1].candidate.partition == 0


def test_it_moves_away_from_settings_that_fail():
    space = space_of({"components": Range(1, 30, integer=True)})
    _, history = race(space, lambda candidate: 0.7 if candidate.params["components"] < 5 else math.nan)
    assert any(trial.score == 0.7 and trial.candidate.partition == 0 for trial in history)


def test_on_a_million_rows_only_the_leader_meets_them_all_with_its_settings_grown_and_as_they_were():
    sizes = (800_000, 200_000, 50_000)
    _, history = race(space_of({"leaves": LEAVES}, sizes), eight_useful_columns, sum(usual_quotas(sizes)))
    assert [trial.candidate.partition for trial in history] == [2] * 28 + [1] * 8 + [0] * 2
    grown, as_before = (trial.candidate for trial in history[-2:])
    assert grown.size == as_before.size == 8
    assert grown.params["leaves"] == pytest.approx(2 * as_before.params["leaves"], abs=1)


@pytest.mark.parametrize(("leader", "finalists"), [("trees", {"trees"}), ("linear", {"linear", "trees"})])
def test_a_simpler_family_drops_out_once_the_most_flexible_has_led_twice(leader, finalists):
    families = {"linear": Family(("linear",), 0.0), "trees": Family(("trees",), 0.8)}
    space = space_of({"trees.leaves": LEAVES}, families=families)
    _, history = race(space, lambda candidate: 0.7 + 0.1 * (space.family_of(candidate) == leader))
    assert {space.family_of(trial.candidate) for trial in history if trial.candidate.partition == 0} == finalists
