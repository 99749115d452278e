import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import swarmsift
from swarmsift.cli.summary import describe_result
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.intervals import OverFolds
from swarmsift.workflow.saved import SavedResult
from tests.support import ROOT
from tests.support.processes import finish, flags, start
from tests.support.studies import QUICK, result_of, stopped_study, study
from tests.support.tables import clinic, save


def test_run_prints_the_answer_and_show_repeats_it(cli, table):
    ran = cli("run", table, *flags(**QUICK | {"outer": 5}))
    result = SavedResult.read(StudyFolder("studies/table-sift-auto"))
    assert ran.code == 0
    for expected in [
        *result.features,
        result.model,
        "patient_id (identifier)",
        "Positive class     ill",
    ]:
        assert expected in " ".join(ran.stdout.split("\n" + " " * 19))
    assert all(f"{interval.mean:.3f}" in ran.stdout for interval in (result.estimate, result.baseline))
    assert cli("show", result.folder).stdout == ran.stdout
    assert json.loads(cli("show", result.folder, "--json").stdout)["features"] == result.features
    assert len(ran.stdout.splitlines()) <= 24
    assert "svg+xml" in (result.folder / "report.html").read_text()
    assert all(Path(line).read_text().count("<svg") == 1 for line in cli("figures", result.folder).stdout.split())
    assert result.features[0] in result._repr_html_()
    alone = cli("run", table, *flags(**QUICK | {"budget": 2, "outer": 0, "model": "svm"}))
    params = SavedResult.read(StudyFolder("studies/table-sift-svm")).params
    assert all(f"{name} = {params[name]:g}" in alone.stdout for name in ("C", "gamma"))
    cli("run", table, *flags(**QUICK | {"budget": 2, "outer": 0}))
    assert Path("studies/table-sift-auto-2/result.json").exists()


@pytest.fixture(scope="module")
def two_candidates(tmp_path_factory):
    return study(clinic(), tmp_path_factory.mktemp("verdict") / "study", budget=2, max_features=3)


@pytest.mark.parametrize(
    ("gains", "words"),
    [
        ([0.1, 0.11, 0.1], "Selection helped"),
        ([-0.1, -0.11, -0.1], "Selection did worse"),
        ([0.05, -0.02, 0.0], "no clear difference"),
    ],
)
def test_the_verdict_is_plain(two_candidates, gains, words):
    difference = OverFolds("roc_auc", 1 / 2).difference(gains, [0] * 3)
    changed = two_candidates.model_copy(update={"difference": difference, "verdict": difference.verdict})
    assert words in "\n".join(describe_result(changed))


def test_show_gives_the_progress_of_a_stopped_or_running_study(cli, table):
    stopped_study(table, outer=0)
    shown = cli("show", "study").stdout
    assert all(words in shown for words in ("stopped", "of 40 candidates", "Best so far", "swarmsift resume study"))
    with StudyFolder("study").locked():
        assert json.loads(cli("show", "study", "--json").stdout)["state"] == "running"


def test_inspect_lists_kinds_gaps_and_what_is_left_out(cli):
    shown = cli("inspect", save(clinic().assign(same=1, **{"\x1b[2Jx": 2})), "--target", "outcome").stdout
    assert "120 rows, 9 features (7 numeric, 2 categorical)" in shown
    assert "patient_id (identifier); same, \\x1b[2Jx (only one value)" in shown
    assert ["ward", "category", "7", "3", "east,", "north,", "west"] in [line.split() for line in shown.splitlines()]


