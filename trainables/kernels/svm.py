"""The RBF support vector machine: SMO with second-order selection (Fan, Chen and Lin, 2005).

Tables are float32 with a row for each column, so every inner loop runs over contiguous samples
without a branch and compiles to vector instructions. As in libsvm, kernel values are float32 and
gradients float64.

Notation: `coef[t]` is y_t * alpha_t, and `residual[t]` is y_t - sum_s coef[s] * K(s, t), which is
libsvm's -y_t * gradient_t.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

TOLERANCE = 1e-3
MIN_CURVATURE = np.float32(1e-12)
# Samples are padded to a multiple of this, which spares the vector loops their scalar tails.
LANES = 32
# A sample's index rides in the low bits of its value, so an argmax is one integer max.
INDEX_BITS = 2**24 - 1
NO_SAMPLE = np.iinfo(np.int64).min
# The rows of a solver's state. A coefficient stays between its floor and its ceiling.
COEF, RESIDUAL, FLOOR, CEILING = range(4)
SHRINK_BELOW = 0.75  # Shrink when no more than this share of the samples can move.
SHRUNK_STEPS = 16  # For each sample, the steps after which those left out get another look.
MIN_BURST = 100

LOG2_E = np.float32(1.4426950408889634)
LN2_HIGH, LN2_LOW = np.float32(0.693359375), np.float32(-2.12194440e-4)
MIN_EXPONENT = np.float32(-80.0)
EXP_SERIES = tuple(np.float32(1 / factorial) for factorial in (5040, 720, 120, 24, 6, 2, 1, 1))

# Fused multiply-add only: reordering the arithmetic would undo the two-step reduction in `_exp`.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"})
# For loops that allocate nothing: counting references to array views would cost as much as their work.
inner = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"}, _nrt=False)


@compiled
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, to float32 accuracy. The C library's is a call that stops vectorisation."""
    x = max(x, MIN_EXPONENT)
    power = np.floor(x * LOG2_E + np.float32(0.5))
    rest = x - power * LN2_HIGH - power * LN2_LOW
    series = np.float32(0)
    for term in EXP_SERIES:
        series = series * rest + term
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@inner
def _kernel_row(table: np.ndarray, source: np.ndarray, sample: int, gamma: float, row: np.ndarray) -> None:
    """row[t] = exp(-gamma * |table[:, t] - source[:, sample]|^2)"""
    width, length = table.shape
    for t in range(length):
        row[t] = 0
    for f in range(0, width - 3, 4):
        x0, x1, x2, x3 = (
            source[f, sample],
            source[f + 1, sample],
            source[f + 2, sample],
            source[f + 3, sample],
        )
        c0, c1, c2, c3 = table[f], table[f + 1], table[f + 2], table[f + 3]
        for t in range(length):
            d0, d1, d2, d3 = c0[t] - x0, c1[t] - x1, c2[t] - x2, c3[t] - x3
            row[t] = row[t] + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
    for f in range(width - width % 4, width):
        x0, c0 = source[f, sample], table[f]
        for t in range(length):
            d0 = c0[t] - x0
            row[t] += d0 * d0
    scale = np.float32(-gamma)
    for t in range(length):
        row[t] = _exp(scale * row[t])


