"""Finds rows that are equal in every column."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

# Equal rows count as copies when chance alone would give fewer twins than this.
CHANCE_TWINS = 0.01


def find_copies(hashes: np.ndarray, columns: Iterable[np.ndarray]) -> np.ndarray:
    """A key that copied rows share. Others get -1, as do rows that only match because the columns are coarse."""
    pattern, rows = pd.factorize(hashes)[0], len(hashes)
    keys, undecided = np.full(rows, -1), np.flatnonzero(np.bincount(pattern)[pattern] > 1)
    log_chance = np.zeros(len(undecided))
    for column in columns:
        if not len(undecided):
            break
        codes = pd.factorize(column)[0] + 1
        log_chance += np.log(np.bincount(codes)[codes[undecided]] / rows)
        is_copy = log_chance < np.log(CHANCE_TWINS / rows)
        keys[undecided[is_copy]] = pattern[undecided[is_copy]]
        undecided, log_chance = undecided[~is_copy], log_chance[~is_copy]
    return keys


def row_hashes(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """64 bits for each row. That any two of a million different rows share theirs has a chance of 1 in 30 million."""
    hashes, rng = np.zeros(rows, np.uint64), np.random.default_rng(0)
    for column in columns:
        odd_factor = rng.integers(2**64, dtype=np.uint64) | np.uint64(1)
        hashes += _whole_numbers(column) * odd_factor
    return hashes


def _whole_numbers(column: np.ndarray) -> np.ndarray:
    """Equal for equal values, and for all gaps."""
    if column.dtype.kind == "f":
        return pd.util.hash_array(np.where(np.isnan(column), np.nan, column))  # NaN has several patterns of bits.
    return (pd.factorize(column)[0] if column.dtype == object else column).astype(np.uint64)
