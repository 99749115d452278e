"""A child run for each distinct candidate of the main search."""

import math
from collections import deque
from contextlib import suppress

from mlflow import MlflowException
from mlflow.entities import ViewType

from swarmsift.search.algorithm import fitness
from swarmsift.settings import Settings
from swarmsift.settings.params import has_families
from swarmsift.spaces import MODEL, Candidate, stated_params
from swarmsift.study.journal import STILL_RUNNING, Entry
from swarmsift.study.result import Result
from swarmsift.tracking.colours import CANDIDATE, CHOSEN_CANDIDATE, COLOUR
from swarmsift.tracking.entities import (
    TEXT_LENGTH,
    as_metrics,
    as_params,
    as_tags,
    in_pieces,
    milliseconds,
    search_runs,
)
from swarmsift.tracking.links import candidates_of
from swarmsift.tracking.study_run import StudyRun

INDEX, CHOSEN = "swarmsift.index", "chosen"
BEST_CHILDREN = 10


class Children:
    def __init__(self, run: StudyRun, features: tuple[str, ...], settings: Settings) -> None:
        self._run, self._client, self._features, self._settings = run, run.client, features, settings
        self._tags = run.shared_tags | {"mlflow.parentRunId": run.id, "kind": "candidate", COLOUR: CANDIDATE}
        self._on_log_scale = [name for name, span in settings.params.items() if isinstance(span, dict) and span["log"]]
        self._distinct: dict[Candidate, Entry] = {}
        self.unsent: deque[Entry] = deque()
        # By position: the runs that exist, those that need nothing more, and those that the user has deleted.
        self._ids: dict[int, str] = {}
        self._whole: set[int] = set()
        self._deleted: set[int] = set()
        self._marked: set[int] = set()
        self._read_store()

    def add(self, entry: Entry) -> None:
        if entry.outcome.error == STILL_RUNNING:
            return  # With more time, it gets a score and a run.
        is_new = self._distinct.setdefault(entry.candidate, entry) is entry
        if is_new and self._settings.pack == "1" and entry.position not in self._whole:
            self.unsent.append(entry)

    def conclude(self, result: Result) -> None:
        """Send the chosen candidate at once, and mark it. A packed search now has its best ones to send."""
        if self._settings.pack == "auto":
            ranked = sorted(self._distinct.values(), key=lambda entry: -fitness(entry.outcome.score, entry.candidate))
            self.unsent.extend(entry for entry in ranked[:BEST_CHILDREN] if entry.position not in self._whole)
        chosen = self._find_chosen(result)
        wanted = {chosen.position} if chosen else set()
        for position in self._marked - wanted - self._deleted:
            self._client.set_tag(self._ids[position], COLOUR, CANDIDATE)
            self._client.delete_tag(self._ids[position], CHOSEN)
        if chosen and chosen.position not in self._whole:
            self._send(chosen)
            self.unsent = deque(entry for entry in self.unsent if entry is not chosen)
        for position in wanted - self._marked - self._deleted:
            self._client.log_batch(self._ids[position], tags=as_tags({CHOSEN: "true", COLOUR: CHOSEN_CANDIDATE}))
        self._marked = wanted

    def send_next(self) -> None:
        self._send(self.unsent.popleft())

    def _read_store(self) -> None:
        for child in search_runs(self._client, self._run.experiment_id, candidates_of(self._run.id), ViewType.ALL):
            if INDEX not in child.data.tags:
                continue
            position, is_active = int(child.data.tags[INDEX]), child.info.lifecycle_stage == "active"
            is_unfinished = child.info.status == "RUNNING" and is_active
            if position in self._ids:
                if is_unfinished:  # A request that timed out, and that the server carried out late.
                    self._discard(child.info.run_id)
                continue
            self._ids[position] = child.info.run_id
            if not is_unfinished:
                self._whole.add(position)
            if not is_active:
                self._deleted.add(position)
            if CHOSEN in child.data.tags:
                self._marked.add(position)

    def _discard(self, run_id: str) -> None:
        self._client.set_terminated(run_id, "KILLED")
        with suppress(MlflowException):  # On a server with logins, only the experiment's owner may.
            self._client.delete_run(run_id)

    def _find_chosen(self, result: Result) -> Entry | None:
        """A subset can have been scored both as itself and as a rule's choice. The result has the score of one."""
        alike = [entry for entry in self._distinct.values() if self._is_stated_by(result, entry)]
        return min(alike, key=lambda entry: abs(entry.outcome.score - result.search_score), default=None)

    def _is_stated_by(self, result: Result, entry: Entry) -> bool:
        candidate = entry.candidate
        model, params = result.model, candidate.params
        if has_families(self._settings.model):
            model, params = candidate.params[MODEL], stated_params(candidate.params)
        if entry.outcome.error or (model, params) != (result.model, result.params):
            return False
        return candidate.feature_names(self._features) == result.features

    def _send(self, entry: Entry) -> None:
        position, candidate, outcome, finished, origin = entry
        if position not in self._ids:
            tags = self._tags | {INDEX: str(position)}
            if has_families(self._settings.model):
                tags["model"] = candidate.params[MODEL]
            if origin.trial:
                tags["tune.trial"] = origin.trial
            if outcome.error:
                tags["error"] = outcome.error[:TEXT_LENGTH]
            started = milliseconds(finished - outcome.seconds)
            child = self._client.create_run(self._run.experiment_id, started, tags, f"candidate {position}")
            self._ids[position] = child.info.run_id
        values = {"n_features": float(candidate.size)}
        if not outcome.error:
            values["score"] = outcome.score
        # The UI's plots have linear axes.
        values |= {
            f"log10_{name}": math.log10(candidate.params[name])
            for name in self._on_log_scale
            if name in candidate.params
        }
        rule = {"rule": candidate.rule, "partition": candidate.partition} if candidate.rule else {}
        params = as_params(candidate.params | rule | in_pieces("features", candidate.feature_names(self._features)))
        self._client.log_batch(self._ids[position], as_metrics(values, finished, 0), params)
        status = "FAILED" if outcome.error else "FINISHED"
        self._client.set_terminated(self._ids[position], status, milliseconds(finished))
        self._whole.add(position)
