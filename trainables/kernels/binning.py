"""LightGBM's bins. A column's bins depend on no other column, so one fold's bins serve all its subsets."""

from typing import NamedTuple

import numpy as np

from swarmsift.trainables.kernels.compiling import entry, inner

ZERO = float(np.float32(1e-35))  # Values no larger than this count as zero, which has a bin of its own.
MIN_BIN_SIZE = 3
SPARSE_SHARE = 0.7
MAX_BINS = 2**16 - 1


class Bins(NamedTuple):
    """Each array has an entry for each column."""

    codes: np.ndarray  # The bin of each training row, then of each test row.
    n_bins: np.ndarray
    implied_bin: np.ndarray  # LightGBM does not sum this bin, but takes what the others leave of the total.
    has_gaps: np.ndarray  # Whether the last bin of a column of numbers holds gaps.
    is_category: np.ndarray  # Bin 0 of such a column holds gaps, and rare and unseen categories.


def bin_columns(train: np.ndarray, test: np.ndarray, is_category: np.ndarray, max_bin: int) -> Bins:
    """The tables are float32 with a row for each column. Values are finite, or NaN for a gap."""
    if not 2 <= max_bin <= MAX_BINS:
        raise ValueError(f"max_bin must be between 2 and {MAX_BINS}, not {max_bin}")
    width, count = train.shape
    table = np.ascontiguousarray(np.hstack([train, test]), np.float32)
    bins = Bins(
        codes=np.empty(table.shape, np.uint16),
        n_bins=np.empty(width, np.int64),
        implied_bin=np.empty(width, np.int64),
        has_gaps=np.zeros(width, bool),
        is_category=np.array(is_category, bool),
    )
    distinct, counts = np.empty(count), np.empty(count, np.int64)
    bounds, sizes = np.empty(2 * max_bin), np.empty(max_bin, np.int64)
    for column, (values, codes) in enumerate(zip(table, bins.codes, strict=True)):
        if bins.is_category[column]:
            bins.n_bins[column], bins.implied_bin[column] = _bin_categories(values, count, max_bin, codes)
        else:
            found = _bin_numbers(values, np.sort(values[:count]), max_bin, codes, distinct, counts, bounds, sizes)
            bins.n_bins[column], bins.implied_bin[column], bins.has_gaps[column] = found
    return bins


def _bin_categories(values: np.ndarray, count: int, max_bin: int, codes: np.ndarray) -> tuple[int, int]:
    """The commonest categories get bins, until they cover 99% of the rows and number `max_bin`."""
    slots = np.where(values >= 0, values + 1, 0).astype(np.int64)  # Slot 0 is for gaps.
    counts = np.bincount(slots[:count], minlength=slots.max() + 2)
    n_gaps, n_seen = counts[0], np.count_nonzero(counts[1:])
    ranked = np.argsort(-counts[1:], kind="stable")[:n_seen] + 1
    sizes, ranks = counts[ranked], np.arange(n_seen)
    to_cover = int(float(np.float32(count - n_gaps) * np.float32(0.99)) + 0.5)
    wanted = (sizes.cumsum() - sizes < to_cover) | (ranks + 1 < min(n_seen + (n_gaps > 0), max_bin))
    kept = ranked[wanted & ((sizes >= MIN_BIN_SIZE) | (ranks < 2))]
    if len(kept) >= MAX_BINS:
        raise ValueError(f"A column has {len(kept)} common categories, and boosting takes fewer than {MAX_BINS}")
    bin_of_slot = np.zeros(len(counts), np.uint16)
    bin_of_slot[kept] = np.arange(1, len(kept) + 1)
    codes[:] = bin_of_slot[slots]
    sizes = np.bincount(codes[:count])
    return len(kept) + 1, sizes.argmax() if sizes.max() / count >= SPARSE_SHARE else bin_of_slot[1]


