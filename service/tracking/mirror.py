"""Brings an MLflow store up to date with a journal.

It keeps no record of its own. What the store already holds is read from the store, so it can be
killed at any moment, or run twice, and doubles nothing.
"""

import json
import math
import zlib
from collections import deque
from collections.abc import Container, Iterator
from itertools import cycle
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType

from swarmsift import __version__
from swarmsift.search import ALGORITHMS
from swarmsift.search.algorithm import fitness
from swarmsift.settings import PreparationSettings, ScoringSettings, Settings
from swarmsift.settings.params import has_families
from swarmsift.settings.tracking_uri import is_local, sqlite_path
from swarmsift.spaces import MODEL, Candidate
from swarmsift.study.journal import MAIN, Entry, Journal
from swarmsift.study.result import Result
from swarmsift.tracking.sources import Source
from swarmsift.trainables.tasks import EVALUATOR_VERSION

# One for each searcher, from Okabe and Ito's palette. The UI's own choices are often hard to tell apart.
PALETTE = ["#D55E00", "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#000000", "#56B4E9", "#F0E442"]
COLOURS = dict(zip(ALGORITHMS, cycle(PALETTE)))
BEST_CHILDREN = 10
# A step costs MLflow as much as a fast candidate costs a worker, and its charts draw only a few hundred.
EVERY_STEP, THINNING = 3000, 20
STEPS_PER_BATCH = 330  # Three metrics each, and a batch holds 1,000.
PARAM_LENGTH = 6000  # MLflow cuts a longer value.
STUDY, INDEX, STEPS, PUBLISHED = (f"swarmsift.{name}" for name in ("study", "index", "steps", "published"))


