from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from swarmsift.tables.audit.leaks import follow_up_times
from tests.support.processes import flags
from tests.support.studies import QUICK
from tests.support.tables import clinic, save, shared
from tests.tables.helpers import load_as_is

RNG = np.random.default_rng(0)
ROWS = 300
NOISE = RNG.normal(size=ROWS)
TARGETS = {
    "two classes": RNG.integers(2, size=ROWS),
    "a rare class": (RNG.permutation(ROWS) < 15).astype(int),
    "five classes": RNG.integers(5, size=ROWS),
    "a quantity": RNG.uniform(0, 10, ROWS),
}
LEAKS = {
    "a copy": lambda target: target * 3,
    "a noisy copy": lambda target: target + NOISE / 10,
    "codes in another order": lambda target: np.floor(target) * 7 % 11,
    "categories": lambda target: [f"{'abcdefghij'[int(value)]}{'xyz'[row % 3]}" for row, value in enumerate(target)],
    "gaps": lambda target: np.where(target < 1, np.nan, NOISE),
    "gaps among categories": lambda target: np.where(target < 1, "", RNG.choice(["a", "b"], ROWS)),
}


@pytest.mark.parametrize("leak", LEAKS)
@pytest.mark.parametrize("target", TARGETS)
def test_a_leak_is_named_and_kept(target, leak):
    dataset = load_as_is(clinic(ROWS).assign(outcome=TARGETS[target], x=LEAKS[leak](TARGETS[target])), independent=True)
    assert list(dataset.schema.leaks) == ["x"]
    assert ("gaps" in dataset.schema.leaks["x"]) == ("gaps" in leak)
    assert "x" in dataset.features
    assert "leak in 'x'" in dataset.schema.notes[-1].text


@pytest.mark.parametrize("rows", [6, 12, 20, 60])
@pytest.mark.parametrize("classes", [2, 3, None])
def test_noise_raises_no_alarm_in_a_tiny_wide_table(rows, classes):
    rng = np.random.default_rng(rows)
    numbers = np.where(rng.random((rows, 200)) < 0.3, np.nan, rng.normal(size=(rows, 200)))
    table = pd.DataFrame(np.c_[numbers, rng.normal(size=(rows, 200)), rng.integers(2, size=(rows, 200))])
    table["many"] = pd.Categorical(rng.integers(rows // 2, size=rows))
    table["outcome"] = np.arange(rows) % classes if classes else rng.normal(size=rows)
    assert not load_as_is(table.add_prefix("x"), target="xoutcome").schema.leaks


def test_a_strong_predictor_and_repeated_patients_raise_no_alarm():
    target = TARGETS["two classes"]
    assert not load_as_is(clinic(ROWS).assign(outcome=target, x=target + NOISE / 2)).schema.leaks
    visits = pd.concat([clinic(30)] * 20).assign(weight=RNG.normal(size=600))
    assert not load_as_is(visits).schema.leaks


def test_a_row_counter_in_a_sorted_file_is_left_out_and_not_flagged():
    schema = load_as_is(clinic().sort_values("outcome").assign(x=range(120))).schema
    assert (schema.left_out["x"], schema.leaks) == ("identifier", {})


def followed_up(name):
    rng = np.random.default_rng(0)
    event, end = rng.exponential(900, ROWS), rng.uniform(300, 1500, ROWS)
    return clinic(ROWS).assign(outcome=(event < end).astype(int), **{name: np.minimum(event, end).round()})


@pytest.mark.parametrize(
    "name", ["time", "futime", "Follow-up (days)", "TimeToRecurrence", "OS_MONTHS", "days", "dtime"]
)
def test_a_follow_up_time_is_flagged(name):
    assert "follow-up time" in load_as_is(followed_up(name)).schema.leaks[name]


@pytest.mark.parametrize("name", ["prothrombin time", "age_years", "duration", "months"])
def test_other_lengths_of_time_are_not(name):
    assert not load_as_is(clinic(ROWS).assign(**{name: np.random.default_rng(0).gamma(9, 3, ROWS)})).schema.leaks


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "first_end"), [(0.5, 200), (1, 1500)], ids=["early events", "one end for all"])
def test_a_follow_up_time_is_found_by_its_shape_under_any_name(shape, first_end, seed):
    rng = np.random.default_rng(seed)
    event, end = 3000 * rng.weibull(shape, 600), rng.uniform(first_end, 1500, 600)
    table = clinic(600).assign(outcome=event < end, Beobachtung=np.ceil(np.minimum(event, end)))
    assert list(load_as_is(table).schema.leaks) == ["Beobachtung"]


@pytest.mark.parametrize(
    "draw",
    [lambda: RNG.uniform(0, 100, ROWS), lambda: RNG.exponential(9, ROWS), lambda: RNG.normal(60, 9, ROWS)],
    ids=["uniform", "skewed", "bell"],
)
def test_a_marker_that_is_low_in_the_positive_class_is_no_follow_up_time(draw):
    for values in (draw().round(1) for _ in range(5)):
        is_ill = (values - values.mean()) / values.std() + RNG.normal(size=ROWS) < -0.5
        assert not follow_up_times({"marker": values}, is_ill.astype(int))


def test_the_time_in_wpbc_is_flagged():
    names = ["id", "outcome", "time", *(f"x{n}" for n in range(32))]
    assert list(load_as_is(shared("wpbc.data"), names=names).schema.leaks) == ["time"]


def test_a_follow_up_time_heads_the_answer(cli):
    ran = cli("run", save(followed_up("time")), "--out", "study", *flags(**QUICK | {"budget": 8}))
    assert ran.stdout.startswith("Possible leak in time: it looks like a follow-up time")
    assert all(option in ran.stdout.split("Chosen columns")[0] for option in ("--drop", "--duration", "--horizon"))
    assert "follow-up time" in Path("study/report.html").read_text(encoding="utf-8").split("<h2")[0]
