import io
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift.errors import InputError
from tests.support.studies import study
from tests.support.tables import clinic, save

NEEDED = ["glucose", "pressure", "smoker", "ward"]
ANSWERS = ["prediction", "probability_well", "probability_ill"]


@pytest.fixture(scope="module", params=["svm", "adaboost", "average"])
def folder(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("predict")
    data = save(clinic(400), root / "table.csv")
    return study(data, root / "study", model=request.param, keep=NEEDED, max_features=4, outer=0).folder


# How new rows are read and indexed does not depend on the model, and a boosted one is slow to load.
with_one_model = pytest.mark.parametrize("folder", ["svm"], indirect=True)


@pytest.fixture
def predict(cli, folder):
    def run(table, *options, **saving):
        ran = cli("predict", folder, save(table, "new.csv", **saving), *options)
        assert ran.code == 0, ran.stderr
        return pd.read_csv(io.StringIO(ran.stdout)), ran.stderr

    return run


def test_probabilities_are_calibrated_on_new_rows(predict):
    new = clinic(4000, seed=1)
    rows, _ = predict(new)
    assert list(rows) == ["patient_id", *ANSWERS]
    assert rows.patient_id.equals(new.patient_id)
    assert np.allclose(rows.probability_ill + rows.probability_well, 1)
    assert (rows.prediction == new.outcome).mean() > 0.8
    bands = rows.assign(ill=new.outcome == "ill").groupby(pd.qcut(rows.probability_ill, 5, duplicates="drop"))
    assert (bands.ill.mean() - bands.probability_ill.mean()).abs().max() < 0.1


def test_only_the_chosen_columns_are_needed_in_any_order_or_case(predict):
    new = clinic(30, seed=2)
    expected = predict(new)[0][ANSWERS]
    reordered = new[NEEDED[::-1]].assign(smoker=new.smoker.str.upper()).rename(columns=str.title)
    assert predict(reordered, sep=";", decimal=",")[0].equals(expected)
    assert predict(new, header=False)[0][ANSWERS].equals(expected)
    assert predict(new.drop(columns="outcome"), header=False)[0][ANSWERS].equals(expected)
    assert np.allclose(predict(new[NEEDED][:1])[0].probability_ill, expected.probability_ill[0])


def test_a_row_with_nothing_but_gaps_still_gets_its_row(predict):
    new = clinic(5)[NEEDED]
    new.loc[[0, 2]] = np.nan
    assert len(predict(new)[0]) == 5


def test_an_unseen_category_gets_a_note(predict):
    rows, notes = predict(clinic(10).assign(ward="south"))
    assert len(rows) == 10
    assert "'ward' has categories that the model has not seen, and ignores: 'south'" in notes


@with_one_model
def test_faults_are_named_and_no_table_is_overwritten(cli, folder):
    assert "needs: glucose" in cli("predict", folder, save(clinic().drop(columns="glucose"))).stderr
    assert (
        "line 2: column 'glucose' holds 'high'" in cli("predict", folder, save(clinic().assign(glucose="high"))).stderr
    )
    for precious in (save(clinic()), folder / "candidates.csv", folder / "model" / "model.skops"):
        assert cli("predict", folder, "table.csv", "--out", precious).code == 2
    assert "written as CSV" in cli("predict", folder, "table.csv", "--out", "answers.XLSX").stderr
    assert not Path("answers.XLSX").exists()
    for _ in range(2):
        assert cli("predict", folder, "table.csv", "--out", "answers.csv").code == 0
    assert len(pd.read_csv("answers.csv")) == 120


def test_the_model_loads_without_swarmsift_and_agrees(predict, folder):
    expected, _ = predict(clinic(50, seed=3))
    code = (
        "import sys; sys.modules['swarmsift'] = None\n"
        "import mlflow, pandas\n"
        f"model = mlflow.pyfunc.load_model({str(folder / 'model')!r})\n"
        "print(*model.predict(pandas.read_csv('new.csv').iloc[:, ::-1]).prediction)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == expected.prediction.tolist()


def test_labels_stay_text_in_a_spreadsheet_and_several_classes_line_up(cli):
    table = clinic(200)
    table["outcome"] = pd.cut(table.glucose, [0, 90, 110, 999], labels=["z10", "=1+1", "z9"]).astype(str)
    study(save(table), keep="glucose", outer=0)
    cli("predict", "study", "table.csv", "--out", "answers.csv")
    assert ",=" not in Path("answers.csv").read_text()
    rows = pd.read_csv("answers.csv")
    assert (rows.prediction == table.outcome.replace("=1+1", "'=1+1")).mean() > 0.9
    assert (rows.filter(like="probability").idxmax(axis=1) == "probability_" + table.outcome).mean() > 0.9


def test_a_few_new_rows_are_read_with_what_the_study_knows_of_its_table(cli):
    table = clinic().assign(count=lambda rows: rows.glucose * 3000, dipstick=["+", "-"] * 60)
    study(save(table, sep=";", decimal=","), keep="count,dipstick", max_features=2, outer=0)
    Path("terse.csv").write_text("count;dipstick\n450.000;-\n")
    Path("plain.csv").write_text("count,dipstick\n450000.0,-\n")
    terse = cli("predict", "study", "terse.csv")
    assert terse == cli("predict", "study", "plain.csv")
    assert not terse.stderr


def test_a_blank_line_in_a_file_of_one_column_keeps_its_row(cli, table):
    study(table, keep="glucose", max_features=1, outer=0)
    Path("new.csv").write_text("glucose\n80\n\n170\n\n")
    assert len(cli("predict", "study", "new.csv").stdout.splitlines()) == 4


@pytest.mark.parametrize(
    "index",
    [pd.Index([9, 3, 7, 1, 5]), pd.Index(list("aabba"), name="bed"), pd.MultiIndex.from_arrays([[1] * 5, range(5)])],
)
@pytest.mark.parametrize("columns", [NEEDED, [*NEEDED, "patient_id", "noise 1"]])
@with_one_model
def test_predictions_keep_a_frames_index_even_for_an_empty_row(folder, index, columns):
    new = clinic(5)[columns].reindex([0, 1, 99, 3, 4])
    rows = swarmsift.predict(folder, new.set_axis(index))
    pd.testing.assert_frame_equal(rows, swarmsift.predict(folder, new).set_axis(index))
    assert swarmsift.predict(folder, new, skip_lines="2").index.tolist() == [0, 99, 3, 4]


@with_one_model
def test_an_identifier_in_the_index_is_not_repeated_as_a_column(folder):
    rows = swarmsift.predict(folder, clinic(5).set_index("patient_id")).reset_index()
    assert (list(rows), rows.patient_id.tolist()) == (["patient_id", *ANSWERS], clinic(5).patient_id.tolist())


@with_one_model
def test_a_series_or_a_dict_is_one_row_and_other_objects_are_refused_unquoted(folder):
    new = clinic(5)
    expected = swarmsift.predict(folder, new).loc[[2]]
    pd.testing.assert_frame_equal(swarmsift.predict(folder, new.loc[2]), expected)
    pd.testing.assert_frame_equal(swarmsift.predict(folder, new.loc[2].to_dict()), expected.set_axis([0]))
    for other in (new.to_dict("records"), new.to_dict("list"), None):
        with pytest.raises(InputError, match="Give a path, a DataFrame") as refusal:
            swarmsift.predict(folder, other)
        assert "glucose" not in str(refusal.value)


@with_one_model
def test_a_table_with_predictions_beside_other_columns_is_not_overwritten(cli, folder):
    data, rows = save(clinic()), swarmsift.predict(folder, clinic())
    for own in (rows.assign(remark="seen"), clinic().join(rows[ANSWERS]), rows[["patient_id"]]):
        before = Path(save(own, "own.csv")).read_text()
        assert "would overwrite" in cli("predict", folder, data, "--out", "own.csv").stderr
        assert Path("own.csv").read_text() == before
    assert cli("predict", folder, data, "--out", save(rows[ANSWERS], "earlier.csv")).code == 0


def test_a_tick_box_is_read_in_any_usual_notation():
    table = clinic().assign(smoker=lambda rows: np.where(rows.smoker == "yes", "1", ""))
    study(save(table), keep="smoker", outer=0)
    expected, ticked = swarmsift.predict("study", table), table.smoker == "1"
    for yes, no in [(1, 0), (1.0, np.nan), (True, False), ("Yes", "No"), ("x", ""), ("Checked", "Unchecked")]:
        assert swarmsift.predict("study", table.assign(smoker=np.where(ticked, yes, no))).equals(expected)


@pytest.mark.parametrize(("trained", "given"), [(int, bool), (bool, int)])
def test_true_and_false_are_one_and_zero_in_features_and_target(trained, given):
    def coded(kind):
        table = clinic()
        return table.assign(smoker=(table.smoker == "yes").astype(kind), outcome=(table.outcome == "ill").astype(kind))

    study(coded(trained), keep="smoker", outer=0)
    assert swarmsift.predict("study", coded(given)).equals(swarmsift.predict("study", coded(trained)))
    assert swarmsift.evaluate("study", save(coded(given))) == swarmsift.evaluate("study", coded(trained))


def test_true_and_false_are_refused_for_a_column_coded_one_and_two():
    table = clinic().assign(smoker=lambda rows: (rows.smoker == "yes") + 1)
    study(table, keep="smoker", outer=0)
    with pytest.raises(InputError, match="column 'smoker' holds"):
        swarmsift.predict("study", table.assign(smoker=table.smoker == 2))


@with_one_model
def test_a_full_disk_leaves_no_cut_off_file_and_keeps_the_earlier_one(cli, folder):
    data = save(clinic(400))
    assert cli("predict", folder, save(clinic(5), "few.csv"), "--out", "earlier.csv").code == 0
    before = {file: file.read_bytes() for file in Path().iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        runs = [cli("predict", folder, data, "--out", name) for name in ("answers.csv", "earlier.csv")]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(ran.code, "Nothing was written" in ran.stderr) for ran in runs] == [(1, True)] * 2
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@with_one_model
def test_the_output_keeps_its_link_and_its_permissions_and_may_be_a_pipe(cli, folder):
    data = save(clinic(5))
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    assert cli("predict", folder, data, "--out", "link.csv").code == 0
    assert (Path("link.csv").is_symlink(), Path("private.csv").stat().st_mode & 0o777) == (True, 0o600)
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:  # noqa: PTH123
        assert cli("predict", folder, data, "--out", "pipe").code == 0
        assert pipe.read() == Path("private.csv").read_text() != ""
