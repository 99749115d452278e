"""One of LightGBM's trees, grown by always splitting the leaf that gains most.

The tree is not kept. Each split moves all rows, test rows included, so that in the end each knows its leaf.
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
    leaf_of: np.ndarray  # For each training and test row.
    rows: np.ndarray  # The tree's training rows, by leaf and then in order.
    spare_rows: np.ndarray
    histograms: np.ndarray  # For each slot.
    splittable: np.ndarray  # For each slot and column. A column that gains nothing in a leaf is not tried below it.


def empty_tree(columns: np.ndarray, n_drawn: int, n_leaves: int, n_train: int, n_rows: int) -> Tree:
    most_bins = np.sort(columns["n_bins"])[::-1][:n_drawn].sum()
    return Tree(
        columns=columns,
        drawn=np.empty(n_drawn, np.uint32),
        active=np.empty(n_drawn, np.uint32),
        leaves=np.empty(n_leaves, LEAF),
        leaf_of=np.empty(n_rows, np.uint32),
        rows=np.empty(n_train, np.uint32),
        spare_rows=np.empty(n_train, np.uint32),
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


@inner
def _move(leaf_of: np.ndarray, codes: np.ndarray, first: int, last: int, source: int, target: int) -> None:
    """Move the rows in the bins from `first` to `last` from one leaf to another."""
    lowest, highest, old, new = np.uint16(first), np.uint16(last), np.uint32(source), np.uint32(target)
    for row in range(len(leaf_of)):
        moves = (leaf_of[row] == old) & (codes[row] >= lowest) & (codes[row] <= highest)
        leaf_of[row] = new if moves else leaf_of[row]


@inner
def _move_right(leaf_of: np.ndarray, codes: np.ndarray, column: Any, leaf: Any, old: int, new: int) -> None:
    """Give the new leaf those rows of the old one that its split sends right."""
    if column.is_category:  # A pass for each category is vectorised, and so faster than one look-up for each row.
        _move(leaf_of, codes, np.int64(0), column.n_bins - 1, old, new)
        for i in range(leaf.threshold):
            _move(leaf_of, codes, leaf.categories[i], leaf.categories[i], new, old)
    else:
        _move(leaf_of, codes, leaf.threshold + 1, column.n_bins - 1 - leaf.gaps_left, old, new)


@inner
def _partition(rows: np.ndarray, spare: np.ndarray, leaf_of: np.ndarray, left: int) -> int:
    """Put the left leaf's rows first, keeping their order, and return how many they are."""
    n_left = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint64(n_left)] = spare[np.uint64(i - n_left)] = row
        n_left += leaf_of[row] == left
    right_rows = rows[n_left:]
    for i in range(len(right_rows)):
        right_rows[i] = spare[i]
    return n_left


@inner
def _share_sums(left: Any, right: Any, learning_rate: float) -> None:
    """`left` comes in as the parent of both."""
    penalty = left.penalty
    for leaf, sums in ((left, left.left), (right, padded_total(left) - left.left)):
        leaf.value = -sums.real / (sums.imag + penalty) * learning_rate
        leaf.total, leaf.gain = sums - PAD, 0.0


@inner
def grow(
    tree: Tree, codes: np.ndarray, pairs: np.ndarray, bag: np.ndarray, settings: Settings, scores: np.ndarray
) -> None:
    """Fit a tree to the `pairs` of the rows in `bag`, and add its answers to the `scores` of all rows."""
    leaves, start, total = tree.leaves, 0, 0j
    for position in tree.drawn:
        tree.columns[position].start = start
        start += tree.columns[position].n_bins
        tree.splittable[0, position] = True
    for row in range(len(tree.leaf_of)):
        tree.leaf_of[row] = 0
    for i in range(len(bag)):
        tree.rows[i] = bag[i]
        total += pairs[bag[i]]
    root = smaller = larger = leaves[0]
    root.start, root.count, root.total, root.value, root.slot, root.gain = 0, len(bag), total, 0.0, 0, 0.0
    for new in range(1, len(leaves)):
        if larger.count >= 2 * settings.min_child_samples:
            _find_splits(tree, codes, pairs, smaller, larger, settings)
        old = _best_leaf(leaves[:new])
        left, right = leaves[old], leaves[new]
        if left.gain <= 0:
            break
        column = tree.columns[left.column]
        _move_right(tree.leaf_of, codes[column.index], column, left, old, new)
        _share_sums(left, right, settings.learning_rate)
        if new == len(leaves) - 1:
            break
        n_left = _partition(tree.rows[left.start : left.start + left.count], tree.spare_rows, tree.leaf_of, old)
        right.start, right.count, left.count = left.start + n_left, left.count - n_left, n_left
        smaller, larger = (left, right) if left.count < right.count else (right, left)
        larger.slot, smaller.slot = left.slot, new
    for row in range(len(scores)):
        scores[row] += leaves[tree.leaf_of[row]].value
