import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from swarmsift import SiftSearchCV


def test_pooled_splits_are_judged_by_the_predictions_of_the_users_own_pipeline():
    values, y = make_classification(24, 3, n_informative=2, n_redundant=0, random_state=0)
    X = pd.DataFrame(values * np.array([1, 1, 0.01]), columns=["z", "y", "x"])
    pipeline = make_pipeline(
        make_column_transformer((StandardScaler(), ["z"]), remainder="passthrough"), LogisticRegression()
    )
    search = SiftSearchCV(
        pipeline, scoring="balanced_accuracy", cv=LeaveOneOut(), keep=list(X), budget=1, random_state=0
    )
    with pytest.warns(UserWarning, match="all the splits' test rows together"):
        search.fit(X, y)
    assert search.best_score_ == pytest.approx(
        balanced_accuracy_score(y, cross_val_predict(pipeline, X, y, cv=LeaveOneOut()))
    )
