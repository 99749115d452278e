"""How a problem is to be searched."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Description:
    """What a result says of its table. None of it changes the search."""

    target: str = "y"
    class_names: list[str] = field(default_factory=list)  # By default, the classes' numbers.
    left_out: dict[str, str] = field(default_factory=dict)
    leaks: dict[str, str] = field(default_factory=dict)
    # The columns that have these roles.
    weights: str | None = None
    duration: str | None = None


@dataclass(frozen=True)
class Plan:
    """The seed and the folds are the problem's.

    Attributes:
        searcher: A name in `swarmsift.search.ALGORITHMS`.
        constants: The searcher's own settings.
        budget: Proposals in each search. A larger one than the journal has had extends the study.
        patience: A search stops after this many proposals without a better score.
        pick: The limit of the point on the front that is the answer, in place of the searcher's own choice.
        in_time_order: Whether each outer fold trains on the periods before it, which widens the intervals.
        by_site: Whether each outer fold tests one site. Those then count by their size.
        choice_only: Whether to end once a candidate is chosen, with no front and no calibration.
    """

    searcher: str = "sift"
    constants: dict[str, Any] = field(default_factory=dict)
    budget: int = 300
    patience: int | None = None
    pick: float | None = None
    in_time_order: bool = False
    by_site: bool = False
    choice_only: bool = False
    description: Description = field(default_factory=Description)
