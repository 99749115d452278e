"""The search's course, as metrics of the study's run with a step for each proposal."""

import math
from collections import deque

from swarmsift.study.journal import Entry
from swarmsift.tracking.entities import as_metrics, as_tags
from swarmsift.tracking.study_run import StudyRun

STEPS = "swarmsift.steps"  # How many the store has.
# A step costs MLflow as much as a fast candidate costs a worker, and its charts draw only a few hundred.
EVERY_STEP, THINNING = 3000, 20
STEPS_PER_BATCH = 330  # Three metrics each, and a batch holds 1,000.


class Curves:
    def __init__(self, run: StudyRun) -> None:
        self._run = run
        self._sent = int(run.tags.get(STEPS, 0))
        self._best_score = -math.inf
        self.unsent: deque[tuple[Entry, float]] = deque()

    def add(self, entry: Entry) -> None:
        if entry.outcome.error:
            return
        is_record = entry.outcome.score > self._best_score
        self._best_score = max(self._best_score, entry.outcome.score)
        is_shown = is_record or entry.position < EVERY_STEP or (entry.position + 1) % THINNING == 0
        if is_shown and entry.position >= self._sent:
            self.unsent.append((entry, self._best_score))

    def send_next(self) -> None:
        metrics = []
        for _ in range(min(len(self.unsent), STEPS_PER_BATCH)):
            entry, best_score = self.unsent.popleft()
            values = {
                "search/best_score": best_score,
                "search/score": entry.outcome.score,
                "search/n_features": entry.candidate.size,
            }
            metrics += as_metrics(values, entry.finished, entry.position)
        # If only the metrics arrive they are sent again, and MLflow drops exact repeats.
        self._run.client.log_batch(self._run.id, metrics, tags=as_tags({STEPS: entry.position + 1}))
