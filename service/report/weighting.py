"""What the report and the summary say of row weights."""

from swarmsift.report.topic import FinishedStudy, Topic


class WeightingTopic(Topic):
    in_comparisons = True

    def applies(self, study: FinishedStudy) -> bool:
        return study.result.weighting is not None

    def methods(self, study: FinishedStudy) -> str:
        weighting = study.result.weighting
        assert weighting
        return (
            f"Rows were weighted by the column {weighting.column}, scaled to a mean of 1, in fitting, in ranking the "
            "columns, in calibration, in choosing any threshold and in every figure. Their effective number, the "
            f"squared sum of the weights over the sum of their squares, was {weighting.effective_rows:,.0f}."
        )

    def summary(self, study: FinishedStudy) -> dict[str, str]:
        weighting = study.result.weighting
        assert weighting
        return {"Weights": f"{weighting.column}; as good as {weighting.effective_rows:,.0f} rows of equal weight"}
