"""LightGBM on a column of many categories."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from swarmsift.trainables.models import CLASSIFIERS
from swarmsift.trainables.preparation import CodedTable
from swarmsift.trainables.prepared_fold import prepare_fold
from swarmsift.trainables.target import Classes

N_ROWS = 3000


def held_out_auc(n_categories, risk):
    rng, model = np.random.default_rng(0), CLASSIFIERS["lightgbm"]
    codes, dose = rng.integers(n_categories, size=N_ROWS), rng.normal(size=N_ROWS)
    labels = risk(2 * rng.normal(size=n_categories)[codes], dose) > rng.logistic(size=N_ROWS)
    table = CodedTable.of(pd.DataFrame({"code": codes.astype(str), "dose": dose, "noise": rng.normal(size=N_ROWS)}))
    train, test = np.split(np.arange(N_ROWS), [2400])
    fold = prepare_fold(table, Classes.numbered(labels.astype(int)), model.preparation, train, test, seed=0)
    scores = model.decide(fold, model.index(fold), np.arange(len(fold.train)), {"num_leaves": 8})
    return roc_auc_score(labels[test], scores)


def test_it_learns_from_categories_of_a_few_rows_each():
    assert held_out_auc(400, lambda effect, dose: effect) > 0.75


def test_it_finds_categories_that_matter_only_with_another_column():
    assert held_out_auc(40, lambda effect, dose: effect * dose) > 0.7
