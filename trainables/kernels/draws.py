"""LightGBM's random streams, which pick each tree's rows and columns. A stream is one whole number, its state."""

import math

import numpy as np

from swarmsift.trainables.kernels.compiling import inner

ROWS_PER_STREAM = 1024


def _advance(state: int) -> int:
    return (214013 * state + 2531011) & 0xFFFFFFFF


advance = inner(_advance)


def first_states(seed: int) -> tuple[int, int, int]:
    """For rows, columns and random thresholds: three of the six seeds that LightGBM derives from its own."""
    seeds = []
    for _ in range(6):
        seed = _advance(seed)
        seeds.append((seed >> 16 & 0x7FFF) % 0x7FFF)
    return seeds[1], seeds[3], seeds[5]


@inner
def below(state: int, limit: int) -> int:
    return np.int64(np.uint32(state & 0x7FFFFFFF) % np.uint32(limit))


@inner
def _fraction(state: int) -> float:
    return (state >> 16 & 0x7FFF) / 0x8000


@inner
def draw_rows(states: np.ndarray, share: float, rows: np.ndarray) -> int:
    """Write the drawn rows at the start of `rows`, in order, and the others after them. Return how many it drew."""
    found = 0
    for stream in range(len(states)):
        state = states[stream]
        for row in range(stream * ROWS_PER_STREAM, min((stream + 1) * ROWS_PER_STREAM, len(rows))):
            state = advance(state)
            rows[np.uint64(found)] = rows[np.uint64(len(rows) - 1 - (row - found))] = row
            found += _fraction(state) < share
        states[stream] = state
    return found


@inner
def draw_columns(state: int, taken: np.ndarray, drawn: np.ndarray) -> int:
    """Fill `drawn` with positions in `taken`, in order, and return the next state. `taken` is and stays all false."""
    width, wanted = len(taken), len(drawn)
    if wanted == width or (wanted > 1 and wanted > width / math.log2(wanted)):
        missing = wanted
        for column in range(width):
            state = advance(state)
            taken[column] = _fraction(state) < missing / (width - column)
            missing -= taken[column]
    else:  # Floyd's method.
        for last in range(width - wanted, width):
            state = advance(state)
            column = below(state, last + 1)
            taken[last if taken[column] else column] = True
    found = 0
    for column in range(width):
        if found < wanted:
            drawn[found] = column
        found += taken[column]
        taken[column] = False
    return state
