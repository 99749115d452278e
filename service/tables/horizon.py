"""Whether a table's follow-up can tell the risk by a given time."""

from dataclasses import replace

import numpy as np

from swarmsift.errors import InputError
from swarmsift.tables.schema import Note
from swarmsift.trainables.follow_up import FollowUp

# Each fold needs a few rows on both sides.
MIN_ROWS = 10
# Where few are still followed, each such row stands in for so many that it takes many to be steady.
MANY_ROWS = 100


def check_horizon(horizon: float | None, durations: np.ndarray, events: np.ndarray, name: str) -> Note:
    """Says how the rows stand at the horizon. `name` is that of the column of durations."""
    follow_up = FollowUp.until(horizon or 0, durations, events)
    free, with_event = follow_up.sizes
    if horizon is not None and _works(follow_up, np.array([horizon]))[0]:
        return Note(
            f"By {name} {horizon:g}, {with_event:,} rows have had the event, {free:,} are free of it, and "
            f"{follow_up.is_censored.sum():,} were censored earlier."
        )
    advice = _advice(replace(follow_up, horizon=horizon or np.median(durations)))
    span = f"{name!r} runs from {durations.min():g} to {durations.max():g}"
    if horizon is None:
        raise InputError(f"--duration needs --horizon, the time by which the risk is predicted. {span}. {advice}")
    if with_event < MIN_ROWS:
        fault = f"only {with_event} of {len(durations):,} rows have the event by then"
    else:
        fault = f"only {free} of {len(durations):,} rows are followed for that long without the event"
    raise InputError(f"--horizon {horizon:g} cannot be learnt: {fault}, and {span}. {advice}")


def _works(follow_up: FollowUp, horizons: np.ndarray) -> np.ndarray:
    event_times, censoring_times = (np.sort(follow_up.durations[follow_up.events == side]) for side in (True, False))
    with_event = event_times.searchsorted(horizons, "right")
    free = len(follow_up) - with_event - censoring_times.searchsorted(horizons)
    is_steady = ~follow_up.is_too_brief(horizons, free, MANY_ROWS)
    return (with_event >= MIN_ROWS) & (free >= MIN_ROWS) & is_steady


def _advice(follow_up: FollowUp) -> str:
    """The nearest horizon that works, as round as it can be."""
    times = np.unique(follow_up.durations[follow_up.durations > 0])
    for digits in (2, 3, 15):
        horizons = np.unique([float(f"{time:.{digits}g}") for time in times[:: len(times) // 10_000 + 1]])
        working = horizons[_works(follow_up, horizons)]
        if len(working):
            return f"--horizon {working[np.abs(working - follow_up.horizon).argmin()]:.15g} works."
    return f"No horizon works: it takes {MIN_ROWS} events, and {MIN_ROWS} rows that are followed beyond them."
