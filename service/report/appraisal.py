"""The report's topics on calibration and net benefit, the reference model, sites and subgroups.

Each section is made from a study's `Result` or from an `Evaluation`.
"""

from swarmsift.report import appraisal_tables as tables
from swarmsift.report import appraisal_words as words
from swarmsift.report.names import labels, listed
from swarmsift.report.topic import FinishedStudy, Section, Topic
from swarmsift.report.words import Scale, count, paragraph
from swarmsift.study.result import Breakdown, Evaluation, Result

Appraised = Result | Evaluation
WORKS = {
    "Van Calster et al., 2019": (
        "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW (2019). Calibration: the Achilles heel of "
        "predictive analytics. BMC Medicine 17, 230."
    ),
    "Vickers and Elkin, 2006": (
        "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating prediction models. "
        "Medical Decision Making 26, 565-574."
    ),
}


class CalibrationTopic(Topic):
    works = WORKS

    def applies(self, study: FinishedStudy) -> bool:
        return study.result.calibration is not None

    def section(self, study: FinishedStudy) -> Section | None:
        has_random_folds = not (study.settings.sites or study.settings.time)
        return calibration_section(study.result, study.result.equal_classes, shares_its_rate=has_random_folds)

    def methods(self, study: FinishedStudy) -> str:
        return paragraph(
            calibration_methods(study.result),
            "These figures pool all the held-out rows. Their intervals come from each row's influence, added up "
            "within subjects, and take the fitted models as given.",
        )


class ReferenceTopic(Topic):
    def applies(self, study: FinishedStudy) -> bool:
        return study.result.reference is not None

    def section(self, study: FinishedStudy) -> Section | None:
        return reference_section(study.result)

    def methods(self, study: FinishedStudy) -> str:
        assert study.result.reference
        unit = "block" if study.result.has_one_outer_fold else "fold"
        return (
            f"A reference model, {words.reference_name(study.result.reference)}, was tuned over four L2 penalties and "
            f"tested on the same rows and in the same way. Differences from it were paired by {unit}."
        )

    def summary(self, study: FinishedStudy) -> dict[str, str]:
        assert study.result.reference
        return {"Reference model": words.reference_figures(study.result.reference, study.result.metric)}


class SitesTopic(Topic):
    def applies(self, study: FinishedStudy) -> bool:
        return study.result.sites is not None

    def section(self, study: FinishedStudy) -> Section | None:
        return sites_section(study.result, "Each site was tested by a model that was made from the other sites alone.")

    def methods(self, study: FinishedStudy) -> str:
        return "" if study.result.subgroups else breakdown_methods(study.result)

    def summary(self, study: FinishedStudy) -> dict[str, str]:
        assert study.result.sites
        return {"By site": _in_one_line(study.result.sites, "site")}


class SubgroupsTopic(Topic):
    def applies(self, study: FinishedStudy) -> bool:
        return bool(study.result.subgroups)

    def section(self, study: FinishedStudy) -> Section | None:
        return subgroups_section(study.result)

    def methods(self, study: FinishedStudy) -> str:
        return breakdown_methods(study.result)

    def summary(self, study: FinishedStudy) -> dict[str, str]:
        breakdowns = study.result.subgroups or []
        label = labels((one.column for one in breakdowns), 15)
        return {f"By {label[one.column]}": _in_one_line(one, "group") for one in breakdowns}


def calibration_section(record: Appraised, equal_classes: bool, shares_its_rate: bool = False) -> Section | None:
    from swarmsift.report import appraisal_figures

    check, curve = record.calibration, record.decision_curve
    if not check:
        return None
    values = {
        "check": check,
        "reading": words.calibration(check, record.positive),
        "formats": words.calibration_formats(check),
        "equal_classes": equal_classes,
        "shares_its_rate": shares_its_rate,
        "classes": tables.class_table(check),
        "usefulness": curve and words.net_benefit(curve),
        "benefits": curve and tables.net_benefit_table(curve),
    }
    title = "Calibration and net benefit" if curve else "Calibration"
    return Section(title, "calibration.html", values, [appraisal_figures.decision_curve(curve)] if curve else [])


