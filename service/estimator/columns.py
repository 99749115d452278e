"""Which columns of X a search looks at, and which it must keep."""

import warnings
from collections.abc import Set
from typing import Any

import numpy as np
from scipy.sparse import issparse

from swarmsift.errors import suggest
from swarmsift.trainables.per_column import Layout, PerColumnError, columns_read

# Columns are ranked as dense ones, at some tens of bytes a cell.
MOST_SPARSE_CELLS = 20_000_000


def kept_names(keep: Any, names: list[str]) -> list[str]:
    """From names, positions or a mask."""
    if keep is None:
        return []
    keep = np.atleast_1d(sorted(keep) if isinstance(keep, Set) else keep)
    if keep.dtype.kind in "biu":
        try:
            return np.array(names)[keep].tolist()
        except IndexError as error:
            raise ValueError(f"keep does not fit the {len(names)} columns of X: {error}") from None
    unknown = [name for name in keep.tolist() if name not in names]
    if unknown:
        raise ValueError(f"X has no column {unknown[0]!r} to keep. {suggest(str(unknown[0]), names)}")
    return keep.tolist()


def searched_positions(table: Any, names: list[str], estimators: list[Any], kept: list[str]) -> np.ndarray:
    """Without those that every one of the estimators drops unseen. Of a large sparse matrix, only the fullest."""
    whole = Layout(names, np.arange(len(names)), table=table)
    is_searched = np.full(len(names), not estimators)
    try:
        for estimator in estimators:
            is_searched[columns_read(estimator, whole)] = True
    except PerColumnError as error:
        raise ValueError(f"The ColumnTransformer does not suit X: {error}.") from None
    most = max(MOST_SPARSE_CELLS // table.shape[0], 1)
    if issparse(table) and is_searched.sum() > most:
        filled = np.where(is_searched, np.ravel((table != 0).sum(axis=0)), -1)
        is_searched[np.argsort(-filled, kind="stable")[most:]] = False
        message = f"X is too large to rank all its columns, so only the {most:,} with the fewest zeros are searched."
        warnings.warn(message, stacklevel=2)
    return np.flatnonzero(is_searched | np.isin(names, kept))
