"""What a study's run holds, and that it stays true. The writer runs in this process, on a real store."""

import html
import json
import os
import re
import shutil
import time
from pathlib import Path

import mlflow
import pytest

import swarmsift
from swarmsift import InputError
from swarmsift.settings import Settings
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.tracking import work_periods
from swarmsift.tracking.colours import colour
from swarmsift.tracking.table import TableSummary
from swarmsift.tracking.views import pages
from tests.support import ROOT
from tests.support.studies import QUICK, stopped_study, study
from tests.support.tables import clinic, save
from tests.support.tracking import default_store, family, send, stored_files, studies


def downloaded(uri):
    store = default_store()
    return stored_files(mlflow.artifacts.download_artifacts(uri, tracking_uri=store, registry_uri=store))


def chosen_features():
    children = family(default_store(), "swarmsift")[2]
    return [json.loads(child.data.params["features"]) for child in children if "chosen" in child.data.tags]


def test_the_run_leads_with_the_answer_and_has_a_model_and_a_dataset_but_no_row(client):
    assert send("study").done
    result = StudyFolder("study").finished_result()
    _, run, children = family(default_store(), "swarmsift")
    tags = run.data.tags
    description = tags["mlflow.note.content"]
    assert f"about {result.estimate.mean:.3f}" in description.splitlines()[0]
    assert all(name in html.unescape(description) for name in result.features)
    assert "<b>" in html.unescape(description)
    assert not [markup for markup in ("![", "<b>", "_x_", "http://") if markup in description]
    assert (tags["best.model"], tags["stopped_by"], tags["edition"]) == ("logistic", "budget", "1")
    assert (run.data.params["drop"], run.data.params["min_features"]) == ('["noise 5"]', "2")
    assert {child.data.tags["study"] for child in children} == {"study"}
    assert chosen_features() == [result.features]

    (used,) = run.inputs.dataset_inputs
    columns = {column["name"]: column["type"] for column in json.loads(used.dataset.schema)["mlflow_colspec"]}
    assert (used.dataset.name, json.loads(used.dataset.profile)["num_rows"]) == ("table.csv", 120)
    assert (columns["ward"], columns["blood_pressure"], columns["outcome"]) == ("string", "double", "string")
    assert b"north" not in Path("mlflow.db").read_bytes()

    (model,) = client.search_logged_models([run.info.experiment_id])
    assert (model.status, model.source_run_id) == ("READY", run.info.run_id)
    assert [output.model_id for output in client.get_run(run.info.run_id).outputs.model_outputs] == [model.model_id]
    (estimate,) = [metric for metric in model.metrics if metric.key == "estimate"]
    assert (estimate.value, estimate.dataset_digest) == (result.estimate.mean, used.dataset.digest)
    assert downloaded(model.model_uri) == stored_files("study/model")

    before = stored_files("mlartifacts"), client.get_run(run.info.run_id).to_dictionary()
    assert send("study").pieces == 0
    assert (stored_files("mlartifacts"), client.get_run(run.info.run_id).to_dictionary()) == before


def test_a_registered_version_never_changes_and_each_edition_is_a_new_one(client):
    changes = [
        lambda: None,
        lambda: swarmsift.pick("study", max_features=2),
        lambda: swarmsift.resume("study", budget=8),
    ]
    models, results = [], []
    for number, change in enumerate(changes, start=1):
        change()
        models.append(stored_files("study/model"))
        results.append(Path("study/result.json").read_bytes())
        assert [send("study", register="it's").version for _ in range(2)] == [str(number)] * 2
        assert chosen_features() == [json.loads(results[-1])["features"]]
    assert models[0] != models[1]

    run = family(default_store(), "swarmsift")[1]
    assert [downloaded(f"models:/it's/{number}") for number in (1, 2, 3)] == models
    assert downloaded(f"runs:/{run.info.run_id}/model") == models[-1]
    kept = stored_files(f"mlartifacts/{run.info.run_id}/artifacts")
    assert [kept[f"{folder}result.json"] for folder in ("editions/1/", "editions/2/", "")] == results
    assert (run.data.tags["edition"], run.data.tags["pick"], run.data.tags["budget"]) == ("3", "2", "8")
    assert "picked" in run.data.tags["mlflow.note.content"]


