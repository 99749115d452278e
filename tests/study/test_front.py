"""The front, picking from it, stability, costs, and stopping early."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift import InputError, Stopped
from tests.support.studies import QUICK, StopAfter, answer, candidates, query, result_of, stopped_study, study
from tests.support.tables import clinic, save

SEARCHED = "SELECT count(*) FROM outcomes WHERE purpose IN ('score', 'probe')"
ASSESSED = "SELECT count(*) FROM outcomes WHERE purpose = 'assess'"
PRICES = {"glucose": 40, "ward": 1, "nurse": {"cost": 5, "columns": ["pressure", "smoker"]}}
PRICES |= {f"noise {n}": 2 for n in range(1, 6)}


@pytest.mark.parametrize("searcher", ["sift", "pso", "correlation"])
def test_every_study_has_a_front_with_outer_scores(searcher):
    result = result_of(clinic(300), searcher=searcher, budget=60, outer=3)
    front = {point.limit: point for point in result.front}
    assert {1, 2, 3} <= front.keys()
    assert all(len(point.features) <= point.limit and len(point.estimate.folds) == 3 for point in result.front)
    assert front[1].features == ["glucose"]
    assert front[3].estimate.mean > front[1].estimate.mean + 0.03


@pytest.mark.parametrize(("searcher", "model"), [("sift", "auto"), ("ga", "auto"), ("sift", "svm")])
def test_another_point_becomes_the_model_without_searching(cli, table, searcher, model):
    first = study(table, searcher=searcher, model=model)
    before, [(assessed,)] = (answer("study"), query("study", SEARCHED)), query("study", ASSESSED)
    picked = json.loads(cli("pick", "study", "--max-features", 1, "--json").stdout)
    point = first.front[0]
    assert (picked["features"], picked["params"], picked["pick"]) == (point.features, point.params, 1)
    assert picked["estimate"]["folds"] == point.estimate.folds
    assert all(len(family["features"]) == 1 for family in picked["families"])
    assert len(swarmsift.predict("study", clinic(5)[point.features])) == 5
    assert swarmsift.resume("study").pick == 1
    assert swarmsift.pick("study") == first
    assert (answer("study"), query("study", SEARCHED)) == before
    # All that is new is what each other family gives under this limit, on each outer fold.
    assert query("study", ASSESSED)[0][0] <= assessed + QUICK["outer"] * len(first.families[1:])
    assert "no costs" in cli("pick", "study", "--max-cost", 3).stderr


def test_an_unfinished_study_has_no_point_to_pick(table):
    stopped_study(table)
    with pytest.raises(InputError, match="not finished"):
        swarmsift.pick("study", max_features=1)


def test_stability_counts_the_outer_choices_and_names_stand_ins():
    table = clinic(300)
    table["sugar"] = table.glucose / 18 + np.random.default_rng(1).normal(0, 0.2, 300)
    result = result_of(table, keep="glucose", outer=4, max_features=4)
    masks = pd.DataFrame([dict.fromkeys(chosen, 1) for chosen in result.outer_features]).fillna(0)
    assert {name: share for name, share in result.stability.frequency.items() if share} == masks.mean().to_dict()
    share = masks.to_numpy().sum() / 4 / 10
    assert result.stability.index == pytest.approx(1 - masks.var().sum() / 10 / (share * (1 - share)))
    assert list(result.stability.stand_ins["glucose"]) == ["sugar"]
    assert "smoker" not in result.stability.stand_ins


@pytest.mark.parametrize("searcher", ["sift", "pso", "ga", "goa", "l1"])
def test_a_cap_on_cost_holds_and_a_bundle_is_paid_once(searcher):
    result = study(save(clinic(300)), searcher=searcher, costs=PRICES, max_cost=8, budget=60)
    rows = candidates()
    for chosen, cost in zip(rows.features.map(json.loads), rows.cost, strict=True):
        bundle = 5 * bool({"pressure", "smoker"} & set(chosen))
        assert cost == bundle + sum(PRICES.get(name, 0) for name in chosen) <= 8
    assert {"pressure", "smoker"} <= set(result.features)
    assert all(point.cost <= point.limit <= 8 for point in result.front)
    assert swarmsift.pick("study", max_cost=4).cost <= 4


def test_a_costs_file_is_read_as_people_save_it_and_stays_in_the_study(cli, table):
    noise = "".join(f"Noise {n};2,00 €;\n" for n in range(1, 6))
    Path("costs.csv").write_text(f"Test;Price;Columns\nGLUCOSE;40 €;\nward;1 €;\nnurse;5 €;pressure, smoker\n{noise}")
    from_file, from_dict = study(table, "file", costs="costs.csv"), study(table, "dict", costs=PRICES)
    assert answer("file") == answer("dict")
    assert from_file.cost == from_dict.cost > 0
    Path("costs.csv").write_text("column,cost\nglucos,4\n")
    assert swarmsift.resume("file", budget=50).cost > 0
    assert "Did you mean 'glucose'" in cli("run", table, "--target", "outcome", "--costs", "costs.csv").stderr


def test_a_stalled_search_is_finished_and_extends_alike_whenever_it_is_asked_to(table):
    options = {"searcher": "ga", "budget": 5000, "patience": 40}
    result = study(table, "finished", **options)
    assert (result.stopped_by, result.estimate is None) == ("stall", False)
    assert result.proposals == len(rows := candidates("finished")) < 1000
    assert len(rows) - rows.score.idxmax() > 40
    assert swarmsift.resume("finished", budget=6000).proposals > result.proposals

    stopped_study(table, **options)
    with pytest.raises(Stopped):
        swarmsift.resume("study", budget=6000, observer=StopAfter(150))
    swarmsift.resume("study")
    assert answer("study") == answer("finished")


def test_a_cap_between_two_limits_takes_the_next_point_if_its_model_is_that_cheap():
    front = study(save(clinic(300)), costs=PRICES, budget=60).front
    point = next(one for before, one in itertools.pairwise(front) if before.limit < one.cost < one.limit)
    assert swarmsift.pick("study", max_cost=point.cost).features == point.features
