"""A search maximises a negated loss, and a reader sees the loss."""

import re

import pytest

from swarmsift.cli.summary import describe
from swarmsift.report.words import Scale
from swarmsift.study.result import Interval
from tests.support.pages import Page, report
from tests.support.studies import study
from tests.support.tables import clinic


def test_rmse_has_one_sign_in_the_headline_the_tables_the_figures_and_the_terminal():
    table = clinic().assign(outcome=lambda rows: 1000 * rows.glucose + 28_000 * rows["noise 1"]).drop(columns="noise 1")
    result = study(table, metric="rmse", model="ridge", budget=20, outer=3)
    page, rmse, gap = report(result), result.metrics["rmse"], result.difference
    for text in (page.text, Page(result._repr_html_()).text, " ".join(" ".join(describe(result)).split())):
        assert f"{rmse.mean:,.0f} ({rmse.low:,.0f} to {rmse.high:,.0f})" in text
        assert f"{-gap.mean:+,.0f} ({-gap.high:+,.0f} to {-gap.low:+,.0f})" in text
        assert "negative" not in text
        for score in (result.search_score, result.baseline.mean, *(point.estimate.mean for point in result.front)):
            assert f"{score:,.0f}" not in text
    for figure in ("front", "convergence", "parameters"):
        assert "RMSE (lower is better)" in page.labels(figure)
        assert not [label for label in page.labels(figure) if re.match(r"-\d", label)]


@pytest.mark.parametrize(
    ("metric", "title"),
    [("neg_mean_absolute_error", "MAE"), ("neg_brier_score", "Brier score"), ("neg_log_loss", "log loss")],
)
def test_any_negated_scorer_is_written_as_its_loss(metric, title):
    scale = Scale.of(metric, -0.2)
    assert (scale.title, scale.number(-0.2)) == (title, "0.200")
    assert scale.span(Interval(mean=-0.2, low=-0.3, high=-0.1)) == "0.100 to 0.300"
