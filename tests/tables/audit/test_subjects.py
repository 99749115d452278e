"""The rows themselves show which belong together. Both errors count: a subject missed, and a site mistaken for one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_blobs, make_classification, make_friedman1

from swarmsift.errors import InputError
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from tests.support.processes import flags
from tests.support.studies import QUICK, study
from tests.support.tables import clinic, save
from tests.tables.helpers import load, load_as_is


def cohort(subjects, rows_each, seed=0, noise=0.3):
    """Random labels, one for each subject, and each row's subject."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), rows_each)
    values = rng.normal(size=(subjects, 10))[subject] + noise * rng.normal(size=(len(subject), 10))
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(outcome=rng.permutation(subjects)[subject] % 2), subject


def share_whole(dataset, subject):
    return (pd.Series(dataset.groups).groupby(subject).nunique() == 1).mean()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spell", [lambda n: n + 1, lambda n: f"cage {n * 7919:x}"], ids=["numbers", "text"])
@pytest.mark.parametrize(
    ("name", "subjects", "rows_each"), [("animal_id", 12, 25), ("patient_id", 8, 25), ("mouse", 15, 25), ("q", 60, 4)]
)
def test_a_subjects_column_is_found_whatever_its_name_type_or_count(name, subjects, rows_each, spell, seed):
    table, subject = cohort(subjects, rows_each, seed)
    dataset = load(table.assign(**{name: [spell(n) for n in subject]}))
    assert (share_whole(dataset, subject), dataset.groups.max() + 1) == (1, subjects)
    assert dataset.schema.left_out == {name: "identifier"}


@pytest.mark.parametrize("spelling", ["P{0:03}_V{1}", "V{1}-P{0:03}", "{0}{2}", "first row"])
def test_a_subject_is_found_in_a_visits_code_or_on_its_first_row(spelling):
    table, subject = cohort(60, 4, noise=1)
    codes = [spelling.format(n + 100, row % 4, "abcd"[row % 4]) for row, n in enumerate(subject)]
    if spelling == "first row":
        codes = np.where(np.arange(240) % 4 == 0, subject + 1, np.nan)
    dataset = load(table.assign(code=codes))
    assert (share_whole(dataset, subject), dataset.groups.max(), "code" in dataset.features) == (1, 59, False)


def test_measurements_that_tell_subjects_apart_together_link_rows_and_stay_features():
    (table, subject), rng = cohort(100, 4, noise=30), np.random.default_rng(0)
    body = {name: rng.integers(40, 80, 100)[subject] for name in ("age", "weight", "waist")}
    dataset = load(table.assign(**body))
    assert (share_whole(dataset, subject), dataset.schema.left_out) == (1, {})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("subjects", "rows_each"), [(60, 4), (20, 10), (1500, 3)])
def test_near_copies_are_found_without_any_column(subjects, rows_each, seed):
    table, subject = cohort(subjects, rows_each, seed, noise=0.15)
    dataset = load_as_is(table)
    assert share_whole(dataset, subject) > 0.9
    assert "nearly copy" in dataset.schema.notes[0].text
    assert load_as_is(table, independent=True).groups.max() + 1 == len(table)


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_are_found_among_gaps_noise_and_a_label_that_changes(seed):
    (table, subject), rng = cohort(80, 5, seed, noise=0.15), np.random.default_rng(seed)
    table = table.assign(x0=table.x0.mask(rng.random(400) < 0.1), **{f"n{n}": rng.normal(size=400) for n in range(3)})
    table["outcome"] ^= rng.random(400) < 0.05
    assert share_whole(load_as_is(table), subject) > 0.9


def test_blurred_clusters_stop_the_run():
    with pytest.raises(InputError, match="nearly equal rows"):
        load_as_is(cohort(60, 5, noise=0.5)[0])


@pytest.mark.parametrize("seed", range(3))
def test_a_column_is_found_where_many_subjects_came_only_once(seed):
    table, subject = cohort(30, np.resize([1, 3, 2, 1, 4], 30), seed, noise=1)
    dataset = load_dataset(table.assign(mouse=subject), TableSettings(target="outcome"), doubt_stops=False)
    assert share_whole(dataset, subject) == 1 or "--groups mouse" in dataset.schema.notes[0].text