def reference_section(record: Appraised) -> Section | None:
    if not (record.reference and record.metrics):
        return None
    table = tables.reference_table(record.reference, record.metrics)
    values = {"verdict": words.added_value(record.reference), "table": table}
    return Section("What does it add to the reference model?", "reference.html", values)


def sites_section(record: Appraised, lead: str = "") -> Section | None:
    return _breakdowns(record, "Does it hold at each site?", [record.sites], "site", lead) if record.sites else None


def subgroups_section(record: Appraised) -> Section | None:
    if not record.subgroups:
        return None
    return _breakdowns(record, "Does it hold in each subgroup?", record.subgroups, "subgroup")


def _breakdowns(record: Appraised, title: str, breakdowns: list[Breakdown], noun: str, lead: str = "") -> Section:
    from swarmsift.report import appraisal_figures
    from swarmsift.study.subgrouping import FEW_SUBJECTS, FEWEST_ROWS

    groups = [group for breakdown in breakdowns for group in breakdown.groups]
    values = {
        "lead": lead,
        "noun": noun,
        "has_many_classes": len(record.classes) > 2,
        "outer_folds": _outer_folds(record),
        "columns": [
            (one.column, words.spread(one, noun), tables.breakdown_tables(one) if one.groups else [])
            for one in breakdowns
        ],
        "withheld": {group.withheld for group in groups},
        "holds_others": any(group.holds_others for group in groups),
        "fewest_rows": FEWEST_ROWS,
        "few_subjects": FEW_SUBJECTS,
    }
    return Section(title, "breakdowns.html", values, appraisal_figures.forests(breakdowns, f"{noun}s"))


def calibration_methods(record: Appraised) -> str:
    if not record.calibration:
        return ""
    if not record.classes:
        return "Calibration was judged by the mean error, and by the slope of the actual values on the predicted."
    text = (
        "Calibration was judged by the ratio of observed to expected outcomes, and by logistic regressions on the "
        "predicted log odds: for the slope, and for the intercept with the slope held at 1 (Van Calster et al., 2019)."
    )
    if record.decision_curve:
        text += " Net benefit was compared with treating all and none (Vickers and Elkin, 2006)."
    return text


def breakdown_methods(record: Appraised) -> str:
    from swarmsift.study.subgrouping import FEW_SUBJECTS, FEWEST_ROWS

    columns = [one.column for one in [record.sites, *(record.subgroups or [])] if one]
    if not columns:
        return ""
    text = (
        f"Results were broken down by {listed(columns)}, for groups of at least {FEWEST_ROWS} tested rows and "
        f"{FEW_SUBJECTS} subjects. Their spread was tested by Cochran's Q, with no adjustment for the number of tests."
    )
    if record.classes and _outer_folds(record) > 1:
        text += " A group's AUC compares only rows of the same outer fold."
    if record.horizon:
        text += " Each group's censoring weights were estimated from its own rows."
    return text


def _outer_folds(record: Appraised) -> int:
    return len(record.outer_features) if isinstance(record, Result) else 0


def _in_one_line(breakdown: Breakdown, noun: str) -> str:
    """The groups with the lowest and the highest score."""
    name = words.leading_metric(breakdown)
    scale, groups = Scale.of(name, 1), breakdown.groups
    # A bare number in brackets would read as a count.
    names = [f"{noun} {label}" if label.isdigit() else label for label in tables.group_names(breakdown, 12)]
    named = zip(names, groups, strict=True)
    scores = sorted((group.metrics[name].mean, label) for label, group in named if name in group.metrics)
    if not scores:
        return f"no {noun} has enough rows for its {scale.title}" if groups else "withheld: see the report"
    ends = [scores[0], scores[-1]] if len(scores) > 1 else scores
    span = " to ".join(f"{scale.number(score)} ({label})" for score, label in ends)
    return f"{scale.title} {span}, in {count(len(scores), noun)}"
