"""Row weights, in the kernels and in the delivered models."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from swarmsift.trainables.models import CLASSIFIERS, REGRESSORS, Model
from swarmsift.trainables.models.custom import CustomModel
from swarmsift.trainables.models.model import sample_weights
from swarmsift.trainables.prepared_fold import PreparedFold
from swarmsift.trainables.target import Classes, Quantity
from tests.support.kernels import by_column

N_ROWS, WIDTH = 90, 3
# LightGBM counts rows, whatever they weigh, when it draws them and when it holds a leaf to its least size.
TREES = {"n_estimators": 6, "num_leaves": 4, "subsample": 1, "min_child_samples": 0}
# Each kernel's parameters, its tolerance, and its numbers of classes. 0 is a quantity.
KERNELS = {
    "logistic": ({"C": 2}, 1e-4, [2, 3]),
    "ridge": ({"alpha": 20}, 1e-6, [0]),
    "svm": ({"C": 2, "gamma": 0.3}, 0.01, [2]),
    "svr": ({"C": 2, "gamma": 0.3}, 0.01, [0]),
    "lightgbm": (TREES, 1e-5, [0, 2, 3]),
    "adaboost": ({"n_estimators": 6, "learning_rate": 0.7}, 1e-9, [2, 3]),
    "boosted-svm": ({"C": 0.5, "gamma": 0.3, "n_estimators": 2, "learning_rate": 0.5}, 1e-6, [2]),
}
CASES = [
    (name, n_classes, class_weight)
    for name, (_, _, class_counts) in KERNELS.items()
    for n_classes in class_counts
    for class_weight in ([None, "balanced"] if n_classes else [None])
]
# In boosting, a tie between two cuts or a row on an SVM's boundary may fall either way, and later rounds then differ.
SHARE_THAT_AGREES = {"lightgbm": 0.9, "adaboost": 0.9, "boosted-svm": 0.9}


def model_for(name, n_classes):
    return (CLASSIFIERS if n_classes else REGRESSORS)[name]


def params_for(name, class_weight):
    return KERNELS[name][0] | ({"class_weight": class_weight} if class_weight else {})


def fold_of(X, labels, weights, test):
    target = Classes.numbered(labels) if labels.dtype.kind == "i" else Quantity(labels)
    training = replace(target, weights=weights)
    return PreparedFold(by_column(X), by_column(test), np.arange(WIDTH), np.zeros(WIDTH), training, target, seed=0)


def random_rows(rng, n_classes):
    """Each value is in three rows or more, so that LightGBM gives it a bin of its own."""
    X = np.column_stack([rng.permutation(np.arange(N_ROWS) % 9) for _ in range(WIDTH)]) / 2 - 2
    labels = X[:, 0] + np.sin(X[:, 1]) + rng.normal(size=N_ROWS)
    if n_classes:
        labels = np.digitize(labels, np.quantile(labels, [0.35, 0.75][: n_classes - 1]))
    return X, labels


def decide(model, fold, params):
    return model.decide(fold, model.index(fold), np.arange(WIDTH), params)


def assert_agree(name, pairs):
    tolerance = KERNELS[name][1]
    agreed = [np.allclose(ours, theirs, rtol=tolerance, atol=tolerance) for ours, theirs in pairs]
    assert np.mean(agreed) >= SHARE_THAT_AGREES.get(name, 1)


@pytest.mark.parametrize(("name", "n_classes", "class_weight"), CASES)
def test_on_a_kernel_whole_number_weights_equal_repeated_rows(name, n_classes, class_weight):
    rng, model, pairs = np.random.default_rng(0), model_for(name, n_classes), []
    params = params_for(name, class_weight)
    for _ in range(40):
        (X, labels), counts = random_rows(rng, n_classes), rng.integers(1, 6, N_ROWS)
        weighted = fold_of(X, labels, counts.astype(float), X)
        repeated = fold_of(X.repeat(counts, axis=0), labels.repeat(counts), None, X)
        pairs.append((decide(model, weighted, params), decide(model, repeated, params)))
    assert_agree(name, pairs)


@pytest.mark.parametrize(("name", "n_classes", "class_weight"), CASES)
def test_with_weights_a_kernel_decides_as_the_delivered_model(name, n_classes, class_weight):
    rng, model, pairs = np.random.default_rng(0), model_for(name, n_classes), []
    params = params_for(name, class_weight)
    if name == "lightgbm":
        params |= {"subsample": 0.7, "min_child_samples": 5}
    for _ in range(10):
        X, labels = random_rows(rng, n_classes)
        fold = fold_of(X, labels, rng.lognormal(size=N_ROWS), X)
        pairs.append((decide(model, fold, params), Model.decide(model, fold, (), np.arange(WIDTH), params)))
    assert_agree(name, pairs)


@given(st.integers(0, 10**6))
def test_balanced_classes_share_the_total_weight_as_repeated_rows_do(seed):
    rng = np.random.default_rng(seed)
    labels, counts = rng.choice(["a", "b", "c"], 30), rng.integers(1, 9, 30)
    of_copies = compute_sample_weight("balanced", labels.repeat(counts))
    expected = np.bincount(np.arange(30).repeat(counts), of_copies)
    np.testing.assert_allclose(sample_weights({"class_weight": "balanced"}, labels, counts.astype(float)), expected)


def agreement_with_the_heavy_rows(model, params, is_quantity=False):
    """The light rows are more, and say the opposite."""
    X, is_heavy = np.random.default_rng(0).normal(size=(240, 2)), np.arange(240) < 90
    labels = ((X[:, 0] > 0) == is_heavy).astype(float if is_quantity else int)
    fitted = model.fit(params, X, labels, seed=0, weights=np.where(is_heavy, 2.6, 0.01))
    return np.mean((fitted.predict(X) > 0.5) == (X[:, 0] > 0))


BUILT_IN = [(name, n_classes) for n_classes, models in ((2, CLASSIFIERS), (0, REGRESSORS)) for name in models]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(("name", "n_classes"), BUILT_IN)
def test_a_built_in_model_follows_the_heavy_rows_or_refuses_weights(name, n_classes, routing):
    model = model_for(name, n_classes)
    rounds = "max_iter" if name == "hist-gradient-boosting" else "n_estimators"
    params = {rounds: 10} if rounds in model.settable() else {}
    assert model.takes_weights == (name not in ("knn", "lda"))
    with config_context(enable_metadata_routing=routing):
        if model.takes_weights:
            assert agreement_with_the_heavy_rows(model, params, is_quantity=not n_classes) > 0.85
        else:
            with pytest.raises(ValueError, match="takes no row weights"):
                agreement_with_the_heavy_rows(model, params)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        AdaBoostClassifier(n_estimators=3),
        make_pipeline(make_pipeline(StandardScaler(), SelectKBest(k=2)), "passthrough", LogisticRegression()),
        GridSearchCV(make_pipeline(StandardScaler(), GaussianNB()), {"gaussiannb__var_smoothing": [1e-9]}, cv=2),
        RFE(LogisticRegression(), n_features_to_select=1),
        VotingClassifier([("linear", LogisticRegression()), ("left out", "drop"), ("bayes", GaussianNB())]),
        StackingClassifier([("bayes", GaussianNB())]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_users_estimator_gets_the_weights(estimator, routing):
    model = CustomModel(estimator, {})
    with config_context(enable_metadata_routing=routing):
        assert model.takes_weights
        assert agreement_with_the_heavy_rows(model, {}) > 0.85


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(),
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        CalibratedClassifierCV(KNeighborsClassifier()),
        VotingClassifier([("linear", LogisticRegression()), ("neighbours", KNeighborsClassifier())]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_users_estimator_refuses_weights_if_a_part_that_predicts_would_ignore_them(estimator):
    model = CustomModel(estimator, {})
    assert not model.takes_weights
    with pytest.raises(ValueError, match="takes no row weights"):
        agreement_with_the_heavy_rows(model, {})


def test_a_users_svm_on_the_kernel_decides_as_itself_with_weights():
    rng, model = np.random.default_rng(0), CustomModel(SVC(C=3), {}).fastest({})
    (X, labels), weights = random_rows(rng, 2), rng.lognormal(size=N_ROWS)
    assert model.is_compiled
    theirs = SVC(C=3).fit(X, labels, sample_weight=weights).decision_function(X)
    np.testing.assert_allclose(decide(model, fold_of(X, labels, weights, X), {})[:, 0], theirs, atol=0.01)
