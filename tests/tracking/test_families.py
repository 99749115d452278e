"""The model families, in a real MLflow store."""

from pathlib import Path

import swarmsift
from tests.support.studies import study
from tests.support.tracking import family


def test_runs_can_be_filtered_by_family_and_keep_no_tag_of_an_earlier_winner(table):
    uri = f"sqlite:///{Path.cwd()}/mlflow.db"
    result = study(table, model="svm,logistic", tracking_uri=uri, budget=16)
    client, parent, children = family(uri, "swarmsift")
    assert (parent.data.tags["model"], parent.data.tags["best.model"]) == ("svm,logistic", result.model)
    for one in result.families:
        assert parent.data.metrics[f"family/{one.model}/estimate"] == one.estimate.mean
        assert parent.data.metrics[f"family/{one.model}/outer_wins"] == one.outer_wins
    assert [run.data.tags["model"] for run in children] == [run.data.params["model"] for run in children]
    assert {run.data.tags["model"] for run in children} == {"svm", "logistic"}
    query = f"tags.`best.model` = '{result.model}' and metrics.`family/svm/estimate` > 0"
    assert len(client.search_runs([parent.info.experiment_id], query)) == 1

    client.set_tag(parent.info.run_id, "best.num_leaves", "4")
    extended = swarmsift.resume("study", budget=18)
    tags = family(uri, "swarmsift")[1].data.tags
    answer = {key.removeprefix("best.") for key in tags if key.startswith("best.")}
    assert answer - {"informative_gaps"} == {"model", "features", *extended.params}
