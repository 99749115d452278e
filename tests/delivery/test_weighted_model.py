"""With row weights, the delivered model is the one that the search scored, and is still made of stock parts."""

from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn import config_context

from swarmsift.delivery.fitting import fit_member, fit_model
from swarmsift.delivery.model import TRUSTED_TYPES
from swarmsift.trainables.preparation import CodedTable
from swarmsift.trainables.prepared_fold import prepare_fold
from tests.support.problems import AS_SUITS, CHOSEN, set_up
from tests.support.tables import clinic


def weighted_average(is_quantity):
    """Of the linear model, the SVM and LightGBM. The wards are so many that they get target means."""
    rng = np.random.default_rng(0)
    table = clinic(240).assign(ward=[f"ward {number}" for number in rng.integers(40, size=240)])
    if is_quantity:
        table["outcome"] = table.glucose + 9 * table["noise 1"]
    problem, candidate = set_up("average", table, "r2" if is_quantity else "roc_auc", preparation=AS_SUITS)
    return replace(problem, target=replace(problem.target, weights=rng.lognormal(-0.5, 1, 240))), candidate


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("is_quantity", [False, True])
def test_each_delivered_member_scores_as_its_kernel_did(is_quantity, routing):
    problem, candidate = weighted_average(is_quantity)
    table, rows = problem.features[CHOSEN], np.arange(240)
    members = problem.members(candidate)
    assert len(members) == 3
    for member in members:
        model, preparation = member.model, problem.preparation_for(member.model)
        fold = prepare_fold(CodedTable.of(table), problem.target, preparation, rows, rows, problem.seed_of(0))
        searched = model.decide(fold, model.index(fold), np.arange(len(fold.train)), member.params)[:, 0]
        with config_context(enable_metadata_routing=routing):
            delivered = fit_member(problem, member, CHOSEN)
            scores = delivered.predict(table) if is_quantity else delivered.decision_function(table)
        np.testing.assert_allclose(scores, searched, atol=0.01 * searched.std())


def test_a_weighted_model_is_saved_with_trusted_types_alone():
    problem, candidate = weighted_average(is_quantity=True)
    model, table = fit_model(problem, candidate, None, np.array([])), problem.features[CHOSEN]
    loaded = skops.io.loads(skops.io.dumps(model), trusted=TRUSTED_TYPES)
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table))