class Mirror:
    def __init__(self, client: MlflowClient, source: Source, journal: Journal, settings: Settings) -> None:
        self._client, self._source, self._journal, self._settings = client, source, journal, settings
        self._features = journal.fact("features")
        self._tags = {
            "searcher": settings.searcher,
            "model": settings.model,
            "table": Path(settings.data).name,
            "seed": str(settings.seed),
            "metric": str(settings.metric),
            **journal.fact("tags"),
        }
        self._on_log_scale = [name for name, span in settings.params.items() if isinstance(span, dict) and span["log"]]
        self._experiment = self._find_experiment()
        parent = self._find_parent()
        self.run_id = parent.info.run_id
        self._sends_model = settings.log_model or (
            is_local(settings.tracking_uri or "") and is_local(parent.info.artifact_uri)
        )
        self._published = parent.data.tags.get(PUBLISHED)
        self._status = parent.info.status
        self._steps_sent = int(parent.data.tags.get(STEPS, 0))
        self._children = self._find_children()

        self._read = 0
        self._best_score = -math.inf
        self._distinct: dict[Candidate, Entry] = {}
        self._steps: deque[tuple[Entry, float]] = deque()
        self._unsent: deque[Entry] = deque()

    @property
    def pending(self) -> int:
        """Requests to make, counting a run as one."""
        return len(self._unsent) + math.ceil(len(self._steps) / STEPS_PER_BATCH)

    def catch_up(self, status: str) -> Iterator[None]:
        """Send what the journal has gained, pausing after each piece. `status` is for a study without a result."""
        result = self._source.current_result()
        if result is None:
            self._set_status(status)
        self._read_journal()
        if result is not None and self._settings.pack == "auto":
            ranked = sorted(self._distinct.values(), key=lambda entry: -fitness(entry.outcome.score, entry.candidate))
            self._unsent.extend(entry for entry in ranked[:BEST_CHILDREN] if self._lacks_child(entry))
        while self._steps:
            self._send_steps()
            yield
        if result is not None:
            self._publish(result)
            yield
        while self._unsent:
            self._send_child(self._unsent.popleft())
            yield

    def _set_status(self, status: str) -> None:
        if status != self._status:
            if status == "RUNNING":
                self._client.update_run(self.run_id, status)
            else:
                self._client.set_terminated(self.run_id, status)
            self._status = status

    def _find_experiment(self) -> str:
        name = self._settings.experiment
        if experiment := self._client.get_experiment_by_name(name):
            return experiment.experiment_id
        if (database := sqlite_path(self._settings.tracking_uri or "")) is None:
            return self._client.create_experiment(name)
        # MLflow's default is relative to the working directory, and open to all although a model can hold rows.
        artifacts = database.parent / "mlartifacts"
        artifacts.mkdir(mode=0o700, exist_ok=True)
        return self._client.create_experiment(name, artifacts.as_uri())

    def _find_parent(self) -> Run:
        settings, identity = self._settings, f"{self._journal.fact('id')}-{EVALUATOR_VERSION}"
        if found := self._search(f"tags.`{STUDY}` = '{identity}'", ViewType.ACTIVE_ONLY):
            parent = found[0]
        else:
            tags = self._tags | {STUDY: identity, "swarmsift.version": __version__, "kind": "study"}
            tags["mlflow.runColor"] = COLOURS.get(settings.searcher, "#999999")
            created = _milliseconds(self._journal.fact("created"))
            parent = self._client.create_run(self._experiment, created, tags, self._source.name)
        if not parent.data.params:
            shown = {"searcher", "model", "metric", "seed", "folds", "outer", "min_features", "max_features"}
            values = settings.model_dump(include=shown | {"target"}, exclude_none=True)
            chosen = {*ScoringSettings.model_fields, *PreparationSettings.model_fields, "max_cost", "patience"}
            values |= settings.model_dump(include=chosen, exclude_defaults=True)
            values |= {f"range.{name}": json.dumps(value) for name, value in settings.params.items()}
            values |= {f"constants.{name}": value for name, value in settings.constants.items()}
            self._client.log_batch(parent.info.run_id, params=_params(values))
        return parent

    def _find_children(self) -> dict[int, str | None]:
        """By position: the id of a run that was left half written, or None if it needs nothing more."""
        children: dict[int, str | None] = {}
        for run in self._search(f"tags.`mlflow.parentRunId` = '{self.run_id}'", ViewType.ALL):
            if (index := run.data.tags.get(INDEX)) is None:
                continue
            unfinished = run.info.status == "RUNNING" and run.info.lifecycle_stage == "active"
            if int(index) not in children:
                children[int(index)] = run.info.run_id if unfinished else None
            elif unfinished:  # A request that timed out, and that the server carried out late.
                self._client.delete_run(run.info.run_id)
        return children

    def _search(self, query: str, view: int) -> list[Run]:
        runs: list[Run] = []
        token = None
        while True:
            page = self._client.search_runs([self._experiment], query, view, 1000, ["status ASC"], token)
            runs += page
            if not (token := page.token):
                return runs

    def _lacks_child(self, entry: Entry) -> bool:
        return self._children.get(entry.position, "") is not None

    def _read_journal(self) -> None:
        for entry in self._journal.entries(MAIN, self._read):
            self._read += 1
            if not entry.outcome.error:
                is_record = entry.outcome.score > self._best_score
                self._best_score = max(self._best_score, entry.outcome.score)
                is_shown = is_record or entry.position < EVERY_STEP or (entry.position + 1) % THINNING == 0
                if is_shown and entry.position >= self._steps_sent:
                    self._steps.append((entry, self._best_score))
            is_new = self._distinct.setdefault(entry.candidate, entry) is entry
            if is_new and self._settings.pack == "1" and self._lacks_child(entry):
                self._unsent.append(entry)

    def _send_steps(self) -> None:
        metrics = []
        for _ in range(min(len(self._steps), STEPS_PER_BATCH)):
            entry, best_score = self._steps.popleft()
            values = {
                "search/score": entry.outcome.score,
                "search/best_score": best_score,
                "search/n_features": entry.candidate.size,
            }
            metrics += _metrics(values, entry.finished, entry.position)
        # If only the metrics arrive they are sent again, and MLflow drops exact repeats.
        self._client.log_batch(self.run_id, metrics, tags=[RunTag(STEPS, str(entry.position + 1))])

    def _send_child(self, entry: Entry) -> None:
        position, candidate, outcome, finished, origin = entry
        run_id = self._children.get(position)
        if run_id is None:
            tags = self._tags | {"mlflow.parentRunId": self.run_id, INDEX: str(position), "kind": "candidate"}
            if has_families(self._settings.model):
                tags["model"] = candidate.params[MODEL]
            if origin.trial:
                tags["tune.trial"] = origin.trial
            if outcome.error:
                tags["error"] = outcome.error[:PARAM_LENGTH]
            started = _milliseconds(finished - outcome.seconds)
            run_id = self._client.create_run(self._experiment, started, tags, f"candidate {position}").info.run_id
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
        params = _params(candidate.params | rule | _in_pieces("features", candidate.feature_names(self._features)))
        self._client.log_batch(run_id, _metrics(values, finished, 0), params)
        self._client.set_terminated(run_id, "FAILED" if outcome.error else "FINISHED", _milliseconds(finished))
        self._children[position] = None

    def _publish(self, result: Result) -> None:
        edition = f"{zlib.crc32(result.model_dump_json().encode()):x}"
        if self._sends_model:
            edition += " with model"
        if self._published != edition:
            self._source.log_files(self._client, self.run_id, self._sends_model)
            # Tags, since a larger budget can change the answer and parameters cannot be changed.
            tags = {f"best.{name}": value for name, value in result.params.items()}
            tags |= _in_pieces("best.features", result.features)
            if result.informative_gaps:
                tags |= _in_pieces("best.informative_gaps", result.informative_gaps)
            tags |= {"best.model": result.model, "budget": result.budget, PUBLISHED: edition}
            self._delete_answer_tags(but=tags)
            # Of several values at one step, MLflow shows the latest.
            metrics = _metrics(_figures(result), self._source.finished_at, result.budget)
            self._client.log_batch(self.run_id, metrics, tags=[RunTag(key, str(value)) for key, value in tags.items()])
            self._published = edition
        self._set_status("FINISHED")

    def _delete_answer_tags(self, but: Container[str]) -> None:
        """An earlier answer may have been of another family, with other parameters."""
        for key in self._client.get_run(self.run_id).data.tags:
            if key.startswith("best.") and key not in but:
                self._client.delete_tag(self.run_id, key)


