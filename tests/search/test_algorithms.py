"""The contract that every algorithm keeps."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.planted import PARAMETERS, PROBLEMS, Planted
from swarmsift.search import ALGORITHMS, GA, GOA, PSO, RandomSearch
from swarmsift.spaces import Candidate, Choice, Family, Range, Scored, SearchSpace
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.prepared_fold import prepare_fold
from swarmsift.trainables.selection.rules import RANKINGS, TrainingRows
from swarmsift.trainables.selection.selector import Selector
from swarmsift.trainables.target import Classes
from tests.support import ROOT
from tests.support.searching import SPACE, drive, some_score

VARIANTS = {name: (algorithm, {}) for name, algorithm in ALGORITHMS.items()} | {
    "classic ga": (GA, {"selection": "roulette", "crossover": "one-point", "mutation": "single-bit", "elite": 0}),
    "plain goa": (GOA, {"randomise": False}),
}


@pytest.fixture(params=VARIANTS)
def make(request):
    algorithm, constants = VARIANTS[request.param]
    return lambda space=SPACE, seed=0, **more: algorithm(space, horizon=24, seed=seed, population=6, **constants | more)


def test_the_seed_decides_the_proposals(make):
    assert drive(make()) == drive(make()) != drive(make(seed=1))


def test_proposals_keep_to_the_limits_and_ranges_even_past_the_horizon(make):
    space = SearchSpace("abcdefghij", PARAMETERS, keep="c", min_features=2, max_features=4)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 10)), columns=list(space.features))
    target = Classes.numbered((table.a + table.b > 0).to_numpy(int))
    fold = prepare_fold(CodedTable.of(table), target, Preparation(), np.arange(39), np.array([39]), 0)
    selector = Selector(TrainingRows(lambda: fold, space, RANKINGS["combined"]))
    for candidate in drive(make(space)):
        mask = selector.mask(candidate.rule) if candidate.rule else candidate.mask(10)
        assert 2 <= mask.sum() <= 4
        assert mask[space.features.index("c")]
        assert all(PARAMETERS[name].low <= value <= PARAMETERS[name].high for name, value in candidate.settings)


def test_sift_asks_for_every_size_within_the_limits_and_for_no_other():
    """A rule for any other size would be repaired into a copy of one of these, and waste its trial."""
    space = SearchSpace("abcdefghij", PARAMETERS, keep="c", min_features=2, max_features=4)
    proposed = drive(ALGORITHMS["sift"](space, horizon=24, seed=0, population=6), generations=30)
    assert {candidate.rule.level for candidate in proposed} == {2, 3, 4}


@pytest.mark.parametrize("parameters", [{}, {"C": Choice((1,))}])
def test_a_space_with_one_point_is_searched_without_fuss(make, parameters):
    assert len({candidate[:2] for candidate in drive(make(SearchSpace("a", parameters)))}) == 1


@pytest.mark.parametrize("score", [lambda c: np.nan, lambda c: np.nan if some_score(c) > 0 else 0.5, lambda c: 0.0])
def test_failures_and_flat_scores_do_not_derail_it(make, score):
    proposed = drive(make(), score=score)
    assert all((one.rule or one.size) and np.isfinite(list(one.params.values())).all() for one in proposed)


def test_the_family_is_searched_too_and_decides_which_parameters_a_candidate_has(make):
    families = {"line": Family(("line",)), "curve": Family(("curve",), 0.8)}
    gamma = Range(0.1, 10, log=True, per_feature=True)
    space = SearchSpace("abcdefghij", {"line.C": Range(1, 2), "curve.gamma": gamma}, families=families)
    proposed = drive(make(space))
    assert {tuple(candidate.params) for candidate in proposed} == {("line.C", "model"), ("curve.gamma", "model")}
    for candidate in proposed:
        if candidate.size and candidate.params["model"] == "curve":
            assert 0.099 < candidate.params["curve.gamma"] * candidate.size < 10.01
    assert make(space, start=proposed[-1]).ask()[0] == proposed[-1]


def test_each_family_gets_a_grid_of_its_own_without_duplicates():
    families = {"line": Family(("line",)), "curve": Family(("curve",), 0.8)}
    ranges = {name: Range(1, 2) for name in ("line.C", "curve.C", "curve.gamma")}
    grid = ALGORITHMS["correlation"](SearchSpace("ab", ranges, families=families), horizon=18, seed=0, population=18)
    points = [candidate.params for candidate in grid.ask()]
    assert len({params.get("line.C") for params in points} - {None}) == 9
    assert len({(params.get("curve.C"), params.get("curve.gamma")) for params in points} - {(None, None)}) == 9


def test_a_start_joins_the_first_generation(make):
    start = drive(make(seed=5))[-1]
    assert make(start=start).ask()[0] == start


def test_the_answer_under_a_limit_keeps_to_it(make):
    def resolved(candidate):
        size = min(max(int(candidate.rule.level), 1), 10) if candidate.rule else 0
        return candidate.resolved(np.packbits(np.arange(10) < size).tobytes())

    history = [Scored(resolved(candidate), some_score(candidate)) for candidate in dict.fromkeys(drive(make()))]
    nothing, small, overall = make().choose(history, [0, 5, np.inf])
    assert nothing is None
    assert small.candidate.size <= 5
    assert {small, overall} <= set(history)


def test_it_carries_on_unchanged_after_pickling(make):
    algorithm = make()
    drive(algorithm, 2)
    copy = pickle.loads(pickle.dumps(algorithm))
    assert drive(copy) == drive(algorithm)


def test_misuse_is_an_error(make):
    algorithm = make()
    algorithm.ask()
    with pytest.raises(RuntimeError):
        algorithm.ask()
    with pytest.raises(ValueError, match="scores, got 0"):
        algorithm.tell([])
    with pytest.raises(ValueError, match="populaton"):
        make(populaton=3)


def test_proposals_are_the_same_in_another_process():
    code = (
        "from swarmsift.search import ALGORITHMS\n"
        "from tests.support.searching import SPACE, drive\n"
        "print([drive(algorithm(SPACE, horizon=40, seed=3), 2) for algorithm in ALGORITHMS.values()])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert printed.strip() == str([drive(algorithm(SPACE, horizon=40, seed=3), 2) for algorithm in ALGORITHMS.values()])


@pytest.mark.parametrize("problem", ["8 of 30", "4 pairs of 30", "8 of 30, noisy", "10 of 100"])
@pytest.mark.parametrize("algorithm", [PSO, GA, GOA])
def test_it_beats_random_search_at_an_equal_budget(algorithm, problem):
    def qualities(searcher):
        return np.array([Planted(seed, **PROBLEMS[problem]).solve(searcher, seed) for seed in range(12)])

    gains = qualities(algorithm) - qualities(RandomSearch)
    assert gains.mean() > 3 * gains.std(ddof=1) / np.sqrt(len(gains))


@pytest.mark.parametrize("algorithm", [PSO, GA, GOA])
def test_parameters_are_searched_as_well_as_masks(algorithm):
    def closeness(candidate):
        return -np.abs(SPACE.encode(candidate)[1] - [0.2, 0.7]).sum()

    last = drive(algorithm(SPACE, horizon=300, seed=0), 15, closeness)[-20:]
    assert np.median([closeness(candidate) for candidate in last]) > -0.15  # About -0.6 at random.


@pytest.mark.parametrize("score", [0.9, -0.9])
def test_the_simpler_family_wins_a_near_tie_whatever_the_sign_of_the_scores(score):
    space = SearchSpace(["a"], families={"simple": Family(("simple",)), "complex": Family(("complex",), 1.0)})
    simple, complex_ = (Candidate.of(np.ones(1, bool), params) for params in space.typical_params(1))
    history = [Scored(complex_, score + 1e-4), Scored(simple, score)]
    assert PSO(space, horizon=20, seed=0).choose(history, [np.inf]) == [history[1]]
