"""sift on score surfaces with a known peak, and in whole studies."""

import math

import numpy as np
import pandas as pd
import pytest

import swarmsift
from benchmarks.quality.tables import load
from swarmsift.search import GA, GOA, PSO, Sift
from swarmsift.spaces import Candidate, Choice, Family, Range, Rule, Scored, SearchSpace
from swarmsift.spaces.costs import Costs

WIDTH = 60
PARAMETERS = {"C": Range(0.1, 1000, log=True, typical=1), "kind": Choice(tuple("abcdef"))}


def make_space(parameters=PARAMETERS, partitions=4, **limits):
    return SearchSpace(map(str, range(WIDTH)), parameters, partitions=partitions, **limits)


def resolved(candidate):
    return candidate.resolved(np.packbits(np.arange(WIDTH) < candidate.rule.level).tobytes())


def peaked(candidate):
    """Seven columns are enough, and the best settings are far from the typical ones."""
    params = candidate.params
    return 0.9 - 0.03 * max(7 - candidate.rule.level, 0) - 0.02 * abs(math.log10(params["C"] / 50))


def search(score, space=None, budget=300, seed=0, **constants):
    algorithm, proposed = Sift(space or make_space(), horizon=budget, seed=seed, **constants), []
    while len(proposed) < budget:
        generation = [Scored(resolved(candidate), score(candidate)) for candidate in algorithm.ask()]
        algorithm.tell([one.score for one in generation])
        proposed += generation
    return algorithm, [one for one in proposed[:budget] if not math.isnan(one.score)]


def answer(score, **options):
    algorithm, history = search(score, **options)
    return algorithm.choose(history, [math.inf])[0].candidate


def trials(size, scores, C=1.0):
    """A point's scores on partitions 0, 2, 3."""
    candidates = [Candidate.by_rule(Rule("top", size), {"C": C, "kind": "a"}, partition) for partition in (0, 2, 3)]
    return [Scored(resolved(candidate), score) for candidate, score in zip(candidates, scores, strict=False)]


def chosen_size(history, limit=math.inf, space=None, **constants):
    return Sift(space or make_space(), horizon=1, seed=0, **constants).choose(history, [limit])[0].candidate.size


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_settings_far_from_the_typical(seed):
    assert peaked(answer(peaked, seed=seed)) > 0.895


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_size_that_is_not_on_the_ladder(seed):
    assert answer(lambda one: 0.9 - 0.03 * max(7 - one.rule.level, 0), seed=seed).size == 7


def test_disastrous_settings_do_not_hide_the_best():
    assert peaked(answer(lambda one: -1e6 if one.params["C"] > 150 else peaked(one))) > 0.89


def test_it_reaches_every_value_of_a_choice():
    assert answer(lambda candidate: peaked(candidate) + 0.05 * (candidate.params["kind"] == "f")).params["kind"] == "f"


def test_the_unit_of_the_metric_changes_nothing():
    assert answer(lambda one: peaked(one) - 1) == answer(lambda one: (peaked(one) - 1) * 2**15)


@pytest.mark.parametrize("level", [-3.0, 0.0, 0.5])
def test_equal_scores_give_the_smallest_subset(level):
    assert answer(lambda _: level, space=make_space(min_features=3)).size == 3


@pytest.mark.parametrize("budget", [14, 40, 300])
def test_the_history_covers_the_ladder(budget):
    _, history = search(peaked, budget=budget)
    assert {one.candidate.size for one in history} >= set(make_space().round_sizes())


def test_a_tiny_budget_sees_small_and_large_subsets():
    assert answer(peaked, budget=1).size == WIDTH
    assert min(one.candidate.size for one in search(peaked, budget=3)[1]) <= 5


def test_the_budget_is_spent_on_distinct_candidates_and_leaves_a_partition_for_calibration():
    candidates = [one.candidate for one in search(peaked)[1]]
    assert len(set(candidates)) > 250
    assert {candidate.partition for candidate in candidates} == {0, 2, 3}
    assert {one.candidate.partition for one in search(peaked, make_space(partitions=1))[1]} == {0}


def test_sizes_keep_to_the_limits():
    sizes = {one.candidate.size for one in search(peaked, make_space(min_features=4, max_features=6))[1]}
    assert sizes == {4, 5, 6}


def test_failures_are_searched_around():
    assert answer(lambda one: math.nan if one.rule.level < 9 or one.partition == 3 else peaked(one)).size in range(
        9, 16
    )


def test_a_lone_peak_loses_to_a_plateau():
    def point(C, mean):
        return trials(5, mean + 0.02 * np.roll([1, 0, -1], len(str(C))), C)

    plateau = [trial for C in (0.5, 0.75, 1.125, 2.0) for trial in point(C, 0.85)]
    peak = [trial for C in (300.0, 350.25, 500.0) for trial in point(C, 0.78)] + point(400.0, 0.86)
    (best,) = Sift(make_space(), horizon=1, seed=0).choose(plateau + peak, [math.inf])
    assert best in plateau


def test_one_lucky_partition_does_not_win():
    assert chosen_size(trials(5, [0.80, 0.80, 0.80]) + trials(4, [0.84, 0.74, 0.74]), limit=10) == 5


def test_a_point_scored_only_on_a_kind_partition_does_not_win():
    history = trials(5, [0.85, 0.80, 0.80]) + trials(6, [0.83, 0.78, 0.78]) + trials(4, [0.84])
    assert chosen_size(history, 10, luck=0) == 5


