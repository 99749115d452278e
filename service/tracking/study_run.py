"""A study's own run: which one that is, what it starts with, and its status."""

import json
import os
import re
from itertools import count
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Run

from swarmsift import __version__
from swarmsift.search import ALGORITHMS
from swarmsift.settings import Settings, StudySettings
from swarmsift.settings.tracking_uri import sqlite_path
from swarmsift.study.journal import BUDGETS, CUTS, Journal
from swarmsift.tracking import local_store, work_periods
from swarmsift.tracking.answer import RESULT, shows
from swarmsift.tracking.colours import COLOUR, colour
from swarmsift.tracking.entities import as_params, as_tags, in_pieces, milliseconds, search_runs
from swarmsift.tracking.messages import Status
from swarmsift.tracking.remedies import Refusal
from swarmsift.tracking.sources import Source, result_digest
from swarmsift.trainables.tasks import EVALUATOR_VERSION

# The journal's id, which copies share; the marks of the folder that owns the run; and what that was last asked for.
STUDY, OWNER, ASKED = (f"swarmsift.{name}" for name in ("study", "owner", "asked"))
# Other settings are parameters only where they differ from the default.
ALWAYS_SHOWN = {"searcher", "model", "metric", "seed", "folds", "outer", "min_features"}
SCHEMA_LENGTH = 60_000  # The most that every store takes.


def find_experiment(client: MlflowClient, settings: Settings) -> Experiment:
    name, database = settings.experiment, sqlite_path(settings.tracking_uri or "")
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        location = local_store.artifacts_uri(database) if database else None
        tags = {"mlflow.experimentKind": "custom_model_development"}  # Or the UI opens on language models.
        return client.get_experiment(client.create_experiment(name, location, tags))
    if experiment.lifecycle_stage != "active":
        raise Refusal(
            f"the experiment {name!r} was deleted, and its name stays taken",
            "Name another with --experiment or, with this store in MLFLOW_TRACKING_URI, run "
            f"`mlflow experiments restore --experiment-id {experiment.experiment_id}`.",
        )
    return experiment


def find_run(client: MlflowClient, experiment_id: str, source: Source, journal: Journal, asked: str) -> Run | None:
    """The run that the folder owns or else, for a copy that has not diverged, the original's."""
    runs = search_runs(client, experiment_id, f"tags.`{STUDY}` = '{_identity(journal)}'")
    owned = [run for run in runs if _owns(source, run)]
    alike = (run for run in runs if _is_alike(source, run, asked))
    return owned[0] if owned else next(alike, None)


def asked_of(journal: Journal, settings: Settings) -> str:
    """All that can set two copies of a study apart."""
    return json.dumps([journal.fact(BUDGETS), settings.pick, sorted(journal.fact(CUTS, {}).values())])