def test_a_copy_shares_the_run_until_it_diverges_and_a_renamed_study_keeps_it(client):
    send("study")
    original = studies(default_store())["study"]
    Path("elsewhere").mkdir()
    shutil.copytree("study", "elsewhere/study", copy_function=shutil.copy)
    assert send("elsewhere/study").pieces == 0
    assert list(studies(default_store())) == ["study"]

    picked = swarmsift.pick("elsewhere/study", max_features=2)
    send("elsewhere/study")
    runs = studies(default_store())
    assert runs["study"].to_dictionary() == original.to_dictionary()
    assert json.loads(runs["study (2)"].data.tags["best.features"]) == picked.features

    Path("study").rename("renamed")
    swarmsift.resume("renamed", budget=7)
    send("renamed")
    budgets = {name: run.data.tags["budget"] for name, run in studies(default_store()).items()}
    assert budgets == {"study": "7", "study (2)": "6"}


def fill_as_the_first_release_did(client, folder, name, **tags):
    result = json.loads(Path(folder, "result.json").read_text())
    with Journal.open(Path(folder, "journal.sqlite").absolute()) as journal:
        tags |= {"kind": "study", "swarmsift.study": f"{journal.fact('id')}-1", "swarmsift.steps": "40"}
    tags |= {"budget": "40", "best.features": json.dumps(result["features"]), "swarmsift.published": "1f with model"}
    experiment = client.create_experiment("swarmsift", Path("mlartifacts").absolute().as_uri())
    run_id = client.create_run(experiment, tags=tags, run_name=name).info.run_id
    client.log_param(run_id, "constants.parsimony", "0.01")
    client.log_metric(run_id, "search_score", result["search_score"], step=40)
    client.log_artifact(run_id, f"{folder}/result.json")
    client.log_artifacts(run_id, f"{folder}/model", "model")
    client.set_terminated(run_id)
    child_tags = {"mlflow.parentRunId": run_id, "swarmsift.index": "0", "kind": "candidate"}
    client.set_terminated(client.create_run(experiment, tags=child_tags).info.run_id)
    return run_id


def test_a_run_of_the_first_release_is_continued_and_its_model_artifact_is_left_alone(client):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "finished", "old")
    run_id = fill_as_the_first_release_did(client, "old", "a former name")
    model, result = stored_files("old/model"), Path("old/result.json").read_bytes()
    swarmsift.pick("old", max_features=1)
    assert send("old", pack="auto").done
    _, run, children = family(default_store(), "swarmsift")
    assert (run.info.run_id, run.data.tags["edition"], run.data.metrics["n_features"]) == (run_id, "2", 1)
    assert len({child.data.tags["swarmsift.index"] for child in children}) == len(children)
    assert downloaded(f"runs:/{run_id}/model") == model
    assert downloaded(f"runs:/{run_id}/model-2") == stored_files("old/model")
    assert downloaded(f"runs:/{run_id}/editions/1") == {"result.json": result}


def test_a_study_copied_out_of_a_comparison_of_the_first_release_leaves_its_run_alone(client):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "finished", "ga-seed-0")
    run_id = fill_as_the_first_release_did(client, "ga-seed-0", "ga-seed-0", comparison="compared")
    before = client.get_run(run_id).to_dictionary()
    swarmsift.pick("ga-seed-0", max_features=1)
    send("ga-seed-0", pack="auto")
    assert client.get_run(run_id).to_dictionary() == before
    assert "comparison" not in studies(default_store())["ga-seed-0 (2)"].data.tags


