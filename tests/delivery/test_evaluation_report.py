"""What `evaluate` finds beside the metrics, and the report that it writes."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import swarmsift
from swarmsift.delivery import metric_intervals
from swarmsift.study.tested_rows import TestedRows
from swarmsift.trainables.follow_up import FollowUp
from tests.support.pages import Page
from tests.support.studies import study
from tests.support.tables import clinic, save


def cohort(rows, seed):
    table = clinic(rows, seed).assign(site=np.resize(["Ayr", "Bath", "Cork"], rows))
    return table.assign(patient_id=table.patient_id + 10_000 * seed)


@pytest.fixture(autouse=True)
def short_bootstrap(monkeypatch):
    monkeypatch.setattr(metric_intervals, "RESAMPLES", 200)


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    root = tmp_path_factory.mktemp("appraised")
    options = {"reference": "smoker,pressure", "by": "ward", "drop": "smoker,ward", "sites": "site", "positive": "ill"}
    return study(save(cohort(240, 0), root / "table.csv"), root / "study", model="logistic", budget=5, **options)


def test_the_studys_report_and_summary_have_a_part_for_each(studied, cli):
    page, summary = Page((studied.folder / "report.html").read_text()), cli("show", studied.folder).stdout
    assert {"decision-curve", "sites-discrimination", "subgroups-calibration"} <= set(page.figures)
    assert {"Reference", "Treat all", "Treat none"} <= set(page.labels("decision-curve"))
    added, bath = studied.reference.added["roc_auc"], studied.sites.groups[1]
    for said in (f"{added.mean:+.3f} ({added.low:+.3f} to", f"{bath.metrics['roc_auc'].mean:.3f}", "Vickers AJ"):
        assert said in page.text
    assert all(label in summary for label in ("Reference model", "By site", "By ward"))


def test_the_studys_reference_sites_and_subgroups_are_used_again(studied, cli):
    new = cohort(300, 1)
    found = json.loads(cli("evaluate", studied.folder, save(new), "--json", "--report", "none").stdout)
    risks, is_ill = swarmsift.predict(studied.folder, new).probability_ill, new.outcome == "ill"
    assert found["calibration"]["ratio"]["mean"] == pytest.approx(is_ill.sum() / risks.sum())
    for breakdown, column in ((found["sites"], new.site), (found["subgroups"][0], new.ward)):
        group = breakdown["groups"][1]
        rows = column == group["name"]
        assert group["metrics"]["roc_auc"]["mean"] == pytest.approx(roc_auc_score(is_ill[rows], risks[rows]))
    others = new.columns.drop(["smoker", "pressure", "outcome"]).tolist()
    alone = {"keep": "smoker,pressure", "drop": others, "params": studied.reference.params, "positive": "ill"}
    study(save(cohort(240, 0)), model="logistic", budget=1, outer=0, **alone)
    theirs = roc_auc_score(is_ill, swarmsift.predict("study", new).probability_ill)
    assert found["reference"]["metrics"]["roc_auc"]["mean"] == pytest.approx(theirs)
    assert found["reference"]["added"]["roc_auc"]["mean"] == pytest.approx(roc_auc_score(is_ill, risks) - theirs)
    assert "report" not in found


def test_by_takes_any_column_of_the_new_table_and_the_reference_needs_its_own(studied):
    new = cohort(100, 1).drop(columns=["smoker", "site"]).assign(Sex=["f", "F ", "m", "m"] * 25)
    with pytest.warns(UserWarning, match="reference model is left out, since the table lacks 'smoker'"):
        found = swarmsift.evaluate(studied.folder, new, by="sex,GLUCOSE", report=False)
    assert (found.reference, found.sites) == (None, None)
    assert [(one.column, len(one.groups)) for one in found.subgroups] == [("Sex", 2), ("glucose", 2)]
    for by, message in (("outcome", "part of the outcome"), ("sx", "no column 'sx'")):
        with pytest.raises(swarmsift.InputError, match=message):
            swarmsift.evaluate(studied.folder, new, by=by)


def test_the_report_holds_no_cell_of_a_row_and_keeps_text_as_text(studied, cli):
    new = cohort(150, 1).assign(origin=["<script>x</script>"] * 80 + ["=1+1"] * 68 + ["Zzyzx"] * 2)
    new = new.assign(glucose=new.glucose + 60, patient_id=[f"PATIENT-{number}" for number in range(150)])
    new.loc[0, "glucose"] = 4321
    printed = cli("evaluate", studied.folder, save(new, "new.csv"), "--by", "origin,glucose,patient_id").stdout
    page = Page((studied.folder / "evaluation-new.html").read_text())
    assert "evaluation-new.html" in printed and "4321" in printed
    for said in ("<script>x</script>†", "too small", "outside the training range", "Calibration slope"):
        assert said in page.text
    assert "script" not in page.tags
    assert not any(cell in page.text + "".join(page.figures.values()) for cell in ("Zzyzx", "PATIENT-", " 4321"))
    tiny = swarmsift.evaluate(studied.folder, new[:3].drop(columns="site"), report="tiny.html")
    assert "holds none" in tiny.report.read_text() and not Page(tiny.report.read_text()).figures


def test_only_its_own_unchanged_report_is_overwritten(studied):
    new, default = cohort(10, 1), studied.folder / "evaluation.html"
    for _ in range(2):
        assert swarmsift.evaluate(studied.folder, new).report == default
    default.write_text(edited := default.read_text().replace("<h1>", "<h1>My notes"))
    assert swarmsift.evaluate(studied.folder, new).report.name == "evaluation-2.html"
    for path in (default, studied.folder / "report.html", Path(save(new)), studied.folder):
        with pytest.raises(swarmsift.InputError, match="--report"):
            swarmsift.evaluate(studied.folder, new, report=path)
    assert default.read_text() == edited


def test_censored_rows_are_no_negatives_and_a_table_that_never_reaches_the_horizon_is_refused():
    def followed(rows, seed, dropping_out):
        rng, table = np.random.default_rng(seed), clinic(rows, seed).drop(columns="patient_id")
        rates = np.exp((table.glucose - 100) / 20) / 2
        event, end = rng.exponential(1 / rates), rng.exponential(1 / dropping_out, rows)
        return table.assign(years=np.minimum(event, end), outcome=(event <= end) * 1), 1 - np.exp(-rates)

    study(save(followed(400, 0, 0.1)[0]), model="logistic", budget=5, outer=0, duration="years", horizon=1, by="smoker")
    new, risks = followed(6000, 1, 1.0)
    found = swarmsift.evaluate("study", new)
    assert found.calibration.observed.mean == pytest.approx(risks.mean(), abs=0.02)
    for group in found.subgroups[0].groups:
        assert group.calibration.observed.mean == pytest.approx(risks.mean(), abs=0.03)
    assert found.horizon.censored == ((new.years < 1) & (new.outcome == 0)).sum()
    assert "kaplan-meier" in Page(found.report.read_text()).figures
    with pytest.raises(swarmsift.InputError, match="only 0 of these 200 rows are followed for that long"):
        swarmsift.evaluate("study", new[:200].assign(years=new.years / 100))


def test_a_long_tables_closed_forms_agree_with_the_bootstrap(monkeypatch):
    rng, subjects = np.random.default_rng(0), np.arange(500).repeat(2)
    rates = np.exp(rng.normal(size=500))[subjects]
    event, end = rng.exponential(1 / rates[::2])[subjects], rng.exponential(2, 1000)
    risks = 1 - np.exp(-rates)
    truth = FollowUp.until(1, np.minimum(event, end), event <= end, rng.uniform(0.5, 1.5, 1000))
    tested = TestedRows(truth, risks[:, None], (risks > 0.6) * 1, [subjects])
    drawn = metric_intervals.measure_with_intervals(tested, "neg_log_loss")
    monkeypatch.setattr(metric_intervals, "MOST_RESAMPLED_ROWS", 0)
    closed = metric_intervals.measure_with_intervals(tested, "neg_log_loss")
    assert list(closed) == list(drawn)
    for name, interval in closed.items():
        tolerance = 0.4 if name in ("concordance", "neg_log_loss") else 0.2  # These two are from 20 blocks.
        assert interval.mean == pytest.approx(drawn[name].mean)
        assert interval.high - interval.low == pytest.approx(drawn[name].high - drawn[name].low, rel=tolerance)
