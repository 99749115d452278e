"""Fits scikit-learn's `TargetEncoder`, which takes no weights, with them."""

from typing import Any

import numpy as np

from swarmsift.trainables.target import Target


def fit_transform(encoder: Any, categories: np.ndarray, target: Target) -> np.ndarray:
    """As the encoder's own, with weighted means: each row gets those of the rows outside its part of `encoder.cv`."""
    import pandas as pd

    encoder.fit(categories, target.labels)
    series = target.indicators() if target.score_columns > 1 else target.labels[None]
    weights, splits = target.row_weights, list(encoder.cv.split(categories))
    encoder.encodings_, columns = [], []
    for values, seen in zip(np.asarray(categories).T, encoder.categories_, strict=True):
        codes = pd.Index(seen).get_indexer(values)
        for labels in series.astype(float):
            encoder.encodings_.append(_shrunk_means(codes, labels, weights, len(seen)))
            columns.append(np.empty(len(codes)))
            for others, own in splits:
                columns[-1][own] = _shrunk_means(codes[others], labels[others], weights[others], len(seen))[codes[own]]
    encoder.target_mean_ = np.average(series, axis=1, weights=weights).reshape(np.shape(encoder.target_mean_))[()]
    return np.column_stack(columns)


def _shrunk_means(codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_categories: int) -> np.ndarray:
    """Drawn towards the overall mean as with `smooth="auto"`, by each category's effective sample size."""
    overall = np.average(labels, weights=weights)
    centred = labels - overall

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(codes, weights * values, n_categories)

    with np.errstate(invalid="ignore"):  # For a category that these rows lack, or a constant label.
        totals = np.bincount(codes, weights, n_categories)
        means, sizes = sums(centred) / totals, totals**2 / sums(weights)
        within = sums((centred - means[codes]) ** 2) / totals
        evidence = sizes * np.average(centred**2, weights=weights)
        return overall + np.nan_to_num(means * evidence / (evidence + within))
