import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler

import swarmsift
from swarmsift.report.explanation_summary import describe_explanation
from tests.support.equations import scores_by_json, scores_by_text
from tests.support.studies import study

COLUMNS = ["age", "crp", "flag", "insulin", "postcode", "stamp", "ward"]
ONE_CANDIDATE = {"keep": COLUMNS, "searcher": "random", "budget": 1, "outer": 0, "categorical": ["postcode"]}


def cohort(outcome, rows=300, seed=0):
    """With skew, a rare flag, a column far from 0, 60 postcodes, and gaps of which those in crp mean something."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows).round(),
            "crp": rng.lognormal(1, 1.2, rows).round(2),
            "flag": (rng.random(rows) < 0.1).astype(float),
            "insulin": (rng.gamma(2, 40, rows) * (rng.random(rows) < 0.8)).round(),
            "postcode": [f"P{number}" for number in rng.integers(60, size=rows)],
            "stamp": 1.7e9 + rng.integers(200, size=rows),
            "ward": rng.choice(["east", "west", 'the "new" one'], rows),
        }
    )
    has_no_crp = rng.random(rows) < 0.2
    risk = (table.age - 60) / 10 + np.log(table.crp) + table.flag + (table.ward == "west") + 2 * has_no_crp - 2
    risk += rng.logistic(size=rows)
    table.loc[has_no_crp, "crp"] = np.nan
    table.loc[3::17, "ward"] = table.loc[5::23, "postcode"] = table.loc[7::29, "age"] = np.nan
    outcomes = {
        "two": np.where(risk > 0, "ill", "well"),  # The positive class is the first by name.
        "three": np.array(["9", "10", "11"])[np.digitize(risk, [-1, 1])],
        "price": (200_000 + 30_000 * risk.clip(-6)).round(),
    }
    return table.assign(outcome=outcomes[outcome])


def new_rows():
    """Also with what the study never saw: categories, far values, gaps in complete columns, and values at cuts."""
    rows = cohort("two", 80, seed=1)[COLUMNS]
    rows.loc[0] = np.nan
    rows.loc[1, ["ward", "postcode"]] = "unseen"
    rows.loc[2, ["age", "crp", "flag", "insulin"]] = [500, 1e5, 7, 1e4]
    rows.loc[3, ["age", "crp", "flag", "insulin"]] = [-500, -1e3, -3, -1e4]
    rows.loc[4:40:2, "age"] += 0.5
    rows.loc[1:40:3, ["crp", "insulin"]] = np.nan
    return rows


def assert_reproduces_predict(folder, trust=False):
    explanation, rows = swarmsift.explain(folder, trust=trust), new_rows()
    equation, printed = (
        json.loads(explanation.model_dump_json())["equation"],
        "\n".join(describe_explanation(explanation)),
    )
    with pytest.warns(UserWarning, match="has not seen"):
        predicted = swarmsift.predict(folder, rows, trust=trust)
    for scores in (scores_by_json(equation, rows), scores_by_text(printed, rows)):
        if explanation.task == "regression":
            np.testing.assert_allclose(scores[:, 0], predicted.prediction, atol=1e-6, rtol=1e-13)
            continue
        classes = np.array([equation["reference_class"], *equation["scores"]])
        probabilities = softmax(np.column_stack([np.zeros(len(rows)), scores]), axis=1)
        np.testing.assert_allclose(probabilities, predicted["probability_" + classes], atol=1e-6, rtol=0)
        called = probabilities.argmax(axis=1)
        if len(classes) == 2:
            assert float(re.search(r"at least ([\d.]+)", printed)[1]) == equation["threshold"]
            called = (probabilities[:, 1] >= equation["threshold"]).astype(int)
        assert classes[called].tolist() == predicted.prediction.tolist()
    return explanation.equation


def test_logistics_default_equation_is_exact_and_short_enough_to_print():
    study(cohort("two"), model="logistic", positive=["ill"], **ONE_CANDIDATE)
    equation = assert_reproduces_predict("study")
    terms = {term.column: term for term in equation.terms}
    assert [terms[name].value.kind for name in ("age", "crp", "flag", "ward")] == [
        "line",
        "spline",
        "line",
        "categories",
    ]
    assert len(terms["crp"].value.knots) == 9
    ratios = {(one.column, one.comparison): one.odds_ratios[0] for one in equation.effects}
    assert ratios["age", "per 10"] == pytest.approx(np.e, rel=0.35)
    assert [column for column, comparison in ratios if "gap" in comparison] == ["crp"]

    pair = new_rows().iloc[[50, 50]].assign(flag=[0, 1])
    chances = swarmsift.predict("study", pair).probability_ill.to_numpy()
    without, with_flag = chances / (1 - chances)
    assert ratios["flag", "1 against 0"] == pytest.approx(with_flag / without)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("three", {"model": "logistic", "task": "classification", "scaler": "min-max", "impute_by": {"crp": "ward"}}),
        ("three", {"model": "lda", "task": "classification", "calibrate": "winner", "encoding": "ordinal"}),
        ("two", {"model": "logistic", "impute_by": {"crp": "age"}, "zero_gaps": ["insulin"], "outliers": "iqr"}),
        ("two", {"model": "logistic", "scaler": "none", "encoding": "one-hot", "gaps": "fill"}),
        ("price", {"model": "ridge", "imputer": "mean"}),
    ],
)
def test_every_preparation_has_an_exact_equation(outcome, options):
    study(cohort(outcome), **options | ONE_CANDIDATE)
    assert_reproduces_predict("study")


def test_with_weights_and_follow_up_the_equation_is_of_the_event_by_the_horizon(cli):
    table, rng = cohort("two"), np.random.default_rng(2)
    until_event, until_lost = rng.exponential(np.where(table.outcome == "ill", 2, 20)), rng.uniform(1, 12, len(table))
    table["outcome"], table["years"] = (until_event < until_lost).astype(int), np.minimum(until_event, until_lost)
    table["weight"] = rng.integers(1, 4, len(table))
    study(table, model="logistic", duration="years", horizon=5, weights="weight", **ONE_CANDIDATE)
    assert_reproduces_predict("study")
    explanation = swarmsift.explain("study")
    chances = swarmsift.predict("study", table).probability_1
    assert explanation.mean_prediction == pytest.approx([np.average(chances, weights=table.weight)])
    assert {one.column for one in explanation.contributions.columns[:2]} == {"age", "crp"}
    assert "P(outcome = 1 by years 5) =" in cli("explain", "study").stdout


def test_a_users_linear_pipeline_has_an_equation_but_is_loaded_only_on_trust(cli):
    study(cohort("two"), model=make_pipeline(RobustScaler(), LogisticRegression()), **ONE_CANDIDATE)
    refused = cli("explain", "study")
    assert (refused.code, "--trust" in refused.stderr) == (2, True)
    assert_reproduces_predict("study", trust=True)
    assert "penalised if the estimator is" in " ".join(cli("explain", "study", "--trust").stdout.split())


def test_coefficients_behind_a_link_are_not_taken_for_an_equation():
    study(cohort("price"), model=PoissonRegressor(max_iter=1000), **ONE_CANDIDATE)
    explanation = swarmsift.explain("study", trust=True)
    assert explanation.equation is None
    assert explanation.contributions.columns[0].column in ("age", "crp")
