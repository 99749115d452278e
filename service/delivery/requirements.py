"""What a saved model needs, as plain pins. MLflow's own guess would copy any private index's address from uv.lock."""

import io
import sys
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from typing import Any

ALWAYS = {"mlflow", "numpy", "pandas", "scipy", "sklearn"}
# Searching all that is installed for this one would take half a second.
DISTRIBUTIONS = {"sklearn": "scikit-learn"}


def requirements(libraries: Iterable[str]) -> list[str]:
    """For the libraries that are imported by these names. A user's own script has no pin."""
    names = {name for library in ALWAYS.union(libraries) for name in _distributions(library)} - {"swarmsift"}
    # A local label, as in 2.1+cpu, is on no public index.
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]


def pickled_libraries(model: Any) -> set[str]:
    """Those that the model's parts come from."""
    import cloudpickle  # type: ignore[import-untyped]

    libraries = set()

    class Watcher(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> None:
            module = part.__name__ if isinstance(part, type(sys)) else getattr(part, "__module__", None)
            libraries.add(str(module or "builtins").partition(".")[0])

    Watcher(io.BytesIO()).dump(model)
    return libraries - sys.stdlib_module_names - {"__main__", "cloudpickle"}


def _distributions(library: str) -> list[str]:
    name = DISTRIBUTIONS.get(library, library.replace("_", "-"))
    try:
        version(name)
    except PackageNotFoundError:
        return packages_distributions().get(library, [])
    return [name]
