"""From the settings to an engine."""

from swarmsift.engines.inline import InlineEngine
from swarmsift.engines.ray_client import refuse_ray_client
from swarmsift.engines.tune import TuneEngine
from swarmsift.observer import Observer
from swarmsift.settings import RunSettings
from swarmsift.stopping import StopSignals
from swarmsift.study.engine import PoolEngine


def make_engine(settings: RunSettings, observer: Observer, stop: StopSignals | None = None) -> PoolEngine:
    refuse_ray_client(settings)
    if settings.engine == "tune":
        return TuneEngine(settings, observer, stop)
    if settings.address not in (None, "local"):
        observer.note("The inline engine runs on this machine alone. To use the cluster, add --engine tune.")
    return InlineEngine(settings.workers, stop)
