"""The nodes that a study runs on."""

import time
from contextlib import suppress

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from swarmsift.errors import StudyError

POLL_SECONDS = 2
PROBE_SECONDS = 60


class Cluster:
    """Follows nodes as they join and leave, and refuses one whose scores might differ from ours."""

    def __init__(self, is_shared: bool) -> None:
        """A shared cluster is one that we did not start. It may run other jobs and other code, and may grow."""
        self.is_shared = is_shared
        self._checked: set[str] = set()
        self.refresh()

    def cpus(self) -> int:
        if time.monotonic() - self._polled > POLL_SECONDS:
            self.refresh()
        return self._cpus

    def refresh(self) -> None:
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        self._cpus = int(sum(node["Resources"]["CPU"] for node in nodes))
        self.free_cpus = int(ray.available_resources().get("CPU", 0)) if self.is_shared else self._cpus
        if self.is_shared and (new := [node for node in nodes if node["NodeID"] not in self._checked]):
            self._check(new)
        self._polled = time.monotonic()

    def _check(self, nodes: list[dict]) -> None:
        # Nested, so that it travels by value and runs on a node with any swarmsift or none.
        def installed() -> str:
            import hashlib
            from importlib.resources import files

            try:
                import swarmsift
            except ImportError:
                return "no swarmsift"
            # Installs from git share a version number, so the workers' code is compared too.
            digest, folders = hashlib.sha256(), [files(swarmsift) / "spaces", files(swarmsift) / "trainables"]
            for entry in folders:
                if entry.is_dir() and entry.name != "__pycache__":
                    folders += sorted(entry.iterdir(), key=lambda child: child.name)
                elif entry.name.endswith(".py"):
                    digest.update(entry.read_bytes())
            return f"swarmsift {getattr(swarmsift, '__version__', '?')} (code {digest.hexdigest()[:8]})"

        ours, probe = installed(), ray.remote(num_cpus=0, max_retries=0)(installed)
        pins = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in nodes]
        answers = [probe.options(scheduling_strategy=pin).remote() for pin in pins]
        for node, answer in zip(nodes, answers, strict=True):
            with suppress(ray.exceptions.RayError):  # The node is leaving. If not, it is asked again.
                if (theirs := ray.get(answer, timeout=PROBE_SECONDS)) != ours:
                    raise StudyError(
                        f"The node {node['NodeManagerAddress']} has {theirs}, and this one has {ours}. "
                        "Install the same on every node, then resume the study."
                    )
                self._checked.add(node["NodeID"])
