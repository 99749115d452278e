"""What a study and `evaluate` both find on unseen rows, beside the metrics."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from swarmsift.study.calibration_check import check_calibration
from swarmsift.study.net_benefit import decision_curve
from swarmsift.study.result import Breakdown, Evaluation, Result, Subgroup
from swarmsift.study.subgrouping import FEWEST_ROWS, MOST_GROUPS, Subgrouping, cut_into_subgroups, singles_out_rows
from swarmsift.study.subgroups import break_down, describe_group
from swarmsift.study.tested_rows import TestedRows

ALL_ROWS = "All rows"


@dataclass(frozen=True)
class Covariates:
    """The columns that a model is appraised by, typed as features are. They need not be any."""

    reference: pd.DataFrame = field(default_factory=pd.DataFrame)
    by: pd.DataFrame = field(default_factory=pd.DataFrame)
    sites: pd.Series | None = None
    dates: Collection[str] = ()  # Those that count days since 1970.
    groups: str | None = None  # The --groups column. Whoever asks for its results by name means sites, not subjects.


def appraise(
    record: Result | Evaluation,
    tested: TestedRows,
    covariates: Covariates,
    rows: np.ndarray | slice,
    reference_answers: np.ndarray | None,
) -> None:
    """Fills in the calibration, decision curve, sites and subgroups. `rows` are the covariates' tested ones."""
    with threadpool_limits(1, "blas"):  # Else the last bits of a long sum would depend on the number of cores.
        tested = tested.take(slice(None))
        if len(tested) >= FEWEST_ROWS and not tested.is_followed_too_briefly:
            record.calibration = check_calibration(tested, list(record.classes))
            record.decision_curve = decision_curve(tested, reference_answers)
        _add_breakdowns(record, tested, covariates, rows)


def _add_breakdowns(
    record: Result | Evaluation, tested: TestedRows, covariates: Covariates, rows: np.ndarray | slice
) -> None:
    sites = [] if covariates.sites is None else [covariates.sites]
    columns = [*sites, *(column for name, column in covariates.by.items() if not sites or name != sites[0].name)]
    if not columns:
        return
    overall = Subgroup(name=ALL_ROWS, withheld="too small")
    if len(tested) >= FEWEST_ROWS:
        overall = describe_group(ALL_ROWS, tested, record.metric)
    shown: list[Subgrouping] = []
    breakdowns = []
    for column in columns:
        name, most = str(column.name), len(tested) if column is covariates.sites else MOST_GROUPS
        counted = replace(tested, known_subjects=np.arange(len(tested))) if name == covariates.groups else tested
        parts = cut_into_subgroups(column.to_numpy()[rows], counted.subjects, name in covariates.dates, most)
        if parts.names and singles_out_rows([*shown, parts], counted.subjects):
            breakdowns.append(Breakdown(column=name, overall=overall, groups=[]))
        else:
            shown.append(parts)
            breakdowns.append(break_down(name, parts, counted, overall, record.metric))
    record.sites = breakdowns.pop(0) if sites else None
    record.subgroups = breakdowns or None
