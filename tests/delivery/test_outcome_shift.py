import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift.delivery.outcome_shift import find_outcome_shift
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.target import Classes
from tests.support.studies import study
from tests.support.tables import clinic, save


def printed(cli, table):
    return " ".join(cli("evaluate", "study", save(table, "new.csv")).stdout.split())


def test_evaluate_says_that_the_rate_has_shifted_and_how_far_the_model_is_off(cli):
    study(save(clinic(300)), model="logistic", positive="ill", outer=0, budget=10)
    new = clinic(900, seed=5).drop(columns="patient_id")
    assert swarmsift.evaluate("study", new[:300], report=False).outcome_shift is None
    referred = pd.concat([new.query("outcome == 'ill'")[:210], new.query("outcome == 'well'")[:90]])
    shift, risk = (
        swarmsift.evaluate("study", referred, report=False).outcome_shift,
        swarmsift.predict("study", referred).probability_ill,
    )
    assert (shift.label, shift.observed, shift.error.mean) == ("ill", 0.7, pytest.approx(risk.mean() - 0.7))
    text = printed(cli, referred)
    assert "The outcome's rate has shifted: 70.0% are ill here" in text
    assert f"too low by {100 * (0.7 - risk.mean()):.1f} points" in text


def test_evaluate_says_that_a_quantity_has_shifted(cli):
    old, new = (clinic(200, seed).assign(outcome=lambda rows: rows.glucose + 5 * rows["noise 1"]) for seed in (0, 1))
    study(save(old), model="ridge", outer=0, budget=10)
    new = new.assign(outcome=new.outcome + 15)
    assert swarmsift.evaluate("study", new, report=False).outcome_shift.error.mean == pytest.approx(-15, abs=1.5)
    assert "The outcome has shifted: its mean is" in printed(cli, new)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.95, 0.05], [0.6, 0.3, 0.1]])
def test_rows_from_the_same_source_seldom_raise_it(shares):
    rng, names = np.random.default_rng(0), list("abc")[: len(shares)]
    answers = np.tile(shares[1:] if len(shares) == 2 else shares, (150, 1))
    found = 0
    for _ in range(300):
        old, new = (Classes.numbered(rng.choice(len(shares), rows, p=shares), len(shares)) for rows in (300, 150))
        found += find_outcome_shift(old, new, answers, names, is_calibrated=True) is not None
    assert found <= 12


def test_censoring_weights_and_repeated_subjects_are_not_taken_for_a_shift():
    rng, names = np.random.default_rng(0), ["no", "yes"]

    def followed(rows, dropping_out, rate=0.5):
        event, end = rng.exponential(1 / rate, rows), rng.exponential(1 / dropping_out, rows)
        return FollowUp.until(1, np.minimum(event, end), event <= end)

    risk = 1 - np.exp(-0.5)
    old, answers = followed(3000, 0.01), np.full((3000, 1), risk)
    assert find_outcome_shift(old, followed(3000, 1.5), answers, names, True) is None
    shift = find_outcome_shift(old, followed(3000, 1.5, rate=1), answers, names, True)
    assert shift.observed == pytest.approx(1 - np.exp(-1), abs=0.04)

    labels = np.arange(3000) % 2
    oversampled = Classes(labels, np.arange(2), weights=np.where(labels, risk, 1 - risk))
    assert find_outcome_shift(old, oversampled, answers, names, True) is None

    subjects = np.arange(40).repeat(75)
    repeated = Classes.numbered(subjects % 2)
    assert find_outcome_shift(old, repeated, answers, names, True).has_shifted
    assert find_outcome_shift(old, repeated, answers, names, True, subjects=(None, subjects)) is None
