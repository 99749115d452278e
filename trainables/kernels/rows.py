"""Rows of the RBF kernel matrix, computed on demand and kept in a bounded cache.

A value has the same bits however it was come by, so the size of the cache changes no result.
As in libsvm, the values are float32.
"""

from typing import NamedTuple

import numpy as np

from swarmsift.trainables.kernels.compiling import compiled, entry, inner
from swarmsift.trainables.kernels.lanes import (
    LANES,
    Lanes,
    aligned,
    as_exponent,
    load,
    multiply_add,
    padded,
    spread,
    store,
)

BATCH = 4  # Rows that are computed in one pass over the table.
MIN_SLOTS = 2 * BATCH  # So that a batch never evicts the one before it.
ABSENT = -1

LOG2_E, LN2_HIGH, LN2_LOW = 1.4426950408889634, 0.693359375, -2.12194440e-4
MIN_EXPONENT = -50.0  # Products of smaller values would be subnormal, which is slow.
ROUNDER = 1.5 * 2**23 + 127  # Adding it leaves the nearest integer, as a biased exponent, in a float32's low bits.
EXP_SERIES = tuple(1 / factorial for factorial in (720, 120, 24, 6, 2, 1, 1))

Batch = tuple[int, int, int, int]


class Rows(NamedTuple):
    """The oldest row is evicted first. A subset that has no table copies its values from the whole's rows."""

    samples: np.ndarray  # Those that have a row, by their place in the whole.
    table: np.ndarray  # Blocks of `LANES` samples, each column after column.
    gamma: float
    values: np.ndarray  # A row in each slot.
    slot_of: np.ndarray
    owner: np.ndarray  # Each slot's sample, and last the next slot to fill.
    sources: np.ndarray  # Room for the columns of a batch.
    spare: np.ndarray  # The memory for a subset's values.