BAD_INPUT = [
    ("nothing.csv --target outcome", "Cannot read nothing.csv"),
    ("table.cvs --target outcome", "Did you mean 'table.csv'"),
    ("table.csv --target outcome --duration glucose --horizon 3y", "a valid number, not '3y'"),
    ("table.csv", "--target"),
    ("table.csv --target outcom", "Did you mean 'outcome'"),
    ("table.csv --target same", "only the value '1'"),
    ("table.csv --target glucose --metric roc_auc", "cannot judge a quantity. Use one of r2"),
    ("table.csv --target outcome --metric r2", "cannot judge classes"),
    ("table.csv --target outcome --metric rmse", "rmse cannot judge classes"),
    ("table.csv --target glucose --metric mse", "Did you mean 'rmse'"),
    ("table.csv --target outcome --metric neg_log_loss --model svm --calibrate winner", "needs probabilities"),
    ("table.csv --target glucose --model logistic", "ridge"),
    ("table.csv --target outcome --model ridge", "logistic"),
    ("table.csv --target outcome --model os.system", "not known"),
    ("table.csv --target outcome --model knn --class-weight balanced", "weighs rows"),
    ("table.csv --target glucose --min-sensitivity 0.9", "two classes"),
    ("table.csv --target outcome --min-sensitivity 0.999", "or less"),
    ("one.csv --target outcome --searcher correlation", "--searcher sift"),
    ("table.csv --target outcome --time glucose --repeats 2", "same on every repeat"),
    ("table.csv --target outcome --impute-by ward=glucose", "no numeric feature 'ward'"),
    ("table.csv --target outcome --impute-by glucose", "COL=BY"),
    ("table.csv --target outcome --max-cost 3", "--costs"),
    ("table.csv --target outcome --time-limit soon", "90s"),
    ("costs.glucos = 3", "Did you mean 'glucose'"),
    ("costs.glucose = -3", "greater than or equal to 0"),
    ("few.csv --target outcome", "Try --folds"),
    ("table.csv --target outcome --groups smoker", "in 2 groups"),
    ("table.csv --target outcome --min-features 5 --max-features 3", "limits conflict"),
    ("table.csv --target outcome --min-features 50", "there are 9"),
    ("table.csv --target outcome --keep ward,smoker --max-features 1", "must be kept"),
    ("table.csv --target outcome --keep ward --drop ward", "both --keep and --drop"),
    ("table.csv --target outcome --keep same", "constant"),
    ("table.csv --target outcome --drop wart", "Did you mean 'ward'"),
    ("table.csv --target outcome --missing glucos=0", "Did you mean 'glucose'"),
    ("table.csv --target outcome --positive sick", "no label 'sick'"),
    ("table.csv --target outcome --names a,b", "gives 2 names"),
    ("table.csv --target outcome --searcher gao", "not known"),
    ("table.csv --target outcome --outer -1", "'outer'"),
    ("table.csv --target outcome --budget many", "'budget'"),
    ("table.csv --target outcome --budgte 5", "--budget"),
    ("table.csv --target outcome --tracking-uri mlruns", "sqlite:///FILE"),
    ("table.csv --target outcome --out .", "not empty"),
    ("table.csv --target outcome --out table.csv", "is a file"),
    ("budgte = 3", "Did you mean 'budget'"),
    ("budget = ", "not valid TOML"),
    ("format = 99", "Upgrade"),
    ("params.gama = 1", "Did you mean 'gamma'"),
    ("params.C = -1", "must be a float in the range"),
    ("params.C = {low = 5, high = 1}", "low <= high"),
    ("params.C = {low = 5, hihg = 9}", "Did you mean 'high'"),
    ("constants.populaton = 5", "Did you mean 'population'"),
]


@pytest.mark.parametrize(("arguments", "message"), BAD_INPUT)
def test_bad_input_gets_one_message_and_exit_2_and_writes_nothing(cli, arguments, message):
    save(clinic().assign(same=1))
    save(clinic(8).assign(outcome=[0, 1] * 4), "few.csv")
    save(clinic()[["glucose", "outcome"]], "one.csv")
    Path("bad.toml").write_text(f'data = "table.csv"\ntarget = "outcome"\n{arguments}')
    before = set(Path().rglob("*"))
    ran = cli("run", *(["bad.toml"] if " = " in arguments else arguments.split()))
    assert (ran.code, ran.stdout) == (2, "")
    assert message in ran.stderr
    assert ran.stderr.replace("AttributeError", "").count("Error") == 1
    assert set(Path().rglob("*")) == before


def test_a_metric_of_probabilities_judges_every_family_since_each_candidate_is_calibrated(table):
    result = result_of(table, metric="neg_log_loss")
    assert {family.model for family in result.families} == {"logistic", "svm", "lightgbm", "average"}
    assert result.estimate.mean > -0.5  # Giving every row the share of the ill scores about -0.6.


