from swarmsift.report.evaluation_summary import describe_evaluation
from swarmsift.study.result import Evaluation, Interval


def test_a_long_title_or_a_large_figure_does_not_run_into_the_next():
    metrics = {
        "mae": Interval(mean=1_234_567, low=1_000_000, high=1_500_000),
        "neg_mean_absolute_percentage_error": Interval(mean=-0.2, low=-0.3, high=-0.1),
    }
    nothing = {"classes": {}, "positive": None, "threshold": None, "identifiers_in_training": {}, "shifts": {}}
    evaluation = Evaluation(rows=50, metric="r2", metrics=metrics, estimates=metrics, rows_in_training=0, **nothing)
    printed = " ".join(" ".join(describe_evaluation(evaluation)).split())
    assert "1,234,567 (1,000,000 to 1,500,000) 1,234,567" in printed
    assert "percentage error 0.200 (0.100 to 0.300)" in printed
