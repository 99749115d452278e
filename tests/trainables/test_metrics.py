import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from swarmsift.trainables.metrics import measure_all
from swarmsift.trainables.target import Classes, Quantity


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(4, 60))
def test_every_metric_equals_scikit_learns(seed, n_classes, rows):
    rng = np.random.default_rng(seed)
    y = np.concatenate([range(n_classes), rng.integers(n_classes, size=rows)])
    scores = rng.normal(size=(len(y), n_classes)).round(1)
    if n_classes == 2:
        scores, average = scores[:, 1:], "binary"
        predicted, truth = (scores[:, 0] > 0).astype(int), y[:, None]
    else:
        predicted, truth, average = scores.argmax(axis=1), np.eye(n_classes)[y], "macro"
    positives = [1] if n_classes == 2 else range(n_classes)
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "sensitivity": metrics.recall_score(y, predicted, average=average),
        "specificity": np.mean([metrics.recall_score(y != label, predicted != label) for label in positives]),
        "precision": metrics.precision_score(y, predicted, average=average),
        "npv": np.mean([metrics.precision_score(y != label, predicted != label) for label in positives]),
        "f1": metrics.f1_score(y, predicted, average=average),
        "mcc": metrics.matthews_corrcoef(y, predicted),
    }
    probabilities = softmax(rng.normal(size=(len(y), n_classes)), axis=1)[:, -scores.shape[1] :]
    brier = measure_all(Classes.numbered(y), probabilities, predicted)["brier"]
    assert brier == pytest.approx(metrics.brier_score_loss(y, probabilities.squeeze()))
    measured = measure_all(Classes.numbered(y), scores, predicted)
    assert measured | {"brier": 0} == pytest.approx(expected | {"brier": 0})


@given(st.integers(0, 10**6), st.integers(2, 60), st.booleans())
def test_regression_metrics_equal_scikit_learns(seed, rows, constant):
    y, predicted = np.random.default_rng(seed).normal(size=(2, rows))
    y = np.ones(rows) if constant else y
    rmse, mae = metrics.root_mean_squared_error(y, predicted), metrics.mean_absolute_error(y, predicted)
    expected = {"r2": np.nan if constant else metrics.r2_score(y, predicted), "rmse": rmse, "mae": mae}
    expected |= {"neg_root_mean_squared_error": -rmse, "neg_mean_absolute_error": -mae}
    assert measure_all(Quantity(y), predicted[:, None], predicted) == pytest.approx(expected, nan_ok=True)
