"""A leaf's best split on one column, as LightGBM finds it.

Equal gains are common: where a leaf has no gaps, sending them left is as good as sending them right. Rounding
then decides, so the sums here keep LightGBM's order and its `EPSILON`.
"""

from typing import Any

import numpy as np

from swarmsift.trainables.kernels.boosting_settings import Settings
from swarmsift.trainables.kernels.compiling import inner
from swarmsift.trainables.kernels.draws import advance, below
from swarmsift.trainables.kernels.histograms import imply

EPSILON = float(np.float32(1e-15))
PAD = EPSILON * 1j  # What each side's sums start from.
MIN_HESSIAN = 1e-3
MAX_ONE_HOT_BINS = 4
MAX_LEFT_CATEGORIES = 32

LEAF = np.dtype(
    [
        ("start", np.int64),  # Of its rows, in the tree's list of rows.
        ("count", np.int64),
        ("idle_start", np.int64),
        ("idle_count", np.int64),
        ("total", np.complex128),
        ("value", np.float64),
        ("slot", np.int64),  # Which histogram is its own.
        # Its best split so far.
        ("gain", np.float64),
        ("column", np.int64),
        ("left", np.complex128),  # The left side's sums, with `PAD`.
        ("penalty", np.float64),  # L2, on the values of both sides.
        ("threshold", np.int64),  # The last bin that goes left, or how many categories do.
        ("gaps_left", np.int64),
        ("categories", np.int64, MAX_LEFT_CATEGORIES),
        # Working space, for sorting categories.
        ("ranked", np.int64, MAX_LEFT_CATEGORIES),
        ("keys", np.float64, MAX_LEFT_CATEGORIES),
    ]
)


@inner(forceinline=True)
def padded_total(leaf: Any) -> complex:
    return leaf.total + (PAD + PAD)


@inner(forceinline=True)
def _merit(sums: complex, penalty: float) -> float:
    return sums.real * sums.real / (sums.imag + penalty)


@inner(forceinline=True)
def _falls_short(left: complex, right: complex, penalty: float, bar: float) -> bool:
    """Whether the two merits add up to less than the bar, beyond any rounding. It spares most splits two divisions."""
    left_weight, right_weight = left.imag + penalty, right.imag + penalty
    scaled_merit = left.real * left.real * right_weight + right.real * right.real * left_weight
    return scaled_merit < bar * (1 - 1e-12) * left_weight * right_weight


@inner(forceinline=True)
def _count(sums: complex, rows_per_hessian: float) -> int:
    """LightGBM does not count a bin's rows, but estimates them."""
    return int(sums.imag * rows_per_hessian + 0.5)


@inner(forceinline=True)
def _too_small(sums: complex, count: int, settings: Settings) -> bool:
    return count < settings.min_child_samples or sums.imag < MIN_HESSIAN


@inner(forceinline=True)
def _draw(column: Any, limit: int) -> int:
    if limit <= 0:
        return 0
    column.stream = advance(column.stream)
    return below(column.stream, limit)


@inner(forceinline=True)
def _offer(leaf: Any, gain: float, position: int, left: complex, penalty: float, threshold: int) -> bool:
    """Keep the split if it is the leaf's best."""
    if gain <= leaf.gain:
        return False
    leaf.gain, leaf.column, leaf.left, leaf.penalty, leaf.threshold = gain, position, left, penalty, threshold
    return True


@inner(forceinline=True)
def _sweep(
    bins: np.ndarray,
    leaf: Any,
    settings: Settings,
    side: complex,
    count: int,
    first: int,
    tried: int,
    stop: int,
    step: int,
) -> tuple[float, int, complex]:
    """Move bins to one side, and try a split after each from `tried` on. Return the best merit, its bin and side.

    The merit is -inf if no split gains. If none beats the leaf's best, any that gains may be returned.
    """
    total = padded_total(leaf)
    rows_per_hessian = leaf.count / total.imag
    for code in range(first, tried, step):
        sums = bins[np.uint64(code)]
        side += sums
        count += _count(sums, rows_per_hessian)
    penalty = settings.reg_lambda
    bar = unsplit = _merit(total, penalty)
    best, best_code, best_side = -np.inf, 0, side
    for code in range(tried, stop, step):
        sums = bins[np.uint64(code)]
        side += sums
        count += _count(sums, rows_per_hessian)
        if _too_small(side, count, settings):
            continue
        if _too_small(total - side, leaf.count - count, settings):
            break
        if _falls_short(side, total - side, penalty, bar):
            continue
        merit = _merit(side, penalty) + _merit(total - side, penalty)
        if merit > best and merit > unsplit:
            best, best_code, best_side = merit, code, side
            bar = max(merit, unsplit + leaf.gain)  # The column gains, and now only the leaf's best split matters.
    return best, best_code, best_side


