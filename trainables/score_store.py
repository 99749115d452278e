"""Keeps models' scores on test rows for a while, since candidates share fits.

An average needs the fits of its members, which are candidates too, and one boosting run holds every shorter one.
"""

import threading

import numpy as np
from cachetools import LRUCache

from swarmsift.trainables.families import Member
from swarmsift.trainables.fold_store import FoldId, FoldStore

SCORES_BYTES = 64 * 2**20
STAGES_BYTES = 4 * 2**20  # A run whose stages would take more is kept as its last alone.
BYTES_AN_ENTRY = 1000  # For its key, and the array's header.


class ScoreStore:
    """Safe to share between threads."""

    def __init__(self, folds: FoldStore) -> None:
        self._folds = folds
        self._kept: LRUCache = LRUCache(SCORES_BYTES, getsizeof=lambda stages: stages.nbytes + BYTES_AN_ENTRY)
        self._lock = threading.Lock()

    def scores(self, fold_id: FoldId, mask: np.ndarray, member: Member) -> np.ndarray:
        """As `Model.decide`, on the features in `mask`."""
        model, params = member.model, member.params
        stage_bytes = 8 * self._folds.scores_in(fold_id)
        is_staged = model.staged_parameter in params and params[model.staged_parameter] * stage_bytes <= STAGES_BYTES
        staged_parameter = model.staged_parameter if is_staged else None
        stage = params[staged_parameter] if staged_parameter else 1
        others = tuple((name, value, type(value)) for name, value in params.items() if name != staged_parameter)
        key = fold_id, model, np.packbits(mask).tobytes(), others
        with self._lock:
            stages = self._kept.get(key)
        if stages is None or len(stages) < stage:
            fold, index = self._folds.get(fold_id, model)
            arguments = fold, index, fold.columns_of(mask), params
            stages = model.decide_staged(*arguments) if is_staged else model.decide(*arguments)[None]
            if self._kept.getsizeof(stages) < SCORES_BYTES:
                with self._lock:
                    self._kept[key] = stages
        return stages[stage - 1]
