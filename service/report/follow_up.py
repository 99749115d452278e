"""The report's topic on follow-up time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from swarmsift.report.names import short
from swarmsift.report.topic import FinishedStudy, Section, Topic

if TYPE_CHECKING:
    from swarmsift.report.drawing import Drawing
    from swarmsift.study.result import Horizon

TITLE = "What became of each risk group?"


class FollowUpTopic(Topic):
    in_comparisons = True
    works = {  # noqa: RUF012
        "Kaplan and Meier, 1958": "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. "
        "Journal of the American Statistical Association 53, 457-481.",
        "Vock et al., 2016": "Vock DM, Wolfson J, Bandyopadhyay S, et al. (2016). Adapting machine learning "
        "techniques to censored time-to-event health record data: a general-purpose approach using inverse "
        "probability of censoring weighting. Journal of Biomedical Informatics 61, 119-131.",
    }

    def applies(self, study: FinishedStudy) -> bool:
        return study.result.horizon is not None

    def section(self, study: FinishedStudy) -> Section | None:
        return risk_section(study.result.horizon)

    def methods(self, study: FinishedStudy) -> str:
        horizon, settings = study.result.horizon, study.settings
        assert horizon
        text = (
            f"The outcome was the event by a follow-up time ({horizon.column}) of {horizon.time:g}. The "
            f"{horizon.censored:,} rows that were censored earlier got a weight of 0, and each other row the inverse "
            "of its probability of remaining uncensored (Vock et al., 2016). That probability was estimated without "
            "covariates (Kaplan and Meier, 1958), on the rows that each search was given"
        )
        if settings.outer and (settings.sites or settings.time):
            text += f" and, for testing, on the rows of the {'site' if settings.sites else 'period'} that was left out"
        return (
            f"{text}. The AUC (cumulative cases, dynamic controls), the Brier score and the rates are so weighted, "
            "and are those at the horizon. Harrell's C is over the whole follow-up. Censoring is assumed to be "
            "independent of the risk, and competing events count as censoring."
        )

    def summary(self, study: FinishedStudy) -> dict[str, str]:
        result, horizon = study.result, study.result.horizon
        assert horizon
        text = f"risk by {horizon.column} {horizon.time:g}; {horizon.censored:,} rows censored earlier"
        if result.metrics and result.metric != "concordance" and "concordance" in result.metrics:
            text += f"; C {result.metrics['concordance'].mean:.3f}"
        return {"Follow-up": text}


def risk_section(horizon: Horizon | None) -> Section | None:
    if not (horizon and horizon.risk_groups):
        return None
    return Section(TITLE, "follow_up.html", {"horizon": horizon}, [_kaplan_meier(horizon)])


def _kaplan_meier(horizon: Horizon) -> Drawing:
    from swarmsift.report.drawing import GREY, SERIES, Sheet

    sheet = Sheet()
    axes = sheet.axes(short(horizon.column, 40), "Share without the event")
    entries = [
        (*axes.plot(group.times, group.event_free, **style), f"{group.name.capitalize()} risk")
        for group, style in zip(horizon.risk_groups, SERIES, strict=False)
    ]
    axes.axvline(horizon.time, color=GREY, linewidth=0.8)
    axes.set(xlim=(0, None), ylim=(-0.02, 1.02))
    sheet.legend(entries, columns=3)
    caption = (
        "Rows are grouped by the risk that a model gave them without having seen them. The upright line is the "
        "horizon. Each curve is drawn at even steps of time, and ends where few rows are still followed."
    )
    return sheet.finish("kaplan-meier", "Kaplan-Meier curves", caption)
