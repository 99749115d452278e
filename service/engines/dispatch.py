"""Chooses the engine. Ray is imported only if it is needed."""

from swarmsift.observer import Observer
from swarmsift.settings import RunSettings
from swarmsift.stopping import StopSignals
from swarmsift.study.workload import Workload
from swarmsift.trainables.problem import Problem


def evaluate(problem: Problem, work: Workload, settings: RunSettings, observer: Observer, stop: StopSignals) -> None:
    """Return when the workload is done."""
    if settings.engine == "inline":
        from swarmsift.engines.inline import evaluate_inline

        if settings.address not in (None, "local"):
            observer.note("The inline engine runs on this machine alone. To use the cluster, add --engine tune.")
        evaluate_inline(problem, work, settings.workers, stop)
        return

    from swarmsift.engines.ray_session import ray_session

    observer.stage("Starting the workers")
    with ray_session(settings, stop.install) as session:
        from swarmsift.engines.tune import evaluate_on_tune

        evaluate_on_tune(problem, work, settings.workers, stop, session)