@inner
def _cut(distinct: np.ndarray, counts: np.ndarray, n_rows: int, max_bin: int, bounds: np.ndarray) -> int:
    """Share values of one sign among bins of like size. Write the bounds between the bins, and return how many."""
    found = filled = 0
    if len(distinct) <= max_bin:
        for i in range(len(distinct) - 1):
            filled += counts[i]
            if filled >= MIN_BIN_SIZE:
                bounds[found] = (distinct[i] + distinct[i + 1]) / 2
                found, filled = found + 1, 0
        return found
    max_bin = max(1, min(max_bin, n_rows // MIN_BIN_SIZE))
    large = n_rows / max_bin  # A value this common fills a bin alone.
    bins_left, rows_left = max_bin, n_rows
    for count in counts:
        if count >= large:
            bins_left, rows_left = bins_left - 1, rows_left - count
    size = rows_left / bins_left
    for i in range(len(distinct) - 1):
        if found == max_bin - 1:
            break
        filled += counts[i]
        if counts[i] < large:
            rows_left -= counts[i]
        if counts[i] >= large or filled >= size or (counts[i + 1] >= large and filled >= size / 2):
            bounds[found] = (distinct[i] + distinct[i + 1]) / 2
            found, filled = found + 1, 0
            if counts[i] < large:
                bins_left -= 1
                size = rows_left / bins_left
    return found


@inner
def _find_bounds(
    ascending: np.ndarray, max_bin: int, distinct: np.ndarray, counts: np.ndarray, bounds: np.ndarray
) -> int:
    """Write each bin's upper bound, and return the number of bins. Each sign gets its share of them."""
    end = middle = n_negative = n_positive = 0
    for value in ascending:
        if abs(value) > ZERO:
            if end == 0 or value != distinct[end - 1]:
                distinct[end], counts[end] = value, 0
                end += 1
            counts[end - 1] += 1
            if value < 0:
                middle, n_negative = end, n_negative + 1
            else:
                n_positive += 1
    found = 0
    if n_negative and max_bin > 1:
        share = max(1, int(n_negative / (n_negative + n_positive) * (max_bin - 1)))
        found = _cut(distinct[:middle], counts[:middle], n_negative, share, bounds) + 1
        bounds[found - 1] = -ZERO
    share = max_bin - 1 - found
    if n_positive and share > 0:
        bounds[found] = ZERO
        found += _cut(distinct[middle:end], counts[middle:end], n_positive, share, bounds[found + 1 :]) + 1
    bounds[found] = np.inf
    return found + 1


@inner
def _search(values: np.ndarray, bounds: np.ndarray, n_bins: int, codes: np.ndarray) -> None:
    """Each value's bin, by a binary search with no branch to mispredict. All rows find one bit, then the next."""
    n_bits = 0
    while 1 << n_bits < n_bins:
        n_bits += 1
    for code in range(n_bins, 1 << n_bits):
        bounds[code] = np.inf
    for row in range(len(values)):
        codes[row] = 0
    for bit in range(n_bits - 1, -1, -1):
        middles = bounds[(1 << bit) - 1 :]
        for row in range(len(values)):
            codes[row] += np.int64(values[row] > middles[codes[row]]) << bit


@entry
def _bin_numbers(
    values: np.ndarray,
    ascending: np.ndarray,
    max_bin: int,
    codes: np.ndarray,
    distinct: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
    sizes: np.ndarray,
) -> tuple[int, int, bool]:
    """Fill `codes`, and return the column's next three entries in `Bins`. The last four arrays are working space."""
    count, has_gaps = len(ascending), np.isnan(ascending[-1])
    n_value_bins = _find_bounds(ascending, max_bin - has_gaps, distinct, counts, bounds)
    n_bins, zero_bin = n_value_bins + has_gaps, 0
    while bounds[zero_bin] < 0:
        zero_bin += 1
    _search(values, bounds, n_value_bins, codes)
    gap_bin = n_value_bins if has_gaps else zero_bin
    for row in range(len(values)):
        if np.isnan(values[row]):
            codes[row] = gap_bin
    for code in range(n_bins):
        sizes[code] = 0
    implied_bin = zero_bin
    for row in range(count):
        sizes[codes[row]] += 1
    for code in range(n_bins):
        if sizes[code] / count >= SPARSE_SHARE:
            implied_bin = code
    # Gaps beside a single bin of values can only be split from it, as if they were a larger value.
    return n_bins, implied_bin, has_gaps and n_bins > 2