def test_an_out_that_holds_another_study_is_left_untouched(cli, table):
    study(table, budget=2, outer=0)
    before = {file: file.read_bytes() for file in Path("study").rglob("*") if file.is_file()}
    ran = cli("run", "wdbc", "--out", "study")
    assert ran.code == 2
    assert "already holds a study" in ran.stderr
    assert {file: file.read_bytes() for file in Path("study").rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("command", [["show", "."], ["resume", "nowhere"], ["predict", ".", "wdbc"], ["ui"]])
def test_a_missing_study_or_store_is_bad_input(cli, command):
    assert cli(*command).code == 2


def test_a_mistaken_study_folder_gets_a_hint(cli, table):
    Path("studies/heart-sift-auto").mkdir(parents=True)
    Path("studies/heart-sift-auto/study.toml").touch()
    for typed in ("heart-sift-auto", "studies/haert-sift-auto"):
        assert "Did you mean 'studies/heart-sift-auto'?" in cli("show", typed).stderr
    assert "Did you mean" not in cli("show", "lungs").stderr
    assert "is a file. The first argument" in cli("predict", table, "studies/heart-sift-auto").stderr


def test_a_column_in_place_of_its_name_is_refused_without_its_values():
    rows = clinic()
    with pytest.raises(swarmsift.InputError, match=r"'target': .* string, not this Series\.$"):
        swarmsift.run(rows, target=rows.outcome)


def test_numbered_classes_and_groups_do_not_read_as_counts_and_pick_shows_no_search(cli):
    rows = clinic().assign(outcome=lambda rows: (rows.outcome == "ill").astype(int), stage=[1, 2] * 60)
    study(save(rows), model="logistic", budget=6, by="stage")
    picked = cli("pick", "study", "--max-features", 1)
    assert "Fitting the final model" in picked.stderr
    assert "Searching" not in picked.stderr
    assert all(name in picked.stdout for name in ("(group 1)", "(group 2)"))
    ill = rows.outcome.sum()
    assert f"120 rows: 0 ({120 - ill}), 1 ({ill})." in cli("evaluate", "study", "table.csv", "--report", "none").stdout


@pytest.mark.parametrize("command", ["--help", "show study", "run wdbc --searcher x", "run table.csv --target x"])
def test_quick_commands_and_bad_input_import_no_heavy_library(table, command):
    if command == "show study":
        study(table, budget=2, outer=0)
    arguments = [sys.executable, "-X", "importtime", "-m", "swarmsift", *command.split()]
    imports = subprocess.run(arguments, capture_output=True, text=True).stderr
    assert "typer" in imports
    assert not {line.rpartition("|")[2].strip() for line in imports.splitlines()} & {"ray", "mlflow", "numba"}


def test_a_terminal_gets_a_progress_bar(table):
    reader, writer = pty.openpty()
    process = start("run", table, *flags(**QUICK, metric="brier"), stderr=writer, env={"TERM": "xterm"})
    os.close(writer)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk
    finish(process)
    assert "━" in shown.decode()
    assert re.search(rb"best search Brier score 0\.\d", shown)


def test_a_narrow_terminal_keeps_each_figure_with_its_interval(table, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = "\n".join(describe_result(study(table, budget=2, model="logistic"))).splitlines()
    figures = [line for line in lines if re.search(r"difference [+-]|sensitivity|specificity|PPV|NPV", line)]
    assert len(figures) >= 4
    assert all(len(line) <= 80 and line.count("(") == line.count(")") > 0 for line in figures)


def test_the_example_study_runs_and_options_override_it(cli):
    options = {key: value for key, value in QUICK.items() if key != "target"}
    result = json.loads(cli("run", ROOT / "examples" / "wdbc.toml", "--json", *flags(**options)).stdout)
    assert (result["searcher"], result["budget"]) == ("ga", 40)
    assert "worst radius" in result["features"]
    assert len(result["features"]) <= 5


def test_a_target_on_a_small_scale_keeps_its_digits_and_an_untracked_study_offers_no_ui(cli):
    save(clinic().assign(outcome=lambda rows: (rows.glucose + 9 * rows["noise 1"]) / 1e7))
    summary = cli("run", "table.csv", *flags(**QUICK, metric="rmse", model="ridge")).stdout
    assert re.search(r"with selection +0\.0+[1-9]", summary)
    assert "swarmsift ui" not in summary