class StudyRun:
    def __init__(self, client: MlflowClient, experiment_id: str, source: Source, journal: Journal, settings: Settings):
        self.client, self.experiment_id = client, experiment_id
        self._source, self._journal, self._settings = source, journal, settings
        run = find_run(client, experiment_id, source, journal, asked_of(journal, settings)) or self._create()
        self.id: str = run.info.run_id
        self.info = run.info
        self.tags: dict[str, str] = dict(run.data.tags)
        self.metrics: dict[str, float] = dict(run.data.metrics)
        self.is_owned = _owns(source, run)
        self.status, self._end_time = run.info.status, run.info.end_time
        # Parameters cannot be changed.
        self.params = {name: str(value) for name, value in _parameters(settings).items()} | run.data.params
        new_params = {name: value for name, value in self.params.items() if name not in run.data.params}
        client.log_batch(self.id, params=as_params(new_params))
        datasets = run.inputs.dataset_inputs if run.inputs else []
        self.dataset = datasets[0].dataset if datasets else self._log_dataset()

    @property
    def shared_tags(self) -> dict[str, str]:
        """Those that its candidates have too."""
        return self._common_tags() | {"study": self.tags.get("study", self.info.run_name)}

    def claim(self) -> None:
        """From here on the run follows this folder, and no copy of it."""
        self.set_tags(self.shared_tags | self.tags | self._owner_tags())
        self.is_owned = True

    def set_tags(self, tags: dict[str, str]) -> None:
        changed = {key: value for key, value in tags.items() if self.tags.get(key) != value}
        self.client.log_batch(self.id, tags=as_tags(changed))
        self.tags = self.tags | changed

    def delete_tag(self, key: str) -> None:
        self.client.delete_tag(self.id, key)
        del self.tags[key]

    def set_status(self, status: Status) -> None:
        if status == "RUNNING":
            if self.status != status:
                self.client.update_run(self.id, status)
        else:
            # MLflow takes the duration from the two times.
            end_time = self.info.start_time + milliseconds(work_periods.seconds_worked(self._journal))
            if (self.status, self._end_time) != (status, end_time):
                self.client.set_terminated(self.id, status, end_time)
            self._end_time = end_time
        self.status = status

    def _owner_tags(self) -> dict[str, str]:
        return {OWNER: " ".join(sorted(self._source.marks)), ASKED: asked_of(self._journal, self._settings)}

    def _common_tags(self) -> dict[str, str]:
        settings = self._settings
        tags = {"searcher": settings.searcher, "model": settings.model, "table": _table_name(settings)}
        tags |= {"seed": str(settings.seed), "metric": str(settings.metric)}
        return tags | {key: value for key, value in self._comparison_tags().items() if key != COLOUR}

    def _comparison_tags(self) -> dict[str, str]:
        """A study that was copied out of its comparison is no part of it."""
        return self._journal.fact("tags") if self._source.comparison else {}

    def _create(self) -> Run:
        settings, name = self._settings, self._free_name()
        searchers = [*ALGORITHMS, settings.searcher]
        tags = self._common_tags() | {
            "kind": "study",
            "study": name,
            STUDY: _identity(self._journal),
            **self._owner_tags(),
            "swarmsift.version": __version__,
            COLOUR: colour(searchers.index(settings.searcher), settings.seed),
        }
        if login := os.environ.get("MLFLOW_TRACKING_USERNAME"):
            tags["mlflow.user"] = login
        began = milliseconds(work_periods.began_at(self._journal))
        return self.client.create_run(self.experiment_id, began, tags | self._comparison_tags(), name)

    def _free_name(self) -> str:
        """The folder's name, with a number if another study in the experiment has it."""
        name = "/".join(filter(None, [self._source.comparison, self._source.name]))
        pattern = re.sub(r"[^A-Za-z0-9-]", "_", name)  # An underscore matches any letter, and needs no quoting.
        query = f"tags.kind = 'study' and attributes.run_name LIKE '{pattern}%'"
        taken = {run.info.run_name for run in search_runs(self.client, self.experiment_id, query)}
        numbered = (f"{name} ({n})" if n > 1 else name for n in count(1))
        return next(free for free in numbered if free not in taken)

    def _log_dataset(self) -> Dataset:
        table, name = self._source.table, _table_name(self._settings)
        columns, length = [], 0
        for column_name, kind in table.columns.items():
            column = {"type": kind, "name": column_name, "required": True}
            length += len(json.dumps(column)) + 2
            if length < SCHEMA_LENGTH:
                columns.append(column)
        schema = json.dumps({"mlflow_colspec": columns})
        profile = json.dumps({"num_rows": table.rows, "num_columns": len(table.columns)})
        dataset = Dataset(name, table.digest, "local", json.dumps({"uri": name}), schema, profile)
        self.client.log_inputs(self.id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])
        return dataset


def _identity(journal: Journal) -> str:
    return f"{journal.fact('id')}-{EVALUATOR_VERSION}"


def _table_name(settings: Settings) -> str:
    return Path(settings.data).name


def _owns(source: Source, run: Run) -> bool:
    tags = run.data.tags
    if OWNER in tags:
        return not source.marks.isdisjoint(tags[OWNER].split())
    # The first release named no owner. Its run is this folder's, unless the folder is plainly a copy.
    left_its_comparison = "comparison" in tags and not source.comparison
    return not (left_its_comparison or source.lies_beside(run.info.run_name))


def _is_alike(source: Source, run: Run, asked: str) -> bool:
    tags, result = run.data.tags, source.current_result()
    if tags.get(ASKED, asked) != asked:
        return False
    if run.info.status != "FINISHED":
        return True
    if RESULT in tags:
        return result is None or tags[RESULT] == result_digest(source.files())
    return result is not None and shows(tags, run.data.metrics, result)


def _parameters(settings: Settings) -> dict[str, object]:
    """The budget can grow, and so is a tag."""
    plain = set(StudySettings.model_fields) - {"budget", "params", "constants"}
    chosen = settings.model_dump(include=plain, exclude_defaults=True)
    values: dict[str, object] = {}
    for name, value in (settings.model_dump(include=ALWAYS_SHOWN) | chosen).items():
        values |= in_pieces(name, value) if isinstance(value, list) else {name: value}
    values |= {f"range.{name}": json.dumps(value) for name, value in settings.params.items()}
    return values | {f"constants.{name}": value for name, value in settings.constants.items()}
