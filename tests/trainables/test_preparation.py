from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import skew
from sklearn import config_context

from swarmsift.trainables import prepared_fold
from swarmsift.trainables.gaps import informative_gaps
from swarmsift.trainables.normal_scores import find_knots
from swarmsift.trainables.preparation import CodedTable, ColumnKind, Preparation
from swarmsift.trainables.prepared_fold import prepare_fold
from swarmsift.trainables.target import Classes, Quantity

TRAIN, TEST = np.arange(200), np.arange(200, 260)
NORMAL_SCORES = Preparation(scaler="normal-scores", encoding="mixed", gaps="mark")
PREPARATIONS = [
    Preparation(),
    Preparation("mean", "min-max", "ordinal"),
    Preparation("mode", "none", impute_by={"dose": "ward", "age": "stays"}),
    NORMAL_SCORES,
    Preparation(scaler="normal-scores", impute_by={"dose": "ward"}),
    Preparation(scaler="none", encoding="native", gaps="native"),
    Preparation(scaler="none", encoding="native", gaps="mark"),
    Preparation(scaler="normal-scores", encoding="native", gaps="native"),
]


def messy(seed=0):
    """Skew, ties at zero, a constant, unseen and many categories, and gaps of which only the dose's mean something."""
    rng = np.random.default_rng(seed)
    labels = np.arange(260) % 2
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, 260),
            "code": pd.Series([f"code {number}" for number in rng.integers(80, size=260)], dtype=object),
            "dose": rng.lognormal(0, 1.5, 260),
            "fixed": 7.0,
            "stays": rng.poisson(0.3, 260).astype(float),
            "ward": pd.Series(rng.choice(["east", "west", "north"], 260), dtype=object),
        }
    )
    table.loc[(labels == 1) & (rng.random(260) < 0.4), "dose"] = np.nan
    table.loc[:19, ["age", "ward"]] = np.nan
    table.loc[TEST[0], "ward"] = "unseen"
    table.loc[TEST[1], "stays"] = np.nan
    return table, Classes.numbered(labels)


def prepared(table, target, preparation):
    return prepare_fold(CodedTable.of(table), target, preparation, TRAIN, TEST, seed=0)


@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_a_long_table_prepared_feature_by_feature_gives_the_same_fold(preparation, monkeypatch):
    whole = prepared(*messy(), preparation)
    monkeypatch.setattr(prepared_fold, "MANY_ROWS", 0)
    in_pieces = prepared(*messy(), preparation)
    for name in ("train", "test", "column_feature", "column_kind", "offsets"):
        np.testing.assert_allclose(getattr(in_pieces, name), getattr(whole, name), atol=1e-6, err_msg=name)


def with_weights(target, weights):
    return replace(target, weights=np.asarray(weights, float))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).lognormal(size=260)], ids=["plain", "weighted"])
@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_prepared_folds_are_what_the_delivered_transformer_gives(preparation, weights):
    table, target = messy()
    target = replace(target, weights=weights)
    fold, training = prepared(table, target, preparation), table.iloc[TRAIN]
    for number, name in enumerate(table):
        transformer, training_rows = preparation.fitted(training, target.take(TRAIN), [name])
        expected, columns = (training_rows, transformer.transform(table.iloc[TEST])), fold.column_feature == number
        for side, theirs in zip((fold.train, fold.test), expected, strict=True):
            np.testing.assert_allclose(fold.restored(side, columns.nonzero()[0]), theirs, atol=1e-5, rtol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_a_lone_row_of_gaps_is_prepared_as_among_others_though_pandas_then_types_its_text_as_floats(preparation):
    table, target = messy()
    table.loc[TEST[0]] = np.nan
    training = table.iloc[TRAIN]
    transformer = preparation.transformer(training, target.take(TRAIN), list(table)).fit(training, target.labels[TRAIN])
    alone = pd.DataFrame([dict.fromkeys(table, np.nan)])
    np.testing.assert_array_equal(transformer.transform(alone), transformer.transform(table.iloc[TEST])[:1])


def test_native_gaps_are_filled_only_in_a_column_that_had_none_to_learn_from():
    table = pd.DataFrame({"complete": [70, 80, 120, np.nan], "gapped": [1, np.nan, 3, np.nan]})
    preparation, target = Preparation(scaler="none", gaps="native"), Quantity(np.arange(4.0))
    fold = prepare_fold(CodedTable.of(table), target, preparation, np.arange(3), np.array([3]), seed=0)
    np.testing.assert_array_equal(fold.test[:, 0], [80, np.nan])


def test_a_grouped_mean_comes_from_training_rows_with_the_same_or_the_nearest_value():
    table = pd.DataFrame({"by": [1, 1, 5, 5, 1, 5, 4.5, 1], "value": [10, 20, 70, np.nan, np.nan, np.nan, np.nan, 999]})
    preparation, target = Preparation(scaler="none", impute_by={"value": "by"}), Classes.numbered(np.arange(8) % 2)
    fold = prepare_fold(CodedTable.of(table), target, preparation, np.arange(4), np.arange(4, 8), seed=0)
    assert fold.test[fold.column_feature == 1].tolist() == [[15, 70, 70, 999]]


@given(st.integers(0, 10**6))
def test_normal_scores_keep_the_order_tame_a_skewed_column_and_leave_a_plain_one_linear(seed):
    plain, skewed = np.random.default_rng(seed).uniform(size=(2, 260))
    table = pd.DataFrame({"plain": plain, "skewed": skewed**-3})
    train = prepared(table, Quantity(plain), NORMAL_SCORES).train
    assert np.corrcoef(train[0], plain[TRAIN])[0, 1] == pytest.approx(1)
    assert abs(skew(train[1])) < 0.5
    assert (np.diff(train[1][table.skewed[TRAIN].argsort()]) >= 0).all()


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.8, 0.97]), st.sampled_from([0, 1, 8]), st.booleans())
def test_normal_scores_bend_at_seven_values_at_most_and_keep_the_order(seed, share_of_zeros, decimals, is_mirrored):
    rng = np.random.default_rng(seed)
    column = rng.lognormal(0, 1.5, 200).round(decimals) * (rng.random(200) > share_of_zeros)
    steps = np.diff(find_knots((-column if is_mirrored else column)[:, None])[:, 0])
    assert (steps > 0).all()
    assert (~np.isclose(steps[1:], steps[:-1], rtol=1e-9, atol=0)).sum() <= 7


