"""The dual problem of support vector machines: SMO with second-order selection (Fan, Chen and Lin, 2005).

It minimises coef' K coef / 2 - targets' coef + epsilon * sum(|coef|), where the coefficients sum to 0
and each stays between its floor and its ceiling. A sample's residual is its target - (K coef).
Classification has targets of 1 and -1, and an epsilon of 0.

The steps run in float32 on the samples that can still move. Their changes then reach every sample's
residual in float64, and those residuals decide when the solve is over.
"""

import numpy as np

from swarmsift.trainables.kernels import newton
from swarmsift.trainables.kernels.compiling import compiled, entry, inner
from swarmsift.trainables.kernels.lanes import (
    LANES,
    aligned,
    highest,
    keep_best,
    load,
    multiply_add,
    padded,
    position_of_best,
    spread,
    store,
    where,
    without,
)
from swarmsift.trainables.kernels.rows import ABSENT, BATCH, Batch, Rows, batch_from, fetch, subset_rows, subtract_rows

TOLERANCE = 1e-3
MIN_CURVATURE = 1e-12
ROUNDING = 1e-12
# The rows of a state, which has a column for each sample. One whose floor and ceiling are 0 takes no part.
COEF, RESIDUAL, FLOOR, CEILING = range(4)

MIN_BURST = 150  # Steps between two looks at what can be left out.
SAMPLES_PER_STEP = 8  # A burst is longer on a larger problem, by one step for this many samples.
SHRINK_BELOW = 0.7  # Shrink when no more than this share of the samples can move,
MIN_SHRINK = 512  # and at least this many cannot.
SHRUNK_STEPS = 16  # For each sample, the steps after which those left out get another look.
MIN_BATCH_WIDTH = 12  # On fewer columns a batch of rows is hardly cheaper than its rows one by one.
MAX_NEWTON = 1024  # Its two matrices then take 16 MB.
NEWTON_DELAY = 10  # Steps for each sample before the first Newton step. Until then the path is close to libsvm's.


@inner(forceinline=True)
def _offsets(state: np.ndarray, t: int, epsilon: float) -> tuple[float, float]:
    """What to add to a residual for the objective's slope if the coefficient rises, and if it falls."""
    coef = state[COEF, t]
    rise = (-epsilon if coef >= 0 else epsilon) if coef < state[CEILING, t] else -np.inf
    fall = (epsilon if coef <= 0 else -epsilon) if coef > state[FLOOR, t] else np.inf
    return rise, fall


@inner(forceinline=True)
def _stops(state: np.ndarray, t: int) -> tuple[float, float]:
    """How far down and up a coefficient can go before its slope changes."""
    return state[FLOOR, t] if state[COEF, t] <= 0 else 0.0, state[CEILING, t] if state[COEF, t] >= 0 else 0.0


@inner(forceinline=True)
def _update_and_pick_first(slopes: np.ndarray, step: float, row_i: np.ndarray, row_j: np.ndarray) -> int:
    residual, rise = slopes[0], slopes[1]
    best, starts = spread(np.float32(-np.inf)), spread(np.int32(0))
    for t in range(0, len(residual), LANES):
        updated = multiply_add(load(row_j, t) - load(row_i, t), step, load(residual, t))
        store(residual, t, updated)
        best, starts = keep_best(best, starts, updated + load(rise, t), t)
    return position_of_best(best, starts)


@inner(forceinline=True)
def _pick_second(slopes: np.ndarray, top: float, row_i: np.ndarray) -> tuple[int, float]:
    """The partner that promises the largest gain, and the largest violation of the optimality conditions."""
    residual, fall = slopes[0], slopes[2]
    best = widest = spread(np.float32(0))
    starts, tops, ones = spread(np.int32(0)), spread(np.float32(top)), spread(np.float32(1))
    for t in range(0, len(residual), LANES):
        gap = max(tops - (load(residual, t) + load(fall, t)), 0)
        widest = max(widest, gap)
        best, starts = keep_best(best, starts, gap * gap / max(ones - load(row_i, t), MIN_CURVATURE), t)
    return position_of_best(best, starts), highest(widest)


