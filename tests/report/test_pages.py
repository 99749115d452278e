import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

import swarmsift
from swarmsift.report import comparison, evidence, prediction_figures, words
from swarmsift.report.study import answer_html, save_figures
from swarmsift.storage.comparison_folder import ComparisonFolder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Interval, Stability
from swarmsift.workflow.tabulation import tabulate
from tests.support.pages import HOSTILE, Page, hostile_study, report
from tests.support.studies import QUICK, study
from tests.support.tables import clinic, save

SMALL = {"budget": 20, "searcher": "random"}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    home = tmp_path_factory.mktemp("private-folder")
    return study(save(clinic(), home / "table.csv"), home / "study", searcher="pso", outer=3)


def test_the_page_opens_with_the_results_own_figures(plain):
    page = report(plain)
    top = page.text[: page.text.index("How many columns")]
    for expected in (words.verdict(plain), *plain.features, "positive class is ill", f"{plain.threshold:.3g}"):
        assert expected in top
    for one in (plain.estimate, plain.baseline, plain.linear):
        assert f"{one.mean:.3f} ({one.low:.3f} to {one.high:.3f})" in top
    for title, name in {"Sensitivity": "sensitivity", "Specificity": "specificity", "PPV": "precision"}.items():
        assert f"{title}{plain.metrics[name].mean:.0%}{plain.metrics[name].low:.0%} to" in top
    assert f"Brier score{plain.metrics['brier'].mean:.3f}" in top
    assert "private-folder" not in page.source


def test_the_figures_agree_with_the_out_of_fold_table_and_are_saved_as_shown(plain):
    page, folder = report(plain), StudyFolder(plain.folder)
    saved = {path.stem: path.read_text() for path in save_figures(folder, plain, Path("new/figures"))}
    assert saved == page.figures
    effects = [f"effect-{number + 1}" for number in range(min(len(plain.features), 6))]
    others = " ".join(name for name in saved if name not in effects)
    assert others == "front frequency roc thresholds calibration confusion convergence parameters decision-curve"
    assert set(effects) < set(saved)
    rows = pd.read_csv(folder.out_of_fold_file)
    counts = [int(label.split()[0]) for label in page.labels("confusion") if label.endswith("%)")]
    assert counts == confusion_matrix(rows.actual, rows.prediction, labels=["ill", "well"]).ravel().tolist()
    curve = prediction_figures.mean_roc(evidence.read_predictions(folder, plain), 1)
    assert np.trapezoid(curve, prediction_figures.FALSE_ALARMS) == pytest.approx(plain.estimate.mean, abs=0.01)