def test_a_column_that_is_filled_by_groups_gets_normal_scores_too():
    fold = prepared(*messy(), Preparation(scaler="normal-scores", impute_by={"dose": "ward"}))
    (dose,) = fold.train[fold.column_feature == 2]
    assert abs(skew(dose)) < 1


def test_only_informative_gaps_get_a_marker_and_it_belongs_to_its_column():
    table, target = messy()
    fold = prepared(table, target, NORMAL_SCORES)
    assert table.columns[fold.column_feature[fold.column_kind == ColumnKind.GAP]].tolist() == ["dose"]


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_gaps_at_random_are_called_informative_about_once_in_twenty(n_classes):
    rng = np.random.default_rng(0)
    target = Classes.numbered(rng.integers(n_classes, size=300)) if n_classes else Quantity(rng.normal(size=300))
    assert informative_gaps(rng.random((300, 2000)) < 0.2, target).mean() == pytest.approx(0.055, abs=0.025)


def test_target_means_of_many_categories_do_not_give_a_training_row_its_own_label():
    table, target = messy()
    fold = prepared(table, target, NORMAL_SCORES)
    (means,) = fold.train[fold.column_feature == 1]
    assert abs(np.corrcoef(means, fold.target.labels)[0, 1]) < 0.25  # About 0.6 with the row's own label in them.


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_equal_weights_prepare_a_table_as_none_do(n_classes):
    """So the weighted target means are scikit-learn's own, for the rows in training and for new ones."""
    table, target = messy()
    table["other code"] = table.code[::-1].to_numpy()
    table.loc[::9, "code"] = np.nan
    target = Classes.numbered(np.arange(260) % n_classes) if n_classes else Quantity(table.age.fillna(0).to_numpy())

    def all_rows(target):
        transformer, training_rows = NORMAL_SCORES.fitted(table.iloc[TRAIN], target.take(TRAIN), list(table))
        return np.vstack([training_rows, transformer.transform(table.iloc[TEST])])

    np.testing.assert_allclose(all_rows(with_weights(target, np.full(260, 3))), all_rows(target), atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from(["standard", "normal-scores"]))
def test_whole_number_weights_scale_a_column_as_repeated_rows_do(seed, scaler):
    table, target = messy(seed)
    table, preparation = table[["age", "dose", "fixed", "stays"]], Preparation(scaler=scaler, gaps="native")
    table, counts = table.fillna({"stays": 0}), np.random.default_rng(seed).integers(1, 5, 260)
    repeated = prepare_fold(CodedTable.of(table), target, preparation, TRAIN.repeat(counts[TRAIN]), TEST, seed=0)
    np.testing.assert_allclose(
        prepared(table, with_weights(target, counts), preparation).test, repeated.test, atol=1e-5
    )


def test_target_means_are_the_same_with_metadata_routing_on():
    table, target = messy()

    def both_ways():
        _, delivered = NORMAL_SCORES.fitted(table.iloc[TRAIN], target.take(TRAIN), list(table))
        return prepared(table, target, NORMAL_SCORES).train.T, delivered

    with config_context(enable_metadata_routing=True):
        routed = both_ways()
    np.testing.assert_array_equal(np.vstack(routed), np.vstack(both_ways()))


def test_target_means_follow_the_heavy_rows():
    rng = np.random.default_rng(0)
    codes, is_heavy = rng.integers(40, size=2000), rng.random(2000) < 0.3
    target = with_weights(Classes.numbered(((codes < 20) == is_heavy).astype(int)), np.where(is_heavy, 3, 0.01))
    table = pd.DataFrame({"code": codes.astype(str)})
    transformer, training_rows = NORMAL_SCORES.fitted(table, target, ["code"])
    for means in (training_rows, transformer.transform(table)):
        assert np.corrcoef(means[:, 0], codes < 20)[0, 1] > 0.99


@pytest.mark.parametrize("weights_follow", ["nothing", "label", "gaps"])
def test_with_weights_too_gaps_at_random_are_called_informative_about_once_in_twenty(weights_follow):
    rng, found = np.random.default_rng(0), []
    for _ in range(1000):
        labels, is_gap = rng.integers(2, size=400), rng.random((400, 1)) < 0.3
        is_heavy = {"nothing": rng.random(400) < 0.2, "label": labels == 0, "gaps": is_gap[:, 0]}[weights_follow]
        found.append(informative_gaps(is_gap, with_weights(Classes.numbered(labels), np.where(is_heavy, 10, 1))))
    assert np.mean(found) == pytest.approx(0.05, abs=0.025)


def test_a_gap_is_informative_by_what_it_says_of_the_heavy_rows():
    labels, is_heavy = np.arange(200) % 2, np.arange(200) < 100
    is_gap = np.column_stack([(labels == 1) == is_heavy, np.where(is_heavy, np.arange(200) % 4 < 2, labels == 1)])
    target = Classes.numbered(labels)
    assert informative_gaps(is_gap, target).tolist() == [False, True]
    assert informative_gaps(is_gap, with_weights(target, np.where(is_heavy, 2, 0.01))).tolist() == [True, False]