def test_an_engine_size_that_fixes_the_maker_is_a_measurement():
    rng = np.random.default_rng(0)
    engine = rng.integers(60, size=300)
    traits = (engine / 17)[:, None] + rng.normal(0, 0.5, (60, 5))[engine] + rng.normal(0, 0.2, (300, 5))
    is_imported = (np.arange(60) + rng.normal(0, 20, 60) < 30)[engine]
    table = pd.DataFrame(traits).add_prefix("x").assign(size=engine * 7 + 70, outcome=is_imported)
    assert load_as_is(table.round()).grouped_by == []


def with_rounded_copy():
    table, _ = cohort(150, 1)
    return pd.concat([table, table.round(1)])


@pytest.mark.parametrize(
    "table",
    [with_rounded_copy(), cohort(60, 4, noise=0.15)[0], cohort(40, 6)[0].assign(mouse=np.repeat(range(40), 6))],
    ids=["rounded copy", "no column", "mouse"],
)
def test_random_labels_stay_at_chance(table):
    assert study(save(table), budget=8).estimate.mean < 0.75  # About three standard errors for 40 subjects.


def test_eight_patients_are_enough_to_run():
    table, subject = cohort(8, 25)
    study(save(table.assign(patient_id=subject)), budget=8, folds=5, outer=5)
    assert pd.read_csv("study/out_of_fold.csv").groupby("patient_id").fold.nunique().max() == 1


def test_where_the_data_cannot_tell_the_run_stops_and_either_answer_settles_it(cli):
    table, subject = cohort(12, 25, noise=30)
    data = save(table.assign(unit=[f"unit {letter}" for letter in np.array(list("abcdefghijkl"))[subject]]))
    ran = cli("run", data, *flags(**QUICK))
    assert (ran.code, "--groups unit" in ran.stderr, "--independent" in ran.stderr) == (2, True, True)
    shown = cli("inspect", data, "--target", "outcome")
    assert (shown.code, "--groups unit" in shown.stdout) == (0, True)
    assert load(data, groups="unit").groups.max() == 11
    assert list(load(data, independent=True).schema.leaks) == ["unit"]


def test_a_few_clusters_without_a_column_stop_the_run():
    with pytest.raises(InputError, match=r"nearly equal rows.*--groups.*--independent"):
        load(cohort(8, 25, noise=0.1)[0])


@pytest.mark.parametrize("name", ["site", "site_id", "diagnosis"])
@pytest.mark.parametrize("count", [4, 8, 15, 40])
def test_a_site_or_a_category_is_no_subject_though_it_shifts_features_and_risk(name, count):
    rng, rows = np.random.default_rng(count), 1000
    site = rng.integers(count, size=rows)
    values = rng.normal(size=(rows, 10)) + 0.7 * rng.normal(size=(count, 10))[site]
    risk = values[:, 0] + rng.normal(size=count)[site] + rng.logistic(size=rows)
    dataset = load_as_is(pd.DataFrame(values).add_prefix("x").assign(outcome=risk > 0, **{name: site + 1}))
    assert (dataset.groups.max() + 1, dataset.schema.left_out) == (rows, {})


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        make_blobs(600, 8, centers=10, random_state=0),
        make_classification(800, 12, n_informative=6, class_sep=3, random_state=0),
        make_friedman1(800, 5, random_state=0),
        load_digits(return_X_y=True),
    ],
    ids=["a cluster for each class", "separate clusters", "no noise", "digits"],
)
def test_a_table_that_is_easy_to_predict_is_not_regrouped(values, labels):
    assert load_as_is(pd.DataFrame(values).add_prefix("x").assign(outcome=labels)).groups.max() + 1 == len(labels)


def test_a_strong_category_of_many_values_stays_a_feature():
    rng = np.random.default_rng(0)
    town = rng.integers(1500, size=9000)
    price = rng.normal(size=1500)[town] + 0.7 * rng.normal(size=9000)
    dataset = load_as_is(clinic(9000).assign(town=[f"town of {n:x}" for n in town], outcome=price))
    assert ("town" in dataset.features, dataset.groups.max()) == (True, 8999)