@inner
def _likely_batch(rows: Rows, slopes: np.ndarray, sample: int, middle: float) -> Batch:
    """The sample, and the worst violators that have no row yet."""
    b = c = d = sample
    if len(rows.sources) >= MIN_BATCH_WIDTH * BATCH:
        best, starts, zero = spread(np.float32(-np.inf)), spread(np.int32(0)), spread(np.float32(0))
        for t in range(0, slopes.shape[1], LANES):
            residual = load(slopes[0], t) - middle
            violation = max(residual + load(slopes[1], t), zero - (residual + load(slopes[2], t)))
            best, starts = keep_best(best, starts, where(load(rows.slot_of, t) >= 0, -np.inf, violation), t)
        for _ in range(BATCH):
            other, worst = position_of_best(best, starts), highest(best)
            if worst > 0 and other != sample and d == sample:
                b, c, d = other, b, c
            best = without(best, other)
    return sample, b, c, d


@inner
def _iterate(rows: Rows, whole: Rows, state: np.ndarray, slopes: np.ndarray, epsilon: float, limit: int) -> int:
    """Take up to `limit` steps, and return how many. Fewer means that the optimum is reached."""
    coef, residual, rise, fall = state[COEF], slopes[0], slopes[1], slopes[2]
    values, slot_of = rows.values, rows.slot_of
    for t in range(len(coef)):
        residual[t] = state[RESIDUAL, t]
        rise[t], fall[t] = _offsets(state, t, epsilon)
    done, step, violation, row_i, row_j = 0, 0.0, 0.0, residual, residual
    while True:
        i = _update_and_pick_first(slopes, step, row_i, row_j)
        top = residual[i] + rise[i]
        if done == limit or not top > -np.inf:
            break
        if slot_of[i] == ABSENT:
            fetch(rows, whole, _likely_batch(rows, slopes, i, top - violation / 2))
        j, violation = _pick_second(slopes, top, values[slot_of[i]])
        if not (violation >= TOLERANCE and fall[j] < np.inf):
            break
        while slot_of[j] == ABSENT or slot_of[i] == ABSENT:  # Row j may evict row i.
            fetch(rows, whole, _likely_batch(rows, slopes, j if slot_of[j] == ABSENT else i, top - violation / 2))
        row_i, row_j = values[slot_of[i]], values[slot_of[j]]

        high, low = _stops(state, i)[1], _stops(state, j)[0]
        room_i, room_j = high - coef[i], coef[j] - low
        step = min((top - (residual[j] + fall[j])) / max(2.0 - 2.0 * row_i[j], MIN_CURVATURE), min(room_i, room_j))
        coef[i] = high if step == room_i else coef[i] + step
        coef[j] = low if step == room_j else coef[j] - step
        rise[i], fall[i] = _offsets(state, i, epsilon)
        rise[j], fall[j] = _offsets(state, j, epsilon)
        done += 1
    for t in range(len(coef)):
        state[RESIDUAL, t] = residual[t]
    return done


@inner
def _extremes(state: np.ndarray, epsilon: float) -> tuple[float, float]:
    """The highest slope that can rise and the lowest that can fall. They meet at the optimum."""
    top, bottom = -np.inf, np.inf
    for t in range(state.shape[1]):
        rise, fall = _offsets(state, t, epsilon)
        top, bottom = max(top, state[RESIDUAL, t] + rise), min(bottom, state[RESIDUAL, t] + fall)
    return top, bottom


@inner
def _list_movable(state: np.ndarray, epsilon: float, found: np.ndarray) -> int:
    """The samples that could be picked next. The others sit at a bound, and will probably stay there."""
    top, bottom = _extremes(state, epsilon)
    count = 0
    for t in range(state.shape[1]):
        rise, fall = _offsets(state, t, epsilon)
        found[count] = t
        count += (state[RESIDUAL, t] + rise >= bottom) | (state[RESIDUAL, t] + fall <= top)
    return count


@inner
def _list_free(state: np.ndarray, found: np.ndarray) -> int:
    count = 0
    for t in range(state.shape[1]):
        found[count] = t
        count += (state[COEF, t] != 0) & (state[FLOOR, t] < state[COEF, t]) & (state[COEF, t] < state[CEILING, t])
    return count


@compiled
def _take(state: np.ndarray, samples: np.ndarray) -> np.ndarray:
    part = aligned(len(state), padded(len(samples)), np.float64)
    for field in range(len(state)):
        for t in range(part.shape[1]):
            part[field, t] = state[field, samples[t]] if t < len(samples) else 0.0
    return part