def noisy_curve(noise, means):
    offsets = [noise * np.roll([1, 0, -1], turn) for turn in range(len(means))]
    return [trial for size, own in zip(means, offsets, strict=True) for trial in trials(size, means[size] + own)]


def test_where_useless_columns_plainly_hurt_more_columns_need_a_clearer_gain_when_scores_are_noisy():
    means = {3: 0.80, 30: 0.82, WIDTH: 0.4}
    assert (chosen_size(noisy_curve(0.001, means)), chosen_size(noisy_curve(0.03, means))) == (30, 3)


def test_elsewhere_a_tiny_subset_that_leads_within_the_noise_is_taken_to_be_lucky():
    means = {1: 0.70, 2: 0.81, 3: 0.80, 5: 0.80, 8: 0.80, 15: 0.80, 30: 0.80, WIDTH: 0.80}
    assert chosen_size(noisy_curve(0.0005, means)) == 2
    assert 5 <= chosen_size(noisy_curve(0.02, means)) <= 15
    assert chosen_size(noisy_curve(0.02, means), limit=5) == 5


def test_it_leaves_typical_settings_that_fail_and_seldom_returns_to_them():
    space = make_space({"components": Range(1, 30, integer=True)}, max_features=12)

    def score(candidate):
        components = candidate.params["components"]
        return math.nan if components > candidate.rule.level else 0.5 + 0.01 * components

    successes = [len(search(score, space, seed=seed)[1]) for seed in range(10)]
    assert min(successes) > 150


def test_flexible_settings_are_tried_together_at_the_leading_size():
    ranges = {name: Range(0.001, 1000, log=True, typical=1, flexible=(100, 0.01)) for name in "abcd"}

    def score(candidate):
        return 0.8 - 0.1 * abs(candidate.rule.level - 5) + 0.1 * (set(candidate.params.values()) == {0.01})

    chosen = answer(score, space=make_space(ranges))
    assert (chosen.size, set(chosen.params.values())) == (5, {0.01})


FAMILIES = {"line": Family(("line",)), "curve": Family(("curve",), 0.8), "both": Family(("line", "curve"), 1.0)}
FAMILY_SPACE = make_space({"line.C": PARAMETERS["C"], "curve.gamma": Range(0.1, 10, log=True)}, families=FAMILIES)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_clearly_better_family_wins_and_a_candidate_has_only_its_own_parameters(family):
    chosen = answer(lambda one: 0.8 + 0.02 * (one.params["model"] == family), space=FAMILY_SPACE)
    assert chosen.params["model"] == family
    assert {name.partition(".")[0] for name in chosen.params} == {"model", *FAMILIES[family].members}


def test_a_search_too_short_for_the_ladder_tries_each_family():
    space = make_space({}, families={name: Family((name,)) for name in "abc"})
    assert {one.params["model"] for one in Sift(space, horizon=3, seed=0).ask()[:3]} == set("abc")


def test_the_simpler_family_wins_where_next_to_nothing_is_gained():
    chosen = answer(lambda one: 0.8 + 0.0003 * (one.params["model"] != "line"), space=FAMILY_SPACE)
    assert chosen.params["model"] == "line"


def test_under_a_limit_the_best_score_wins_whatever_its_size():
    history = trials(3, [0.800] * 3) + trials(10, [0.801] * 3)
    assert [chosen_size(history, limit) for limit in (9, 10, math.inf)] == [3, 10, 3]


def test_a_dear_column_must_earn_more_than_a_cheap_one():
    history = trials(3, [0.800] * 3) + trials(4, [0.802] * 3)
    dear = Costs(WIDTH, [(1000 if feature == 3 else 1, [feature]) for feature in range(WIDTH)])
    assert (chosen_size(history), chosen_size(history, space=make_space(costs=dear))) == (4, 3)


@pytest.mark.parametrize("algorithm", [PSO, GA, GOA])
def test_swarms_start_small_unless_told_otherwise(algorithm):
    def sizes(**constants):
        first = algorithm(make_space(min_features=2), horizon=300, seed=0, population=300, **constants).ask()
        return np.percentile([candidate.size for candidate in first], [0, 50, 100])

    assert sizes() == pytest.approx([2, 11, WIDTH], abs=3)
    assert sizes(first_masks="coin-flips") == pytest.approx([20, 30, 40], abs=4)


def study(tmp_path, values, target, **options):
    frame = pd.DataFrame(values).add_prefix("x").assign(y=target)
    return swarmsift.run(frame, target="y", engine="inline", tracking_uri="none", out=tmp_path / "study", **options)


def test_a_study_finds_pairs_that_no_single_column_shows(tmp_path):
    table = load("pairs", tmp_path, seed=7)
    result = study(tmp_path, table.values, table.target, searcher="sift", outer=0)
    assert set(result.features) == {f"x{column}" for column in np.flatnonzero(table.signal >= 0)}
    assert {1, 2, 4} <= {point.limit for point in result.front}


def test_shuffled_labels_give_chance(tmp_path):
    rng = np.random.default_rng(0)
    result = study(tmp_path, rng.normal(size=(300, 200)), rng.permutation(300) % 2, searcher="sift", budget=60)
    assert result.estimate.mean == pytest.approx(0.5, abs=0.1)  # Three standard errors.
