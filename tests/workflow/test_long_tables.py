from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import swarmsift
from swarmsift.trainables.folds import rows_of
from swarmsift.workflow.in_memory import make_study
from tests.support.pages import Page
from tests.support.studies import StopAfter, answer
from tests.support.tables import save

OPTIONS = {"target": "outcome", "engine": "inline", "tracking_uri": "none", "independent": True}


def long_table(rows, cut=0.0):
    """The outcome follows a, and the product of b and c."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 6)).round(3), columns=list("abcdef"))
    return table.assign(outcome=(table.a + table.b * table.c + rng.normal(size=rows) / 2 > cut).astype(int))


def spending(data, **options):
    study = make_study(data, **OPTIONS | options)
    scopes = study.problem.scopes
    return scopes[0].inner.shape[1], len(scopes) - 1, study.plan.budget, scopes[0].training_sizes


def test_the_tables_shape_decides_what_the_user_has_left_open():
    assert spending(long_table(10_000)) == (5, 5, 300, [8000])
    assert spending(long_table(12_000)) == (3, 5, 42, [8000, 2000])
    table = long_table(32_000)
    assert spending(table) == (1, 1, 70, [25_600, 6400, 1600])
    assert spending(long_table(32_000, cut=2)) == (1, 3, 70, [25_600, 6400, 1600])
    assert spending(table.assign(day=table.index // 100), time="day")[:2] == (1, 3)
    assert spending(table, folds=4, outer=2, budget=9) == (4, 2, 9, [24_000, 6000, 1500])
    assert spending(table, race=False) == (5, 5, 300, [25_600])


def test_a_study_file_lets_another_table_decide_anew_what_the_first_one_decided():
    long, short = save(long_table(32_000), "long.csv"), save(long_table(500), "short.csv")
    with pytest.raises(swarmsift.Stopped):
        swarmsift.run(long, out="study", observer=StopAfter(1), **OPTIONS)
    study_file = Path("study/study.toml")
    as_it_began = (1, 1, 70, [25_600, 6400, 1600])
    assert spending(study_file) == as_it_began
    assert spending(study_file, table=long) == as_it_began
    assert spending(study_file, table=short) == (5, 5, 300, [400] * 4)
    assert spending(study_file, race=False) == (5, 5, 300, [25_600])
    study_file.write_text(study_file.read_text().replace("outer = 1", "outer = 2", 1))
    assert spending(study_file, table=short) == (5, 2, 300, [400] * 4)


def test_a_rare_class_keeps_all_the_folds_and_its_rows_in_every_sample():
    table = long_table(32_000, cut=4.6)
    scope = make_study(table, **OPTIONS).problem.scopes[0]
    assert table.outcome.sum() < 300
    assert scope.inner.shape[:2] == (3, 5)
    whole, sample, smallest = (rows_of(split) for split in scope.inner[:, 0])
    for side in (0, 1):
        assert set(smallest[side]) <= set(sample[side]) <= set(whole[side])
    assert table.outcome[smallest[0]].sum() == min(100, table.outcome[whole[0]].sum())


def test_a_race_finds_the_columns_says_what_it_chose_and_resumes_exactly():
    table, options = (
        save(long_table(10_500)),
        OPTIONS | {"outer": 2, "holdout": 0.2, "params": {"n_estimators": 60, "learning_rate": 0.2}},
    )
    result = swarmsift.run(table, out="whole", **options)
    assert (result.features, result.race) == (["a", "b", "c"], [2100, 8400])
    assert result.estimate.low > result.linear.high
    assert (
        "candidates race on 2,100 and then 8,400 rows" in Page(result.folder.joinpath("report.html").read_text()).text
    )
    with pytest.raises(swarmsift.Stopped):
        swarmsift.run(table, out="stopped", observer=StopAfter(30), workers=1, **options)
    swarmsift.resume("stopped")
    assert answer("stopped") == answer("whole")
    assert swarmsift.resume("stopped", budget=50).features == ["a", "b", "c"]


def test_one_held_out_part_gives_its_own_auc_with_an_interval_of_about_the_right_width():
    table = long_table(5000)
    result = swarmsift.run(save(table), out="study", model="logistic", outer=1, budget=6, **OPTIONS)
    tested = pd.read_csv(result.folder / "out_of_fold.csv")
    truth, chances = tested.actual.to_numpy(), tested.filter(like="probability").iloc[:, -1].to_numpy()
    assert len(tested) == 1000
    assert result.estimate.mean == pytest.approx(roc_auc_score(truth, chances), abs=1e-4)
    resamples = np.random.default_rng(0).integers(1000, size=(100, 1000))
    error = np.std([roc_auc_score(truth[rows], chances[rows]) for rows in resamples])
    assert 2 * error < result.estimate.high - result.estimate.low < 9 * error
    assert result.stability.index is None
    text = Page(result.folder.joinpath("report.html").read_text()).text
    assert "repeated once, on four fifths of the rows" in text
    assert "outer folds" not in text


def test_one_held_out_part_is_refused_where_it_could_give_no_interval():
    with pytest.raises(swarmsift.InputError, match="too little of 40 rows"):
        make_study(long_table(40), outer=1, **OPTIONS)
    with pytest.raises(swarmsift.InputError, match="no interval on one held-out part"):
        make_study(long_table(500), outer=1, metric=lambda model, X, y: model.score(X, y), **OPTIONS)
