"""Applies rules to one fold, within the limits on the subset, and remembers the masks."""

import threading
from collections.abc import Callable

import numpy as np

from swarmsift.spaces import Rule, SearchSpace
from swarmsift.trainables.preparation import PreparedFold
from swarmsift.trainables.selection.rules import RULES


class Selector:
    """Safe to share between threads."""

    def __init__(self, load_fold: Callable[[], PreparedFold], space: SearchSpace) -> None:
        self._space = space
        self._rules = {name: rule(load_fold, space) for name, rule in RULES.items()}
        self._masks: dict[Rule, np.ndarray] = {}
        self._lock = threading.Lock()

    def mask(self, rule: Rule) -> np.ndarray:
        with self._lock:
            if rule not in self._masks:
                mask, preference = self._rules[rule.name].select(rule.level)
                self._masks[rule] = np.packbits(self._space.repair(mask[None], preference[None])[0])
        return np.unpackbits(self._masks[rule], count=self._space.n_features).view(bool)
