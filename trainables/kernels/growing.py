"""One of LightGBM's trees, grown by always splitting the leaf that gains most.

The tree is not kept. Each split also moves the idle rows: the test rows, and those that the tree has not drawn.
"""

from typing import Any, NamedTuple

import numpy as np

from swarmsift.trainables.kernels.boosting_settings import Settings
from swarmsift.trainables.kernels.compiling import inner
from swarmsift.trainables.kernels.histograms import fill, imply, subtract
from swarmsift.trainables.kernels.splits import LEAF, PAD, padded_total, try_column


class Tree(NamedTuple):
    """The working space that the trees of one fit share."""

    columns: np.ndarray  # A `COLUMN` for each column of the fit.
    drawn: np.ndarray  # The positions in `columns` that this tree may use.
    active: np.ndarray  # Those of them that the present leaves may use.
    leaves: np.ndarray
    rows: np.ndarray  # The tree's training rows, by leaf and then in order. After them its idle rows, by leaf.
    spare_rows: np.ndarray
    goes_left: np.ndarray  # For each bin of the column that is being split.
    histograms: np.ndarray  # For each slot.
    splittable: np.ndarray  # For each slot and column. A column that gains nothing in a leaf is not tried below it.


def empty_tree(columns: np.ndarray, n_drawn: int, n_leaves: int, n_rows: int) -> Tree:
    most_bins = np.sort(columns["n_bins"])[::-1][:n_drawn].sum()
    return Tree(
        columns=columns,
        drawn=np.empty(n_drawn, np.uint32),
        active=np.empty(n_drawn, np.uint32),
        leaves=np.empty(n_leaves, LEAF),
        rows=np.empty(n_rows, np.uint32),
        spare_rows=np.empty(n_rows, np.uint32),
        goes_left=np.empty(columns["n_bins"].max(), np.uint8),
        histograms=np.empty((n_leaves - 1, most_bins), complex),
        splittable=np.empty((n_leaves - 1, len(columns)), bool),
    )


@inner(forceinline=True)
def _find_splits(
    tree: Tree, codes: np.ndarray, pairs: np.ndarray, smaller: Any, larger: Any, settings: Settings
) -> None:
    """Sum the smaller leaf's rows. The larger leaf has its parent's slot, and subtracts them. A root is both."""
    n_active = 0
    for position in tree.drawn:
        tree.active[n_active] = position
        tree.splittable[smaller.slot, position] = tree.splittable[larger.slot, position]
        n_active += tree.splittable[larger.slot, position]
    active, rows = tree.active[:n_active], tree.rows[smaller.start : smaller.start + smaller.count]
    fill(tree.histograms[smaller.slot], codes, tree.columns, active, rows, pairs)
    for position in active:
        column = tree.columns[position]
        part = tree.histograms[smaller.slot][column.start :][: column.n_bins]
        if column.implied_bin:
            imply(part, column.implied_bin, smaller.total)
        tree.splittable[smaller.slot, position] = try_column(part, column, position, smaller, settings)
        if larger.slot != smaller.slot:
            rest = tree.histograms[larger.slot][column.start :][: column.n_bins]
            subtract(rest, part)
            tree.splittable[larger.slot, position] = try_column(rest, column, position, larger, settings)


@inner
def _best_leaf(leaves: np.ndarray) -> int:
    best = 0
    for index in range(1, len(leaves)):
        leaf, rival = leaves[index], leaves[best]
        if leaf.gain > rival.gain or (leaf.gain == rival.gain and leaf.column < rival.column):
            best = index
    return best


@inner(forceinline=True)
def _mark_left_bins(goes_left: np.ndarray, column: Any, leaf: Any) -> None:
    if column.is_category:
        for code in range(column.n_bins):
            goes_left[code] = 0
        for i in range(leaf.threshold):
            goes_left[leaf.categories[i]] = 1
    else:
        for code in range(column.n_bins):
            goes_left[code] = code <= leaf.threshold
        goes_left[column.n_bins - 1] = leaf.gaps_left


@inner
def _partition(rows: np.ndarray, spare: np.ndarray, codes: np.ndarray, goes_left: np.ndarray) -> int:
    """Put the left leaf's rows first, keeping their order, and return how many they are."""
    n_left = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint64(n_left)] = spare[np.uint64(i - n_left)] = row
        n_left += goes_left[codes[row]]
    right_rows = rows[n_left:]
    for i in range(len(right_rows)):
        right_rows[i] = spare[i]
    return n_left


@inner(forceinline=True)
def _share_rows(tree: Tree, codes: np.ndarray, left: Any, right: Any) -> None:
    """`left` comes in as the parent of both."""
    column = tree.columns[left.column]
    _mark_left_bins(tree.goes_left, column, left)
    rows, idle_rows = tree.rows[left.start :][: left.count], tree.rows[left.idle_start :][: left.idle_count]
    n_left = _partition(rows, tree.spare_rows, codes[column.index], tree.goes_left)
    right.start, right.count, left.count = left.start + n_left, left.count - n_left, n_left
    n_left = _partition(idle_rows, tree.spare_rows, codes[column.index], tree.goes_left)
    right.idle_start, right.idle_count, left.idle_count = left.idle_start + n_left, left.idle_count - n_left, n_left


@inner
def _share_sums(left: Any, right: Any, learning_rate: float) -> None:
    """`left` comes in as the parent of both."""
    penalty = left.penalty
    for leaf, sums in ((left, left.left), (right, padded_total(left) - left.left)):
        leaf.value = -sums.real / (sums.imag + penalty) * learning_rate
        leaf.total, leaf.gain = sums - PAD, 0.0


@inner
def grow(
    tree: Tree,
    codes: np.ndarray,
    pairs: np.ndarray,
    rows: np.ndarray,
    n_bagged: int,
    settings: Settings,
    scores: np.ndarray,
) -> None:
    """Fit a tree to the `pairs` of the first `n_bagged` of the `rows`, and add its answers to the `scores` of all."""
    leaves, start, total = tree.leaves, 0, 0j
    for position in tree.drawn:
        tree.columns[position].start = start
        start += tree.columns[position].n_bins
        tree.splittable[0, position] = True
    for i in range(len(rows)):
        tree.rows[i] = rows[i]
    for i in range(n_bagged):
        total += pairs[rows[i]]
    root = smaller = larger = leaves[0]
    root.start, root.count, root.total, root.value, root.slot, root.gain = 0, n_bagged, total, 0.0, 0, 0.0
    root.idle_start, root.idle_count = n_bagged, len(rows) - n_bagged
    n_leaves = 1
    while n_leaves < len(leaves):
        if larger.count >= 2 * settings.min_child_samples:
            _find_splits(tree, codes, pairs, smaller, larger, settings)
        left, right = leaves[_best_leaf(leaves[:n_leaves])], leaves[n_leaves]
        if left.gain <= 0:
            break
        _share_rows(tree, codes, left, right)
        _share_sums(left, right, settings.learning_rate)
        smaller, larger = (left, right) if left.count < right.count else (right, left)
        larger.slot, smaller.slot = left.slot, n_leaves
        n_leaves += 1
    for index in range(n_leaves):
        leaf = leaves[index]
        _add(leaf.value, tree.rows[leaf.start :][: leaf.count], scores)
        _add(leaf.value, tree.rows[leaf.idle_start :][: leaf.idle_count], scores)


@inner(forceinline=True)
def _add(value: float, rows: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(rows)):
        scores[rows[i]] += value