def test_the_bytes_depend_on_the_study_alone_and_the_callers_matplotlib_is_left_as_it_was(plain):
    shutil.copytree(plain.folder, "moved")
    script = """
import sys
from swarmsift.report.study import answer_html, write_report
from swarmsift.storage.study_folder import StudyFolder
folder = StudyFolder("moved")
assert "On unseen rows" in answer_html(folder.read_result()) and "matplotlib" not in sys.modules
write_report(folder, folder.read_result())
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "axes.facecolor": "black"}):
        before = dict(dict.items(mpl.rcParams))
        assert report(plain).source == Path("moved/report.html").read_text()
        assert dict(dict.items(mpl.rcParams)) == before


def test_hostile_names_stay_text_a_leak_comes_first_and_no_identifier_is_shown():
    result = hostile_study()
    page, fragment = report(result), Page(answer_html(result))
    for name in list(HOSTILE.values())[:4]:
        assert name in page.text
        assert name in fragment.text
        assert name in page.labels("frequency")
    assert "=<i>$ill$</i>" in page.labels("confusion")
    assert "script" not in page.tags + fragment.tags
    everything = "".join([page.source, fragment.source, *page.figures.values()])
    assert not [unsafe for unsafe in ("<b>out", "<i>$", "\u202e", "\x07", "PATIENT-") if unsafe in everything]
    assert page.text.index("Possible leak") < page.text.index("On rows that")
    assert "Possible leak in result" in fragment.text
    assert str(result).startswith("Possible leak of the target in result.")


def test_a_quantity_in_time_order_gets_residuals_and_its_own_methods():
    table = clinic().assign(day=range(120)).drop(columns="outcome")
    options = {"time": "day", "folds": None, "holdout": 0.25, "scaler": "min-max", "imputer": "mean", "outliers": "iqr"}
    page = report(study(save(table), target="glucose", model="ridge", metric="rmse", **options | SMALL))
    assert {"agreement", "residuals", "parameters"} <= page.figures.keys()
    for said in (
        "order of day",
        "the latest 25% of",
        "range 0 to 1",
        "by the mean",
        "interquartile",
        "lower is better",
    ):
        assert said in page.text
    for unsaid in ("stratified", "Platt", "threshold", "Wilson", "cross-validation"):
        assert unsaid not in page.text


def test_costs_a_picked_point_groups_and_a_raised_budget_are_all_told():
    table = clinic().assign(site=np.arange(120) // 4)
    options = {"costs": {"glucose": 10, "pressure": 2, "smoker": 1}, "groups": "site", "min_sensitivity": 0.8}
    study(save(table), model="svm", repeats=2, class_weight="search", seed=7, **options | SMALL)
    result = swarmsift.resume("study", budget=30)
    page = report(swarmsift.pick("study", max_cost=result.front[1].limit))
    assert "Cost of the panel" in page.labels("front")
    assert {"C", "gamma", "class_weight", "balanced"} <= set(page.labels("parameters"))
    for said in ("picked by hand", "(picked)", "same site", "(30 groups)", "drawn 2 times", "(20 and 30)", "seed 7"):
        assert said in page.text
    assert "sensitivity of 0.8" in page.text


def test_a_study_with_no_estimate_no_varied_setting_and_a_stall_claims_no_more_than_it_has(table):
    result = study(
        table, model="svm", outer=0, params={"C": 1, "gamma": 0.1}, searcher="random", budget=400, patience=5
    )
    page = report(result)
    assert [name for name in page.figures if not name.startswith("effect")] == ["front", "convergence"]
    for said in ("no estimate for unseen rows", "stopped improving", "Only the subset", "No outer validation"):
        assert said in page.text
    assert "Nadeau" not in page.text
    assert "no estimate for unseen rows" in answer_html(result)


def test_a_users_own_model_and_scorer_with_words_for_settings_and_failed_candidates(table):
    def margin(estimator, rows, labels):
        if estimator.solver == "newton-cg":
            raise ValueError(f"cell {rows[0, 0]}")
        return 5000 * estimator.score(rows, labels)

    params = {"solver": ["lbfgs", "liblinear", "newton-cg"], "fit_intercept": [True, False]}
    result = study(table, model=LogisticRegression(), metric=margin, params=params, **SMALL)
    page = report(result.model_copy(update={"stopped_by": "time limit"}))
    assert {"lbfgs", "liblinear", "True", "False"} <= set(page.labels("parameters"))
    assert f"margin to be about {result.estimate.mean:,.0f} " in page.text
    assert f"{result.failed_candidates} candidates failed" in page.text
    assert "ran out of time" in page.text
    assert "python:" not in page.text


def test_the_largest_study_stays_small_and_marks_no_single_row(plain, monkeypatch):
    rng, rows, names = np.random.default_rng(0), 100_000, [f"{number}{'<é>' * 100}" for number in range(2000)]
    actual, probabilities = rng.integers(100, size=rows), rng.random((rows, 100), np.float32)
    folds, predicted = rng.integers(3, size=rows), probabilities.argmax(axis=1)
    predictions = evidence.Predictions(folds, actual, predicted, probabilities, np.ones(rows))
    settings = pd.DataFrame(rng.random((rows, 8)), columns=[f"{plain.model}.{name}" for name in "abcdefgh"])
    history = evidence.History(np.sort(rng.random(rows)), settings.assign(model=plain.model).to_dict("records"))
    monkeypatch.setattr(evidence, "read_predictions", lambda *_: predictions)
    monkeypatch.setattr(evidence, "read_history", lambda *_: history)
    stand_ins = {name: dict.fromkeys(names[:5], 0.9) for name in names[:100]}
    huge = {
        **{"rows": rows, "features": names, "inputs": names, "available_features": 5000},
        **{"positive": None, "threshold": None, "params": dict.fromkeys("abcdefgh", 0.5)},
        "classes": {f"class {number}": int(size) for number, size in enumerate(np.bincount(actual))},
        "stability": Stability(frequency=dict.fromkeys(names, 2 / 3), index=0.5, stand_ins=stand_ins),
        "front": [point.model_copy(update={"features": names}) for point in plain.front],
    }
    page = report(plain.model_copy(update=huge))
    assert len(page.source.encode()) < 3_000_000
    assert "The 90 smallest classes are pooled" in page.text
    assert page.figures["calibration"].count("<use") <= prediction_figures.MOST_BANDS + 1


@pytest.mark.parametrize("distinct", [1, 2, 7, 10**6])
@pytest.mark.parametrize("rows", [12, 21, 62, 1000])
def test_bands_hold_every_row_once_keep_ties_together_and_are_never_small(rows, distinct):
    values = np.random.default_rng(0).integers(distinct, size=rows)
    bands = prediction_figures.bands(values)
    assert sorted(np.concatenate(bands)) == list(range(rows))
    assert min(map(len, bands)) >= 10
    assert sum(len(set(values[band])) for band in bands) == len(set(values))


def test_a_comparison_states_its_paired_differences_even_when_unfinished(table):
    result = swarmsift.compare(table, out="both", searchers=["pso", "random"], seeds=2, **QUICK | {"budget": 10})
    folder = ComparisonFolder("both")

    def page(state):
        comparison.write_report(folder, state)
        return Page(Path("both/report.html").read_text())

    best, other = (one.name for one in result.ranked)
    result.against_best[other] = Interval(mean=-0.05, low=-0.08, high=-0.02)
    finished = page(result)
    assert f"It is clearly ahead of {other}." in finished.text
    assert "-0.050 (-0.080 to -0.020)" in finished.text
    assert "seeds 0 and 1" in finished.text
    assert f"{other} minus {best}" in finished.labels("differences")
    assert {"pso", "random"} <= set(finished.labels("convergence"))
    for seed in (0, 1):
        folder.study("random", seed).result_file.unlink()
    assert "2 of 4 studies are finished" in page(tabulate(folder)).text
