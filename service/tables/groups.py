"""Which rows must stay in one fold."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# Equal rows count as copies when chance alone would give fewer twins than this.
CHANCE_TWINS = 0.01


def find_copies(features: pd.DataFrame) -> np.ndarray:
    """A key that copied rows share, and -1 for rows that only match because the columns are coarse."""
    rows = len(features)
    pattern, log_chance = np.zeros(rows, np.int64), np.zeros(rows)
    for _, column in features.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        pattern = pd.factorize(pattern * rows + codes)[0]
        if pattern.max() == rows - 1:
            return np.full(rows, -1)
        log_chance += np.log(np.bincount(codes)[codes] / rows)
    return np.where(log_chance < np.log(CHANCE_TWINS / rows), pattern, -1)


def link_rows(keys: list[np.ndarray]) -> np.ndarray:
    """A group number for each row, such that rows sharing any key are together. A key of -1 links nothing."""
    count = len(keys[0])
    rows, partners = [], []
    for key in keys:
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        rows.append(np.arange(count))
        partners.append(np.where(key >= 0, first[inverse], rows[-1]))
    edges = np.concatenate(rows), np.concatenate(partners)
    return connected_components(coo_array((np.ones(len(edges[0])), edges), (count, count)), directed=False)[1]