@compiled
def _gather(table: np.ndarray, columns: np.ndarray, samples: np.ndarray, dtype: type) -> np.ndarray:
    gathered: np.ndarray = np.zeros((len(columns), -(-len(samples) // LANES) * LANES), dtype)
    for f in range(len(columns)):
        source, target = table[columns[f]], gathered[f]
        for t in range(len(samples)):
            target[t] = source[np.uint64(samples[t])]
    return gathered


@compiled
def _keyed(value: float, index: int) -> np.int64:
    """An integer that sorts as `value` does, with `index` in its low bits."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~INDEX_BITS) | index


@inner
def _update_and_pick_first(
    residual: np.ndarray, can_rise: np.ndarray, step: float, row_i: np.ndarray, row_j: np.ndarray
) -> np.int64:
    best = NO_SAMPLE
    for t in range(len(residual)):
        value = residual[t] - step * (np.float64(row_i[t]) - np.float64(row_j[t]))
        residual[t] = value
        key = _keyed(value, t)
        best = max(best, key if can_rise[t] else NO_SAMPLE)
    return best


@inner
def _pick_second(residual: np.ndarray, can_fall: np.ndarray, top: float, row_i: np.ndarray) -> tuple[int, bool]:
    """The partner that promises the largest gain, and whether any violates the optimality conditions."""
    best, violations = 0, 0
    for t in range(len(residual)):
        difference = top - residual[t]
        gap = np.float32(difference if can_fall[t] and difference > 0 else 0.0)
        gain = gap * gap / max(np.float32(1) - row_i[t], MIN_CURVATURE)
        best = max(best, (np.int64(np.float32(gain).view(np.int32)) << 32) | t)
        violations |= gap >= np.float32(TOLERANCE)
    return best & INDEX_BITS, violations != 0


class _Rows(NamedTuple):
    """Kernel rows of one table, computed on demand and evicted by the clock rule."""

    table: np.ndarray
    gamma: float
    values: np.ndarray
    slot_of: np.ndarray
    owner: np.ndarray
    chances: np.ndarray  # How many more turns of the clock a slot outlasts.
    hand: np.ndarray


@compiled
def _new_rows(table: np.ndarray, gamma: float, cache_bytes: int) -> _Rows:
    length = table.shape[1]
    slots = max(min(length, cache_bytes // (4 * length)), 2)
    values = np.empty((slots, length), np.float32)
    return _Rows(table, gamma, values, np.full(length, -1), np.full(slots, -1), np.zeros(slots, np.int8), np.full(1, 0))


@inner
def _load_row(rows: _Rows, sample: int) -> int:
    """Compute a row that is not cached, and return its slot."""
    slot = rows.hand[0]
    while rows.chances[slot]:
        rows.chances[slot] -= 1
        slot = (slot + 1) % len(rows.values)
    rows.hand[0] = (slot + 1) % len(rows.values)
    if rows.owner[slot] >= 0:
        rows.slot_of[rows.owner[slot]] = -1
    rows.owner[slot], rows.slot_of[sample] = sample, slot
    _kernel_row(rows.table, rows.table, sample, rows.gamma, rows.values[slot])
    return slot


@compiled
def _iterate(rows: _Rows, state: np.ndarray, limit: int) -> int:
    """Take up to `limit` SMO steps, and return how many. Fewer means that the optimum is reached."""
    coef, residual, floor, ceiling = state[COEF], state[RESIDUAL], state[FLOOR], state[CEILING]
    values, slot_of, chances = rows.values, rows.slot_of, rows.chances
    can_rise, can_fall = coef < ceiling, coef > floor
    nothing = np.zeros(len(coef), np.float32)
    first = _update_and_pick_first(residual, can_rise, 0.0, nothing, nothing)
    for done in range(limit):
        if first == NO_SAMPLE:
            return done
        i = first & INDEX_BITS
        slot_i = slot_of[i] if slot_of[i] >= 0 else _load_row(rows, i)
        j, violated = _pick_second(residual, can_fall, residual[i], values[slot_i])
        if not violated:
            return done
        chances[slot_i] = 2  # One more than any other row has, so that row j cannot evict it.
        slot_j = slot_of[j] if slot_of[j] >= 0 else _load_row(rows, j)
        chances[slot_i] = chances[slot_j] = 1

        room_i, room_j = ceiling[i] - coef[i], coef[j] - floor[j]
        curvature = max(2.0 - 2.0 * values[slot_i, j], MIN_CURVATURE)
        step = min((residual[i] - residual[j]) / curvature, room_i, room_j)
        coef[i] = ceiling[i] if step == room_i else coef[i] + step
        coef[j] = floor[j] if step == room_j else coef[j] - step
        can_rise[i], can_fall[i] = coef[i] < ceiling[i], True
        can_rise[j], can_fall[j] = True, coef[j] > floor[j]
        first = _update_and_pick_first(residual, can_rise, step, values[slot_i], values[slot_j])
    return limit


@compiled
def _extremes(state: np.ndarray) -> tuple[float, float]:
    """The highest residual that can rise and the lowest that can fall. They meet at the optimum."""
    top, bottom = -np.inf, np.inf
    for t in range(state.shape[1]):
        if state[COEF, t] < state[CEILING, t]:
            top = max(top, state[RESIDUAL, t])
        if state[COEF, t] > state[FLOOR, t]:
            bottom = min(bottom, state[RESIDUAL, t])
    return top, bottom


@compiled
def _movable(state: np.ndarray) -> np.ndarray:
    """The samples that could be picked next. The others sit at a bound, and will probably stay there."""
    top, bottom = _extremes(state)
    movable, count = np.empty(state.shape[1], np.int64), 0
    for t in range(state.shape[1]):
        coef, residual = state[COEF, t], state[RESIDUAL, t]
        movable[count] = t
        count += (coef < state[CEILING, t] and residual >= bottom) or (coef > state[FLOOR, t] and residual <= top)
    return movable[:count]


@compiled
def _iterate_shrunk(rows: _Rows, state: np.ndarray, limit: int, cache_bytes: int) -> int:
    """Step on ever smaller copies of the samples that can still move, then update the others."""
    done, coef = 0, state[COEF].copy()
    part, part_rows, samples = state, rows, np.arange(state.shape[1])
    while done < limit:
        movable = _movable(part)
        if len(movable) <= part.shape[1] * SHRINK_BELOW and part.shape[1] > LANES:
            table = _gather(part_rows.table, np.arange(len(rows.table)), movable, np.float32)
            part, samples = _gather(part, np.arange(len(part)), movable, np.float64), samples[movable]
            part_rows = _new_rows(table, rows.gamma, cache_bytes)
        elif done == 0:
            return 0
        burst = max(len(samples), MIN_BURST)
        steps = _iterate(part_rows, part, burst)
        done += steps
        for t, sample in enumerate(samples):
            coef[sample] = part[COEF, t]
        if steps < burst:
            break
    residual = state[RESIDUAL]
    for sample in range(len(coef)):
        change, state[COEF, sample] = coef[sample] - state[COEF, sample], coef[sample]
        if change != 0:
            row = rows.values[rows.slot_of[sample] if rows.slot_of[sample] >= 0 else _load_row(rows, sample)]
            for t in range(len(row)):
                residual[t] -= change * row[t]
    return done


@compiled
def _solve(
    table: np.ndarray, signs: np.ndarray, C: float, gamma: float, max_iterations: int, cache_bytes: int
) -> tuple[np.ndarray, float]:
    """The dual coefficients and the intercept of one two-class problem."""
    state = np.zeros((4, table.shape[1]))  # The padding has no room to move, so it is never picked.
    for t, sign in enumerate(signs):
        state[RESIDUAL, t], state[FLOOR, t], state[CEILING, t] = sign, min(sign * C, 0.0), max(sign * C, 0.0)
    rows = _new_rows(table, gamma, cache_bytes - cache_bytes // 4)
    left, burst = max_iterations, max(len(signs) // 2, MIN_BURST)
    while left > 0 and _iterate(rows, state, burst) == burst:
        left -= burst
        shrunk = _iterate_shrunk(rows, state, min(left, SHRUNK_STEPS * len(signs)), cache_bytes // 8)
        left, burst = left - shrunk, max(len(signs) // (32 if shrunk else 2), 8)

    total, free = 0.0, 0
    for t in range(len(signs)):
        if state[FLOOR, t] < state[COEF, t] < state[CEILING, t]:
            total, free = total + state[RESIDUAL, t], free + 1
    top, bottom = _extremes(state)
    return state[COEF], total / free if free else (top + bottom) / 2


@compiled
def _decide(train: np.ndarray, coef: np.ndarray, intercept: float, gamma: float, test: np.ndarray) -> np.ndarray:
    decisions = np.zeros(test.shape[1])
    row = np.empty(test.shape[1], np.float32)
    for sample in range(len(coef)):
        weight = coef[sample]
        if weight != 0:
            _kernel_row(test, train, sample, gamma, row)
            for t in range(len(row)):
                decisions[t] += weight * row[t]
    return decisions + intercept


@compiled
def fit_and_decide(
    train: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    test: np.ndarray,
    columns: np.ndarray,
    C: float,
    gamma: float,
    max_iterations: int,
    cache_bytes: int,
) -> np.ndarray:
    """scikit-learn's `SVC.decision_function` for the test samples: one column for two classes, else one each."""
    n_test = test.shape[1]
    test = _gather(test, columns, np.arange(n_test), np.float32)
    votes, confidence = np.zeros((n_test, n_classes)), np.zeros((n_test, n_classes))
    members = [np.flatnonzero(labels == label) for label in range(n_classes)]
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            samples = np.concatenate((members[a], members[b]))
            pair, signs = _gather(train, columns, samples, np.float32), np.ones(len(samples))
            signs[len(members[a]) :] = -1
            coef, intercept = _solve(pair, signs, C, gamma, max_iterations, cache_bytes)
            decisions = _decide(pair, coef, intercept, gamma, test)
            for t in range(n_test):
                votes[t, a if decisions[t] >= 0 else b] += 1
                confidence[t, a] += decisions[t]
                confidence[t, b] -= decisions[t]
    if n_classes == 2:
        return confidence[:, 1:].copy()
    return votes + confidence / (3 * (np.abs(confidence) + 1))
