"""Imputing, scaling and encoding. The search and the delivered model use the same transformer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Rarer categories share one column, which bounds a fold's memory.
MAX_CATEGORIES = 50


def make_preparer(features: pd.DataFrame) -> ColumnTransformer:
    """Each column is treated alone, so preparing all and then picking equals picking and then preparing."""
    numeric = features.select_dtypes("number").columns
    categorical = features.columns.difference(numeric, sort=False)
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent", keep_empty_features=True),
        OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False),
    )
    return ColumnTransformer([("numbers", numbers, list(numeric)), ("categories", categories, list(categorical))])


@dataclass(frozen=True)
class PreparedFold:
    """One split, ready for a model. The tables are float32, with a row for each encoded column."""

    train: np.ndarray
    test: np.ndarray
    column_feature: np.ndarray
    # Models see only the classes in the training rows, numbered from 0.
    classes: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray


def prepare(features: pd.DataFrame, labels: np.ndarray, train: np.ndarray, test: np.ndarray) -> PreparedFold:
    preparer = make_preparer(features)
    train_table = preparer.fit_transform(features.iloc[train])
    test_table = preparer.transform(features.iloc[test])

    (_, _, numeric), (_, categories, categorical) = preparer.transformers_[:2]
    widths = [min(len(seen), MAX_CATEGORIES) for seen in categories[-1].categories_] if categorical else []
    column_feature = features.columns.get_indexer(numeric + categorical).repeat([1] * len(numeric) + widths)

    classes, train_labels = np.unique(labels[train], return_inverse=True)
    return PreparedFold(
        train=np.ascontiguousarray(train_table.T, np.float32),
        test=np.ascontiguousarray(test_table.T, np.float32),
        column_feature=column_feature,
        classes=classes,
        train_labels=train_labels,
        test_labels=labels[test],
    )
