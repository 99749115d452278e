"""An edition's model as one of MLflow's logged models, which nothing changes once it is ready, and its registration."""

from collections.abc import Iterator
from pathlib import Path

import mlflow
from mlflow import MlflowClient, MlflowException
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus

from swarmsift.study.result import Result
from swarmsift.tracking.answer import DESCRIPTION, EDITION, FIRST_RELEASE, choice, figures
from swarmsift.tracking.entities import as_metrics, literal
from swarmsift.tracking.remedies import Refusal
from swarmsift.tracking.study_run import StudyRun


def find_model(run: StudyRun) -> LoggedModel | None:
    """This edition's, whole or not. One that an earlier edition left unfinished is marked as failed."""
    found = None
    for model in run.client.search_logged_models([run.experiment_id], f"source_run_id = '{run.id}'"):
        if model.tags.get(EDITION) == run.tags[EDITION]:
            found = model
        elif EDITION in model.tags and model.status == LoggedModelStatus.PENDING:
            run.client.finalize_logged_model(model.model_id, LoggedModelStatus.FAILED)
    return found


def create_model(run: StudyRun, result: Result) -> LoggedModel:
    # `runs:/ID/model` is the newest model of that name. The first release's artifact keeps that address.
    has_artifact = run.tags.get(FIRST_RELEASE, "").endswith("with model")
    name = f"model-{run.tags[EDITION]}" if has_artifact else "model"
    tags = {key: run.tags[key] for key in ("study", EDITION, "budget", "pick", DESCRIPTION) if key in run.tags}
    params = {"target": result.target, "metric": result.metric} | choice(result)
    return run.client.create_logged_model(run.experiment_id, name, run.id, tags, params, result.model)


def link_model(run: StudyRun, model: LoggedModel, result: Result, finished_at: float) -> None:
    """Give it the edition's figures, and list it as the run's output."""
    links = {"model_id": model.model_id, "dataset_name": run.dataset.name, "dataset_digest": run.dataset.digest}
    own = {name: value for name, value in figures(result).items() if not name.startswith("family/")}
    run.client.log_batch(run.id, as_metrics(own, finished_at, result.budget, **links))
    outputs = run.client.get_run(run.id).outputs
    if model.model_id not in [output.model_id for output in (outputs.model_outputs if outputs else [])]:
        # Asked to register `runs:/ID/model`, MLflow takes the output with the highest step.
        run.client.log_outputs(run.id, [LoggedModelOutput(model.model_id, int(run.tags[EDITION]))])


def send_model_files(client: MlflowClient, model_id: str, folder: Path, inside: str | None = None) -> Iterator[None]:
    """Those that the store lacks, pausing after each."""
    sizes = {Path(file.path).name: file.file_size for file in client.list_logged_model_artifacts(model_id, inside)}
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from send_model_files(client, model_id, path, f"{inside}/{path.name}" if inside else path.name)
        elif sizes.get(path.name) != path.stat().st_size:
            client.log_model_artifact(model_id, str(path), inside)
            yield


def register(run: StudyRun, model: LoggedModel, name: str) -> str:
    """The version under that name, which is new unless the model has one."""
    client, source = run.client, f"models:/{model.model_id}"
    try:
        for version in _versions(client, name):
            if model.model_id in (version.model_id, version.tags.get("swarmsift.model")):
                return str(version.version)
        tags = {"swarmsift.model": model.model_id, "study": run.tags["study"], EDITION: run.tags[EDITION]}
        version = mlflow.register_model(source, name, tags=tags)
        if description := run.tags.get(DESCRIPTION):
            client.update_model_version(name, version.version, description)
    except MlflowException as error:
        if error.error_code == "PERMISSION_DENIED":
            remedy = "Ask the server's admin for the permission EDIT on it, or give --register another name."
            raise Refusal(f"this user may not add a version to {name!r}", remedy) from error
        if error.error_code in ("INVALID_PARAMETER_VALUE", "FEATURE_DISABLED"):
            remedy = "Give --register a name that this registry takes, or '' for none."
            raise Refusal(f"its registry refused {name!r}: {error.message}", remedy) from error
        raise
    return str(version.version)


def _versions(client: MlflowClient, name: str) -> Iterator[mlflow.entities.model_registry.ModelVersion]:
    token = None
    while True:
        page = client.search_model_versions(f"name = {literal(name)}", page_token=token)
        yield from page
        if not (token := page.token):
            return
