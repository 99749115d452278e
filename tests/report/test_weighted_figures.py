import numpy as np
import pytest

from swarmsift.report import evidence, prediction_figures
from swarmsift.report.drawing import own_style
from swarmsift.storage.study_folder import StudyFolder
from tests.support.pages import report
from tests.support.studies import study
from tests.support.tables import clinic


def weighted(rng):
    table = clinic(200)
    return table.assign(w=np.where(table.smoker == "yes", 8, 1) * rng.integers(3, size=200)), {"weights": "w"}


def followed(rng):
    table = clinic(200)
    event, censoring = rng.exponential(np.where(table.outcome == "ill", 3, 20)), rng.uniform(0, 12, 200)
    table = table.assign(years=np.minimum(event, censoring), outcome=(event < censoring).astype(int))
    return table, {"duration": "years", "horizon": 5}


@pytest.mark.parametrize("make", [weighted, followed])
def test_the_matrix_and_the_curve_agree_with_the_weighted_estimate(make):
    table, options = make(np.random.default_rng(0))
    result = study(table, model="logistic", budget=5, **options)
    cells = [label for label in report(result).labels("confusion") if label.endswith("%)")]
    assert cells[0].endswith(f"({result.metrics['sensitivity'].mean:.0%})")
    assert cells[3].endswith(f"({result.metrics['specificity'].mean:.0%})")
    predictions = evidence.read_predictions(StudyFolder(result.folder), result)
    assert len(predictions.actual) < len(table)
    area = np.trapezoid(prediction_figures.mean_roc(predictions, 1), prediction_figures.FALSE_ALARMS)
    assert area == pytest.approx(result.metrics["roc_auc"].mean, abs=0.01)


def test_whole_weights_draw_the_threshold_as_repeated_rows_do():
    rng = np.random.default_rng(0)
    stated, actual, times = rng.random(50), rng.integers(2, size=50), rng.integers(1, 4, size=50)
    columns = (np.ones(50), actual, actual, np.c_[1 - stated, stated])
    once = evidence.Predictions(*columns, times.astype(float))
    repeated = evidence.Predictions(*(column.repeat(times, axis=0) for column in columns), np.ones(times.sum()))
    with own_style():
        assert prediction_figures._thresholds(0.5, once) == prediction_figures._thresholds(0.5, repeated)


def test_the_first_screen_names_the_horizon_and_the_methods_the_sites():
    table, options = followed(np.random.default_rng(0))
    table["site"] = np.resize(["A", "B", "C"], len(table))
    text = report(study(table, model="logistic", budget=3, sites="site", outer=None, **options)).text
    for said in ("is 1 by a follow-up time (years) of 5:", "from a site that was left out", "one value of site"):
        assert said in text
