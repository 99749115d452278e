"""The headline and the bound for skipping columns are those of a model of the delivered size."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.engines.inline import InlineEngine
from swarmsift.report import words
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import QUICK, result_of
from tests.support.tables import clinic, shared

TEST_PRICES = dict(zip(map(str, range(1, 14)), [1, 1, 1, 1, 7, 5, 16, 103, 87, 87, 87, 101, 103], strict=True))


def genes(seed):
    """64 rows of four classes, each of which moves 40 of 400 genes a little."""
    labels = np.arange(64) % 4
    table = np.random.default_rng(seed).normal(size=(64, 400))
    table[:, :160] += 0.8 * (np.arange(160) % 4 == labels[:, None])
    return pd.DataFrame(table).assign(outcome=[f"type {label}" for label in labels])


def test_the_headline_of_a_wide_table_is_the_fronts_at_the_delivered_size():
    # The budget ends with the ladder, so the delivered size is one of the front's.
    result = result_of(genes(0), model="logistic", outer=4, budget=15)
    assert max(map(len, result.outer_features)) <= len(result.features)
    point = [point for point in result.front if point.limit <= len(result.features)][-1]
    assert (result.estimate, result.difference) == (point.estimate, point.difference)


@pytest.mark.parametrize("searcher", ["sift", "pso", "l1"])
def test_no_outer_answer_is_larger_than_the_delivered_model_even_where_its_own_choice_is(searcher):
    larger_own_choices = 0
    for seed in range(4):
        options = QUICK | {"model": "logistic", "searcher": searcher, "seed": seed, "outer": 4}
        study = make_study(clinic(150, seed), **options)
        result = study.run(InlineEngine(1))
        assert max(map(len, result.outer_features)) <= len(result.features)
        searches = study._searches.validation.searches
        larger_own_choices += sum(search.best.candidate.size > len(result.features) for search in searches)
    assert larger_own_choices


def test_with_costs_the_bound_rests_on_answers_that_are_no_dearer():
    data = shared("processed.cleveland.data")
    names = make_study(data, target=14, positive="1,2,3,4").problem.features.columns
    prices = {name: TEST_PRICES["".join(filter(str.isdigit, name))] for name in names}
    options = {"target": 14, "positive": "1,2,3,4", "costs": prices, "model": "svm", "budget": 120, "outer": 5}
    results = [result_of(data, **options, folds=5, seed=seed) for seed in range(3)]
    assert any(result.cost < sum(prices.values()) for result in results)
    for result in results:
        assert all(sum(prices[name] for name in chosen) <= result.cost for chosen in result.outer_features)
        assert result.difference.folds == pytest.approx(np.subtract(result.estimate.folds, result.baseline.folds))


def test_a_size_that_was_lucky_on_shuffled_labels_does_not_raise_the_estimate():
    estimates, doubts = [], 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(80, 30))).assign(outcome=rng.permutation(np.arange(80) % 2))
        study = make_study(table, **QUICK | {"model": "logistic", "seed": seed, "outer": 4, "budget": 30})
        result = study.run(InlineEngine(1))
        of_own_choices = np.mean([search.ending().score for search in study._searches.validation.searches])
        assert result.estimate.mean <= of_own_choices + 1e-12 or result.estimate.low > 0.5
        assert "skip" not in words.verdict(result) or not result.size_in_doubt
        estimates.append(result.estimate.mean)
        doubts += result.size_in_doubt
    assert doubts
    assert np.mean(estimates) < 0.55  # The mean of twelve has a spread of 0.03.