@compiled
def _newton_step(rows: Rows, whole: Rows, state: np.ndarray, free: np.ndarray, epsilon: float) -> int:
    count, length = len(free), padded(len(free))
    matrix, vectors = aligned(count, length, np.float64), aligned(4, length, np.float64)
    direction, coef, low, high = vectors[0], vectors[1], vectors[2], vectors[3]
    for k in range(count):
        t = free[k]
        if rows.slot_of[t] == ABSENT:
            fetch(rows, whole, batch_from(free, k))
        row = rows.values[rows.slot_of[t]]
        for other in range(k - k % LANES, length):
            matrix[k, other] = row[np.uint64(free[other])] if other < count else 0.0
        direction[k], coef[k] = state[RESIDUAL, t] + _offsets(state, t, epsilon)[0], state[COEF, t]
        low[k], high[k] = _stops(state, t)
    for k in range(count, length):
        direction[k] = 0
    stopped = newton.descend(matrix, direction, coef, low, high)
    for k in range(count):
        direction[k], state[COEF, free[k]] = coef[k] - state[COEF, free[k]], coef[k]
    subtract_rows(rows, whole, free, direction, state[RESIDUAL])
    return stopped


@inner
def _intercept(state: np.ndarray, epsilon: float, found: np.ndarray) -> float:
    for t in range(state.shape[1]):  # A coefficient that rounding keeps off its bound must not count as free.
        for bound in (state[FLOOR, t], 0.0, state[CEILING, t]):
            if abs(state[COEF, t] - bound) <= ROUNDING * min(state[CEILING, t] - state[FLOOR, t], 1000.0):
                state[COEF, t] = bound
    total, count = 0.0, _list_free(state, found)
    for k in range(count):
        total += state[RESIDUAL, found[k]] + _offsets(state, found[k], epsilon)[0]
    top, bottom = _extremes(state, epsilon)
    return total / count if count else (top + bottom) / 2


@entry
def solve(whole: Rows, state: np.ndarray, epsilon: float, max_steps: int) -> float:
    """Bring `state`, which is as long as the whole's rows, to the optimum, and return the intercept."""
    count = len(whole.samples)
    found, coef = np.empty(state.shape[1] + 1, np.int64), np.empty(count, np.float64)
    for t in range(count):
        coef[t] = state[COEF, t]
    # Newton steps may take about as long as the plain steps have. Both are reckoned from sizes, never timed.
    left, credit = max_steps, -NEWTON_DELAY * count * (100 + count / 6)
    while left > 0:
        top, bottom = _extremes(state, epsilon)
        if not top - bottom >= TOLERANCE:
            break
        rows, part, before = whole, _take(state, whole.samples), left
        while left > 0 and (len(rows.samples) == count or before - left < SHRUNK_STEPS * count):
            size = part.shape[1]
            movable = _list_movable(part, epsilon, found) if size > MIN_SHRINK else size
            if 0 < movable <= min(size * SHRINK_BELOW, size - MIN_SHRINK):
                samples = np.empty(movable, np.int64)
                for k in range(movable):
                    samples[k] = rows.samples[found[k]]
                rows, part, size = subset_rows(whole, samples), _take(part, found[:movable]), padded(movable)
            burst = min(MIN_BURST + size // SAMPLES_PER_STEP, left)
            steps = _iterate(rows, whole, part, aligned(3, size, np.float32), epsilon, burst)
            left, credit = left - steps, credit + steps * (100 + size / 6)
            free = _list_free(part, found) if steps == burst and credit > 0 else 0
            cost = free * (free * (free / 40 + 2) + size / 4 + 200)
            if 2 < free <= MAX_NEWTON and cost <= credit:
                credit -= cost + _newton_step(rows, whole, part, found[:free], epsilon) * free * (free / 4 + 40)
            for t in range(len(rows.samples)):
                coef[rows.samples[t]] = part[COEF, t]
            if steps < burst:
                break
        if left == before:
            break
        changes, changed = np.empty(count, np.float64), 0
        for t in range(count):
            found[changed], changes[changed], state[COEF, t] = t, coef[t] - state[COEF, t], coef[t]
            changed += changes[changed] != 0
        subtract_rows(whole, whole, found[:changed], changes, state[RESIDUAL])
    return _intercept(state, epsilon, found)
