"""Which columns name patients, and which rows stay in one fold."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InputError
from tests.support.processes import flags
from tests.support.studies import QUICK, study
from tests.support.tables import clinic, save
from tests.tables.helpers import load

PATIENT = np.arange(240) // 4
SITE_SUBJECT = [f"{n // 12 + 1}.{n % 12 + 1}" for n in PATIENT]  # Holds both 1.1 and 1.10.
RNG = np.random.default_rng(0)


def visits(**columns):
    return clinic(240).drop(columns="patient_id").assign(**columns)


def is_whole(dataset, values):
    return pd.Series(dataset.groups).groupby(np.asarray(values)).nunique().max() == 1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[(name, PATIENT + 100) for name in ("case_number", "study_no", "record_number", "patientnumber", "IDNO")],
        *[(name, PATIENT + 100) for name in ("MRNumber", "Patienten-Nr", "Case #", "no_patient", "PATNO", "record")],
        *[(name, SITE_SUBJECT) for name in ("patient_id", "patient", "case_no", "USUBJID")],
        *[(name, [f"{'ABCDEF'[n // 10]} {'klmnopqrst'[n % 10]}" for n in PATIENT]) for name in ("name", "Last name")],
        ("donor", [f"D{n}" for n in PATIENT]),
    ],
)
def test_repeated_patients_stay_whole_under_ordinary_names(name, values):
    dataset = load(visits(**{name: values}))
    assert dataset.schema.left_out == {name: "identifier"}
    assert is_whole(dataset, PATIENT)
    assert dataset.groups.max() >= 50


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("visit_number", np.arange(240) % 4 + 1),
        ("study", np.arange(240) % 5),
        ("specimen", [f"tissue {letter}" for letter in "abcdefghijkl"] * 20),
        *[(name, RNG.integers(40, size=240)) for name in ("visit_number", "number_of_cases", "num_cases", "# cases")],
        *[(name, RNG.integers(40, size=240)) for name in ("PT", "MR", "row", "order", "code", "donor_age")],
        *[(name, [f"I{n % 35 + 10}" for n in range(240)]) for name in ("code", "product_code", "drug_name")],
        *[(name, RNG.normal(5, 1, 240).round(1)) for name in ("LV ID", "PID", "patient_index", "NO", "sample")],
    ],
)
def test_measurements_with_similar_names_stay_features(name, values):
    dataset = load(visits(**{name: values}))
    assert name in dataset.features
    assert dataset.groups.max() == 239


@pytest.mark.parametrize("options", [{}, {"groups": "patient_id", "drop": "doctor_id"}, {"drop": "patient_id"}])
@pytest.mark.parametrize(
    "doctors",
    [RNG.integers(15, size=240), RNG.integers(5, size=240) + PATIENT // 20 * 5, RNG.integers(80, size=240)],
    ids=["anywhere", "in three clinics", "more than patients"],
)
def test_an_identifier_that_crosses_patients_gives_way_with_a_note(doctors, options):
    dataset = load(visits(doctor_id=doctors, patient_id=PATIENT), **options)
    assert (is_whole(dataset, PATIENT), dataset.groups.max()) == (True, 59)
    assert "'doctor_id' may be in different folds" in dataset.schema.notes[0].text


def test_cases_come_before_doctors_even_if_there_are_more_doctors():
    assert is_whole(load(visits(doctor_id=RNG.integers(80, size=240), case_number=PATIENT)), PATIENT)


def test_identifiers_that_fit_together_all_stay_whole():
    assert load(visits(patient_id=PATIENT, doctor_id=PATIENT // 4)).groups.max() == 14
    site = np.r_[1, PATIENT[1:] // 10]  # One patient moved.
    dataset = load(visits(case_number=PATIENT, site=site), groups="site")
    assert is_whole(dataset, PATIENT)
    assert is_whole(dataset, site)


def test_the_groups_column_always_holds():
    doctors = np.arange(240) % 15
    dataset = load(visits(patient_id=PATIENT, doctor_id=doctors), groups="doctor_id")
    assert (is_whole(dataset, doctors), dataset.groups.max()) == (True, 14)
    assert "'patient_id' may be in different folds" in dataset.schema.notes[0].text


def test_a_trial_at_four_sites_runs_with_fewer_folds(cli):
    data = save(visits(site=PATIENT // 15))
    ran = cli("run", data, "--out", "trial", *flags(**QUICK | {"folds": 5, "outer": 5, "budget": 8}, groups="site"))
    assert (ran.code, "only 4 groups of rows, so the study uses --folds 3 --outer 4" in ran.stderr) == (0, True)
    predictions = pd.read_csv("trial/out_of_fold.csv")
    assert predictions.groupby("fold").site.nunique().tolist() == [1] * 4


def test_too_few_groups_are_refused_with_the_column_and_a_remedy_that_works():
    data = save(visits(site=PATIENT // 30))
    with pytest.raises(InputError, match=r"2 groups that must stay whole, by 'site'.*--groups with --independent"):
        study(data, groups="site")
    assert study(data, independent=True, budget=8).estimate


def test_time_on_a_follow_up_cohort_is_refused_with_its_cause_and_remedies_that_work(cli):
    days = pd.date_range("2020-01-01", periods=240)
    data = save(visits(patient_id=np.arange(240) % 40, doctor_id=RNG.integers(15, size=240), seen=days))
    with pytest.raises(InputError, match=r"'patient_id' return in later periods.*leave out --time.*add --independent"):
        study(data, time="seen")
    assert cli("run", data, "--out", "remedied", *flags(**QUICK, time="seen"), "--independent").code == 0
    assert load(data, categorical="patient_id,doctor_id", drop="patient_id,doctor_id").groups.max() == 239
    assert study(data).estimate


def test_independent_rows_are_linked_only_by_the_groups_column_and_as_copies():
    table = visits(patient_id=PATIENT, family=PATIENT // 2)
    dataset = load(pd.concat([table, table[:5]]), independent=True)
    assert (dataset.groups.max(), dataset.schema.left_out) == (239, {"patient_id": "identifier"})
    assert load(table, independent=True, groups="family").groups.max() == 29


def test_row_names_are_no_feature_and_link_no_rows():
    table = clinic(600).drop(columns="patient_id").sort_values("outcome", ignore_index=True)
    stacked = pd.concat([table[:100], table[-100:].reset_index(drop=True)])
    for frame in (table.sample(200, random_state=0), stacked):
        frame.to_csv("t.csv")
        dataset = load("t.csv")
        assert (dataset.schema.left_out, dataset.groups.max()) == ({"1": "identifier"}, 199)
