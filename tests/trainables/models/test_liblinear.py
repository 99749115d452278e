from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from swarmsift.trainables.models.custom import CustomModel


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:The (solver .liblinear.|parameter .dual.) was deprecated")  # Users still pass them.
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), LinearSVC(dual=True, max_iter=100)),
        LogisticRegression(solver="liblinear", dual=True, max_iter=100),
    ],
)
def test_fits_in_several_threads_equal_a_lone_one(estimator):
    X, y = make_classification(2000, random_state=0)

    def scores(_):
        return CustomModel(estimator, {}).fit({}, X, y, seed=0).decision_function(X).tolist()

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(scores, range(8)))
    assert together == [scores(0)] * 8