def test_a_comparisons_link_finds_only_its_own_studies_and_a_study_copied_out_of_it_leaves(client, table):
    def listed(folder):
        link = pages(client, "swarmsift", Path(folder))["Studies"]
        experiment = client.get_experiment_by_name("swarmsift")
        view = json.loads(experiment.tags["mlflow.sharedViewState." + re.search(r"ShareKey=([^&]+)", link)[1]])
        runs = client.search_runs([experiment.experiment_id], json.loads(view["state"])["searchFilter"])
        return {run.info.run_name for run in runs}

    options = QUICK | {"model": "logistic", "searchers": "random", "seeds": 1, "budget": 3, "pack": "auto"}
    for folder in ("a/compared", "b/compared"):
        swarmsift.compare(table, out=folder, **options)
        send(f"{folder}/random-seed-0")
    shutil.copytree("a/compared", "copied")
    swarmsift.resume("copied", budget=4)
    send("copied/random-seed-0")
    assert listed("a/compared") == {"compared/random-seed-0"}
    assert listed("b/compared") == {"compared/random-seed-0 (2)"}
    assert listed("copied") == {"copied/random-seed-0"}

    shutil.copytree("b/compared/random-seed-0", "mine")
    swarmsift.resume("mine", budget=4)
    send("mine")
    assert "comparison" not in studies(default_store())["mine"].data.tags


def test_a_duration_counts_only_the_work_on_the_study(client, table, monkeypatch):
    def duration():
        info = studies(default_store())["paused"].info
        return info.status, (info.end_time - info.start_time) / 1000

    began = time.time()
    stopped_study(table, "paused", after=4, model="logistic", budget=40, outer=0, pack="auto")
    send("paused")
    status, first = duration()
    assert status == "KILLED"
    assert 0 < first < time.time() - began

    now = time.time
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: now() + 86_400)
        swarmsift.resume("paused")
    os.utime("paused/result.json", (now() + 86_400,) * 2)
    send("paused")
    status, both = duration()
    assert status == "FINISHED"
    assert first < both < time.time() - began


def test_a_study_that_failed_is_failed_in_any_store_that_it_is_synced_to(client, table, monkeypatch):
    monkeypatch.setattr("swarmsift.workflow.running.fit_model", lambda *arguments, **options: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        study(table, "failed", model="logistic", budget=2, outer=0)
    send("failed")
    assert studies(default_store())["failed"].info.status == "FAILED"


def test_a_killed_work_period_lasts_until_its_last_outcome(client):
    with Journal.open(Path("study/journal.sqlite").absolute(), write=True) as journal:
        first, last = journal.time_span(0, time.time())
        journal.set_facts({"sittings": [[first - 5, None, "KILLED"], [last + 900, last + 902, "FINISHED"]]})
        assert work_periods.seconds_worked(journal) == pytest.approx(5 + last - first + 2)


def test_the_digest_follows_the_tables_values_and_not_its_file(client):
    def digest(table, name):
        study(save(table, f"{name}.csv"), name, model="logistic", budget=1, outer=0)
        return TableSummary.of_folder(StudyFolder(name)).digest

    changed = clinic()
    changed.loc[119, "glucose"] += 1
    assert digest(clinic(), "a") == digest(clinic(), "b") != digest(changed, "c")


def test_no_two_studies_of_a_comparison_share_a_colour():
    colours = [colour(hue, shade) for hue in range(12) for shade in range(10)]
    assert len(set(colours)) == len(colours)
    assert colour(0, 0) == "#D55E00"


def test_what_cannot_be_registered_is_refused_before_any_work(table):
    assert Settings.of({"data": table, "register": "fine"}).model_dump()["register"] == "fine"
    with pytest.raises(InputError, match="without / or :"):
        swarmsift.run(table, target="outcome", register="a/b")
    with pytest.raises(InputError, match="Name one with --tracking-uri"):
        study(table, register="name")
    with pytest.raises(InputError, match="a comparison has many"):
        swarmsift.compare(table, target="outcome", register="name")
    assert [path.name for path in Path().iterdir()] == [table]