def _figures(result: Result) -> dict[str, float]:
    values = {"search_score": result.search_score, "n_features": len(result.features)}
    if result.cost is not None:
        values["cost"] = result.cost
    for name in ("estimate", "baseline", "difference", "linear"):
        if interval := getattr(result, name):
            values |= {name: interval.mean, f"{name}_low": interval.low, f"{name}_high": interval.high}
    for name, interval in (result.metrics or {}).items():
        if name.isidentifier():
            values[f"unseen/{name}"] = interval.mean
    for family in result.families:
        own = {"search_score": family.search_score, "n_features": len(family.features)}
        if family.estimate:
            own["estimate"] = family.estimate.mean
        if family.outer_wins is not None:
            own["outer_wins"] = family.outer_wins
        values |= {f"family/{family.model}/{name}": value for name, value in own.items()}
    return values


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def _metrics(values: dict[str, float], when: float, step: int) -> list[Metric]:
    return [Metric(name, float(value), _milliseconds(when), step) for name, value in values.items()]


def _params(values: dict[str, object]) -> list[Param]:
    return [Param(name, str(value)) for name, value in values.items()]


def _in_pieces(key: str, names: list[str]) -> dict[str, str]:
    """JSON lists under `key`, `key.2` and so on, each short enough for MLflow to keep whole."""
    pieces: list[list[str]] = [[]]
    length = 0
    for name in names:
        quoted = json.dumps(name, ensure_ascii=False)
        if pieces[-1] and length + len(quoted) + 2 > PARAM_LENGTH:
            pieces.append([])
            length = 0
        pieces[-1].append(quoted)
        length += len(quoted) + 2
    return {f"{key}.{n}" if n > 1 else key: f"[{', '.join(piece)}]" for n, piece in enumerate(pieces, start=1)}