@inner(forceinline=True)
def _split_numbers(bins: np.ndarray, column: Any, position: int, leaf: Any, settings: Settings) -> bool:
    lowest, highest, top = 0, len(bins) - 2, len(bins) - 1 - column.has_gaps
    if settings.extra_trees:
        lowest = highest = _draw(column, len(bins) - 2)
    if leaf.count < 2 * settings.min_child_samples:
        return False
    total = padded_total(leaf)
    unsplit = _merit(total, settings.reg_lambda)
    merit, code, right = _sweep(bins, leaf, settings, PAD, 0, top, min(highest + 1, top), lowest, -1)
    gain, threshold, left, gaps_left = merit - unsplit, code - 1, total - right, column.has_gaps
    if column.has_gaps:
        side, count = PAD, 0
        if column.implied_bin == 0:  # Its count, too, is then what the other bins leave.
            imply(bins, column.implied_bin, total - PAD)
            side, count = 0j, leaf.count
            for code in range(len(bins)):
                count -= _count(bins[code], leaf.count / total.imag)
        merit, code, side = _sweep(bins, leaf, settings, side, count, 0, lowest, highest + 1, 1)
        if merit > gain + unsplit:
            gain, threshold, left, gaps_left = merit - unsplit, code, side, 0
    if _offer(leaf, gain, position, left, settings.reg_lambda, threshold):
        leaf.gaps_left = gaps_left
    return gain > 0


@inner
def _split_one_category(bins: np.ndarray, column: Any, position: int, leaf: Any, settings: Settings) -> bool:
    first, stop = 1, len(bins)
    if settings.extra_trees:
        first += _draw(column, len(bins) - 1)
        stop = first + 1
    total, penalty = padded_total(leaf), settings.reg_lambda
    unsplit = _merit(total, penalty)
    best, best_code = unsplit, 0
    for code in range(first, stop):
        count, rest = _count(bins[code], leaf.count / total.imag), total - bins[code] - PAD
        if _too_small(bins[code], count, settings) or _too_small(rest, leaf.count - count, settings):
            continue
        merit = _merit(rest, penalty) + _merit(bins[code] + PAD, penalty)
        if merit > best:
            best, best_code = merit, code
    if _offer(leaf, best - unsplit, position, bins[best_code] + PAD, penalty, 1):
        leaf.categories[0] = best_code
    return best > unsplit


@inner
def _rank(bins: np.ndarray, leaf: Any, smoothing: float, direction: int, wanted: int) -> None:
    """Put in `leaf.ranked` the first bins from one end of a stable sort by gradient over hessian."""
    ranked, keys, found = leaf.ranked, leaf.keys, 0
    rows_per_hessian = leaf.count / padded_total(leaf).imag
    for i in range(1, len(bins)):
        code = i if direction > 0 else len(bins) - i
        if _count(bins[code], rows_per_hessian) < smoothing:
            continue
        key = direction * bins[code].real / (bins[code].imag + smoothing)
        if found < wanted:
            found += 1
        elif key >= keys[found - 1]:
            continue
        place = found - 1
        while place > 0 and key < keys[place - 1]:
            ranked[place], keys[place] = ranked[place - 1], keys[place - 1]
            place -= 1
        ranked[place], keys[place] = code, key


@inner
def _split_categories(bins: np.ndarray, column: Any, position: int, leaf: Any, settings: Settings) -> bool:
    total, penalty = padded_total(leaf), settings.reg_lambda + settings.cat_l2
    rows_per_hessian, unsplit = leaf.count / total.imag, _merit(total, settings.reg_lambda)
    n_common = 0
    for code in range(1, len(bins)):
        n_common += _count(bins[code], rows_per_hessian) >= settings.cat_smooth
    fewest, most = 1, min(MAX_LEFT_CATEGORIES, (n_common + 1) // 2)
    if most == 0:
        return False
    if settings.extra_trees:
        fewest = most = 1 + _draw(column, most - 1)
    best, best_left, best_size, best_direction = unsplit, PAD, 0, 1
    for direction in range(1, -2, -2):
        _rank(bins, leaf, settings.cat_smooth, direction, most)
        left, count, last_count = PAD, 0, 0
        for size in range(1, most + 1):
            sums = bins[leaf.ranked[size - 1]]
            left += sums
            count += _count(sums, rows_per_hessian)
            if _too_small(left, count, settings):
                continue
            right_count = leaf.count - count
            if _too_small(total - left, right_count, settings) or right_count < settings.min_data_per_group:
                break
            if count - last_count < settings.min_data_per_group:
                continue
            last_count = count
            merit = _merit(left, penalty) + _merit(total - left, penalty)
            if size >= fewest and merit > best:
                best, best_left, best_size, best_direction = merit, left, size, direction
    if _offer(leaf, best - unsplit, position, best_left, penalty, best_size):
        _rank(bins, leaf, settings.cat_smooth, best_direction, best_size)
        for i in range(best_size):
            leaf.categories[i] = leaf.ranked[i]
    return best > unsplit


@inner
def try_column(bins: np.ndarray, column: Any, position: int, leaf: Any, settings: Settings) -> bool:
    """Note the column's best split in `leaf` if it beats the one there. Return whether it gains anything."""
    if not column.is_category:
        return _split_numbers(bins, column, position, leaf, settings)
    if len(bins) <= MAX_ONE_HOT_BINS:
        return _split_one_category(bins, column, position, leaf, settings)
    return _split_categories(bins, column, position, leaf, settings)
