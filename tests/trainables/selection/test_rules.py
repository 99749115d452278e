from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

from swarmsift.spaces import Costs, Rule, SearchSpace
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.prepared_fold import prepare_fold
from swarmsift.trainables.selection.rules import RANKINGS, RULES, TrainingRows
from swarmsift.trainables.selection.selector import Selector
from swarmsift.trainables.target import Classes, Quantity


@pytest.fixture(scope="module")
def fold():
    """a and c matter. b and d are their blurred copies, and e and f a pair that does not."""
    a, c, e, *blur = np.random.default_rng(0).normal(size=(6, 400))
    table = pd.DataFrame({"a": a, "b": a + blur[0], "c": c, "d": c + blur[1], "e": e, "f": e + blur[2]})
    target = Classes.numbered((2 * a + c > 0).astype(int))
    return prepare_fold(CodedTable.of(table), target, Preparation(), np.arange(399), np.array([399]), 0)


def picked(fold, rule, **limits):
    rows = TrainingRows(lambda: fold, SearchSpace("abcdef", **limits), RANKINGS["combined"])
    return "".join(np.array(list("abcdef"))[Selector(rows).mask(rule)])


@pytest.mark.parametrize("C", [0.005, 0.05, 5])
def test_l1_keeps_the_features_that_have_a_weight(fold, C):
    weights = LinearSVC(penalty="l1", dual=False, C=C, random_state=0).fit(fold.train.T, fold.target.labels).coef_[0]
    assert picked(fold, Rule("l1", C)) == "".join(np.array(list("abcdef"))[weights != 0])


def test_a_penalty_that_removes_every_feature_leaves_the_best_one(fold):
    assert picked(fold, Rule("l1", 1e-9)) == "a"


def test_the_correlation_filter_keeps_the_better_of_each_pair(fold):
    assert picked(fold, Rule("correlation")) in ("ace", "acf")


@pytest.mark.parametrize("rule", [Rule("top", 1), Rule("top", 6), Rule("l1", 1e-9), Rule("l1", 9), Rule("correlation")])
def test_every_rule_keeps_to_the_limits(fold, rule):
    assert picked(fold, rule, keep="f", min_features=2, max_features=2) == "af"
    costs = Costs(6, [(9, [0]), (2, [1, 2]), (1, [3]), (1, [4]), (1, [5])])
    assert 0 < costs.total(np.isin(list("abcdef"), list(picked(fold, rule, costs=costs, max_cost=3)))) <= 3


def test_the_thrifty_ranking_puts_off_a_dear_feature(fold):
    costs = Costs(6, [(100, [0]), *((1, [feature]) for feature in range(1, 6))])
    assert picked(fold, Rule("top", 1), costs=costs) == "a"
    assert picked(fold, Rule("thrifty", 1), costs=costs) in "bc"


@pytest.mark.parametrize("is_quantity", [False, True])
@pytest.mark.parametrize("rule", [Rule("l1", 0.002), Rule("l1", 0.02), Rule("correlation")])
def test_whole_number_weights_select_as_repeated_rows_do(fold, rule, is_quantity):
    a, _, _, _, e, _ = fold.train.astype(float)
    is_heavy = np.arange(399) < 80
    labels, counts = np.where(is_heavy, e, a), np.where(is_heavy, 12, 1)
    target = Quantity(labels) if is_quantity else Classes.numbered((labels > 0).astype(int))

    def selection(**fields):
        rows = TrainingRows(lambda: replace(fold, **fields), SearchSpace("abcdef"), RANKINGS["combined"])
        return RULES[rule.name](rows).select(rule.level)

    weighted = selection(target=replace(target, weights=counts.astype(float)))
    rows = np.arange(399).repeat(counts)
    np.testing.assert_array_equal(weighted, selection(train=fold.train[:, rows], target=target.take(rows)))
    assert (weighted.preference.argmax(), selection(target=target).preference.argmax()) == (4, 0)
