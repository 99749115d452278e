"""Applies rules to one fold, within the limits on the subset, and remembers the masks."""

import threading

import numpy as np

from swarmsift.spaces import Rule
from swarmsift.trainables.selection.rules import RULES, TrainingRows


class Selector:
    """Safe to share between threads."""

    def __init__(self, rows: TrainingRows) -> None:
        self._space = rows.space
        self._rules = {name: rule(rows) for name, rule in RULES.items()}
        self._masks: dict[Rule, np.ndarray] = {}
        self._lock = threading.Lock()

    def mask(self, rule: Rule) -> np.ndarray:
        with self._lock:
            if rule not in self._masks:
                mask, preference = self._rules[rule.name].select(rule.level)
                self._masks[rule] = np.packbits(self._space.repair(mask[None], preference[None])[0])
        return np.unpackbits(self._masks[rule], count=self._space.n_features).view(bool)
