import numpy as np
import pandas as pd
import pytest

from swarmsift.engines.inline import InlineEngine
from swarmsift.study.intervals import OverFolds, with_equal_classes
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.target import Classes
from swarmsift.workflow.in_memory import make_study
from tests.support.studies import QUICK, query, result_of, study
from tests.support.tables import clinic, save, shared


def test_the_interval_is_the_corrected_t_clipped_to_the_range():
    interval = OverFolds("roc_auc", 1 / 4).interval([0.7, 0.8, 0.9, 0.8, 0.8])
    margin = 2.776 * np.sqrt((1 / 5 + 1 / 4) * 0.005)
    assert (interval.low, interval.high) == pytest.approx((0.8 - margin, 0.8 + margin), abs=1e-4)
    assert OverFolds("roc_auc", 1 / 2).interval([1, 1, 0.9]).high == 1


@pytest.mark.parametrize(
    ("shape", "searcher", "model"),
    [
        ("shuffled labels", "sift", "auto"),
        ("shuffled labels", "pso", "auto"),
        ("60 rows of 500 noise columns", "sift", "auto"),
        ("60 rows of 500 noise columns", "pso", "svm"),
    ],
)
def test_without_a_signal_the_estimate_stays_at_chance_whatever_the_search_scores(shape, searcher, model):
    results, scores = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = clinic(80, seed) if shape == "shuffled labels" else pd.DataFrame(rng.normal(size=(60, 500)))
        table["outcome"] = rng.permutation(np.arange(len(table)) % 2)
        one = make_study(table, model=model, **QUICK | {"searcher": searcher, "seed": seed, "budget": 100, "outer": 3})
        results.append(one.run(InlineEngine()))
        scores.append([entry.outcome.score for entry in one.entries()])
    # One study's estimate has a spread of about 0.08, so the mean of eight has one of 0.03.
    assert np.mean([result.estimate.mean for result in results]) == pytest.approx(0.5, abs=0.07)
    if searcher == "sift":
        # Its rules choose anew in each fold, so even its own scores centre on chance. Only their best is lucky.
        assert np.mean(scores) == pytest.approx(0.5, abs=0.07)
        assert np.max(scores, axis=1).mean() > 0.55
    else:
        assert np.mean([result.search_score for result in results]) > 0.62


def test_copied_rows_do_not_inflate_the_estimate():
    table = clinic(70).drop(columns="patient_id").assign(outcome=np.arange(70) % 2)
    assert result_of(save(pd.concat([table] * 3)), outer=4).estimate.mean < 0.68  # 1.0 with copies on both sides.


def test_a_real_signal_is_found_and_paired_with_the_baseline():
    result = study(save(clinic(300)), budget=100, outer=4)
    assert {"glucose", "smoker"} <= set(result.features)
    assert result.estimate.low > 0.8
    assert result.difference.folds == pytest.approx(np.subtract(result.estimate.folds, result.baseline.folds))
    assert query("study", "SELECT DISTINCT hex(mask) FROM outcomes WHERE search LIKE 'baseline%'") == [("FF80",)]


def test_the_default_threshold_finds_more_deaths_than_a_default_svm():
    result = result_of(shared("hepatitis.data"), target=1, budget=100, folds=5, outer=5)
    assert result.positive == "1"
    assert result.metrics["sensitivity"].mean > 0.6  # A default SVM finds 15 of 32.


def test_classes_rarer_than_the_folds_count_as_much_as_common_ones():
    rng = np.random.default_rng(0)
    labels = np.concatenate([np.arange(3).repeat(60), np.arange(3, 9).repeat(2)])
    signal = np.where(labels < 3, labels, rng.integers(3, size=len(labels)))  # The rare classes cannot be told.
    table = pd.DataFrame({"x": signal + rng.normal(0, 0.1, len(labels)), "noise": rng.normal(size=len(labels))})
    result = study(save(table.assign(outcome=[f"class {label}" for label in labels])), outer=5, metric="recall_macro")
    held_out = pd.read_csv("study/out_of_fold.csv")
    pooled = (held_out.actual == held_out.prediction).groupby(held_out.actual).mean().mean()
    assert result.estimate.mean == result.metrics["balanced_accuracy"].mean == pytest.approx(pooled, abs=0.01)
    assert result.baseline.mean < 0.45  # The mean over each fold's own classes is about 0.55.


def test_a_fold_that_calls_no_row_positive_has_no_ppv_to_count():
    labels = Classes.numbered(np.array([0, 1, 1]))
    terms = [METRICS["precision"].terms(labels, np.array(called)) for called in ([0, 1, 1], [0, 0, 0], [1, 1, 0])]
    assert np.mean(with_equal_classes(np.array(terms))) == 0.75