@compiled
def _new_rows(
    samples: np.ndarray, table: np.ndarray, gamma: float, length: int, memory: np.ndarray, spare: np.ndarray
) -> Rows:
    slots = min(len(memory) // length, max(len(samples), MIN_SLOTS))
    slot_of, owner = np.empty(length, np.int32), np.empty(slots + 1, np.int32)
    sources = np.empty(table.shape[1] // LANES * BATCH, np.float32)
    rows = Rows(samples, table, gamma, memory[: slots * length].reshape(slots, length), slot_of, owner, sources, spare)
    _forget(rows.slot_of, rows.owner)
    return rows


@inner
def _forget(slot_of: np.ndarray, owner: np.ndarray) -> None:
    for sample in range(len(slot_of)):
        slot_of[sample] = ABSENT
    for slot in range(len(owner)):
        owner[slot] = ABSENT
    owner[-1] = 0


@entry
def whole_rows(train: np.ndarray, test: np.ndarray, columns: np.ndarray, gamma: float, memory: np.ndarray) -> Rows:
    """A row for each training sample. It runs on over the test samples, so a solve decides those too."""
    count, total = train.shape[1], train.shape[1] + test.shape[1]
    length = padded(total)
    table, line = aligned(length // LANES, len(columns) * LANES, np.float32), np.empty(length, np.float32)
    for t in range(total, length):
        line[t] = 0
    for f in range(len(columns)):
        from_train, from_test, after_train = train[columns[f]], test[columns[f]], line[count:]
        for t in range(count):
            line[t] = from_train[t]
        for t in range(len(from_test)):
            after_train[t] = from_test[t]
        for block in range(len(table)):
            store(table[block], f * LANES, load(line, block * LANES))
    samples = np.empty(count, np.int64)
    for t in range(count):
        samples[t] = t
    matrix = max(count, MIN_SLOTS) * length
    spare = memory[matrix:] if len(memory) >= matrix + matrix // 2 + MIN_SLOTS * length else memory
    return _new_rows(samples, table, gamma, length, memory, spare)


@compiled
def subset_rows(whole: Rows, samples: np.ndarray) -> Rows:
    """Rows among `samples` alone. They end any earlier subset's, and take the whole's memory where it is short."""
    length, width = padded(len(samples)), whole.table.shape[1]
    evicts = whole.spare.ctypes.data == whole.values.ctypes.data
    table = aligned(length // LANES if evicts else 0, width, np.float32)
    if evicts:
        _forget(whole.slot_of, whole.owner)
        for t in range(length):
            sample = samples[min(t, len(samples) - 1)]
            source, target = whole.table[sample // LANES, sample % LANES :], table[t // LANES, t % LANES :]
            for f in range(0, width, LANES):
                target[f] = source[f]
    return _new_rows(samples, table, whole.gamma, length, whole.spare, whole.spare)


@inner(forceinline=True)
def _exp(x: Lanes) -> Lanes:
    """exp(x) for x <= 0, to float32 accuracy."""
    x = max(x, MIN_EXPONENT)
    rounded = multiply_add(x, LOG2_E, ROUNDER)
    power = rounded - ROUNDER
    rest = multiply_add(power, -LN2_LOW, multiply_add(power, -LN2_HIGH, x))
    series = spread(np.float32(1 / 5040))
    for term in EXP_SERIES:
        series = multiply_add(series, rest, term)
    return series * as_exponent(rounded)


@inner(forceinline=True)
def _add_square(total: Lanes, difference: Lanes) -> Lanes:
    return multiply_add(difference, difference, total)


@inner
def fill_block(samples: np.ndarray, block: np.ndarray, gamma: float, values: np.ndarray) -> None:
    """Set each sample's values against one block of a table. Here a sample is a row of `samples`."""
    for sample in range(len(samples)):
        distance = spread(np.float32(0))
        for f in range(samples.shape[1]):
            distance = _add_square(distance, load(block, f * LANES) - samples[sample, f])
        store(values, sample * LANES, _exp(distance * -gamma))


@inner(forceinline=True)
def _claim_slot(slot_of: np.ndarray, owner: np.ndarray, sample: int) -> int:
    slot = owner[-1]
    owner[-1] = slot + 1 if slot + 2 < len(owner) else 0
    if owner[slot] != ABSENT:
        slot_of[owner[slot]] = ABSENT
    owner[slot], slot_of[sample] = sample, slot
    return slot


@inner
def _compute(rows: Rows, batch: Batch) -> None:
    """Compute the first sample's row, which is absent, and the others' where they are too."""
    table, sources, scale = rows.table, rows.sources, -rows.gamma
    width, zero, count = len(sources) // BATCH, spread(np.float32(0)), 0
    a = b = c = d = rows.values[0]
    for sample in batch:
        if rows.slot_of[sample] == ABSENT:
            a, b, c, d = rows.values[_claim_slot(rows.slot_of, rows.owner, sample)], a, b, c
            source = table[sample // LANES, sample % LANES :]
            for f in range(width):
                sources[count * width + f] = source[f * LANES]
            count += 1
    if count == 1:
        for block in range(len(table)):
            to_a = zero
            for f in range(width):
                to_a = _add_square(to_a, load(table[block], f * LANES) - sources[f])
            store(a, block * LANES, _exp(to_a * scale))
        return
    from_a, from_b = sources[(count - 1) * width :], sources[(count - 2) * width :]
    c, from_c = (c, sources[(count - 3) * width :]) if count > 2 else (a, from_a)
    d, from_d = (d, sources[0:]) if count > 3 else (a, from_a)
    for block in range(len(table)):
        to_a = to_b = to_c = to_d = zero
        for f in range(width):
            column = load(table[block], f * LANES)
            to_a, to_b = _add_square(to_a, column - from_a[f]), _add_square(to_b, column - from_b[f])
            to_c, to_d = _add_square(to_c, column - from_c[f]), _add_square(to_d, column - from_d[f])
        store(a, block * LANES, _exp(to_a * scale))
        store(b, block * LANES, _exp(to_b * scale))
        store(c, block * LANES, _exp(to_c * scale))
        store(d, block * LANES, _exp(to_d * scale))


@inner
def fetch(rows: Rows, whole: Rows, batch: Batch) -> None:
    """Cache the absent row of the batch's first sample. The others are those most likely to be wanted next."""
    samples, copies = rows.samples, len(rows.table) == 0
    a, b, c, d = batch
    source, wanted = (whole, (samples[a], samples[b], samples[c], samples[d])) if copies else (rows, batch)
    if source.slot_of[wanted[0]] == ABSENT:
        _compute(source, wanted)
    if copies:
        full, row = whole.values[whole.slot_of[wanted[0]]], rows.values[_claim_slot(rows.slot_of, rows.owner, a)]
        for t in range(len(samples)):
            row[t] = full[np.uint64(samples[t])]
        for t in range(len(samples), len(row)):
            row[t] = 0


@inner(forceinline=True)
def batch_from(samples: np.ndarray, k: int) -> Batch:
    last = len(samples) - 1
    return samples[k], samples[min(k + 1, last)], samples[min(k + 2, last)], samples[min(k + 3, last)]


@inner
def subtract_rows(rows: Rows, whole: Rows, samples: np.ndarray, factors: np.ndarray, totals: np.ndarray) -> None:
    """Take each sample's row, times its factor, from the float64 `totals`."""
    for k in range(len(samples)):
        if rows.slot_of[samples[k]] == ABSENT:
            fetch(rows, whole, batch_from(samples, k))
        row, factor = rows.values[rows.slot_of[samples[k]]], -factors[k]
        for t in range(0, len(totals), LANES):
            store(totals, t, multiply_add(load(row, t), factor, load(totals, t)))
