"""What to try next: ask/tell algorithms, and Ray Tune searchers built on them."""

from typing import TYPE_CHECKING, Any

from swarmsift.search.algorithm import Algorithm, Constants, MaskAlgorithm
from swarmsift.search.correlation import CorrelationFilter
from swarmsift.search.ga import GA
from swarmsift.search.goa import GOA
from swarmsift.search.l1 import L1Path
from swarmsift.search.pso import PSO
from swarmsift.search.random_search import RandomSearch
from swarmsift.search.sift import Sift
from swarmsift.search.tpe import TPE

if TYPE_CHECKING:
    from swarmsift.search.tune_searcher import GASearcher, GOASearcher, PSOSearcher

ALGORITHMS: dict[str, type[Algorithm]] = {
    "sift": Sift,
    "pso": PSO,
    "ga": GA,
    "goa": GOA,
    "tpe": TPE,
    "random": RandomSearch,
    "l1": L1Path,
    "correlation": CorrelationFilter,
}

__all__ = [
    "ALGORITHMS",
    "GA",
    "GOA",
    "PSO",
    "TPE",
    "Algorithm",
    "Constants",
    "CorrelationFilter",
    "GASearcher",
    "GOASearcher",
    "L1Path",
    "MaskAlgorithm",
    "PSOSearcher",
    "RandomSearch",
    "Sift",
]


def __getattr__(name: str) -> Any:
    # Importing Ray takes a second and fixes its settings, so it waits until a searcher is asked for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from swarmsift.search import tune_searcher

    return getattr(tune_searcher, name)
