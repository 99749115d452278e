"""From the settings to an engine."""

from swarmsift.engines.inline import InlineEngine
from swarmsift.engines.ray_client import refuse_ray_client
from swarmsift.engines.tune import TuneEngine
from swarmsift.observer import Observer
from swarmsift.settings import RunSettings
from swarmsift.stopping import StopSignals
from swarmsift.study.deadline import Deadline
from swarmsift.study.engine import PoolEngine

# With less time left than this, starting Ray would leave none for an estimate.
RAY_START_SECONDS = 5


def make_engine(
    settings: RunSettings, observer: Observer, stop: StopSignals | None = None, deadline: Deadline | None = None
) -> PoolEngine:
    refuse_ray_client(settings)
    is_short = deadline is not None and deadline.seconds_left < RAY_START_SECONDS
    if settings.engine == "tune" and is_short and settings.address in (None, "local"):
        observer.note("The time limit leaves no time to start Ray, so the study runs on threads.")
        return InlineEngine(settings.workers, stop)
    if settings.engine == "tune":
        return TuneEngine(settings, observer, stop)
    if settings.address not in (None, "local"):
        observer.note("The inline engine runs on this machine alone. To use the cluster, add --engine tune.")
    return InlineEngine(settings.workers, stop)
