"""Studies that have no folder."""

from typing import Any

from swarmsift.engines.dispatch import make_engine
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.tracking_uri import NO_TRACKING
from swarmsift.study.journal import Journal
from swarmsift.study.plan import Plan
from swarmsift.study.study import Study
from swarmsift.tracking.sources import MemorySource
from swarmsift.tracking.tracker import send_from_memory
from swarmsift.trainables.problem import Problem
from swarmsift.workflow.checks import refuse_too_short_a_limit
from swarmsift.workflow.context import Context
from swarmsift.workflow.covariates import build_covariates
from swarmsift.workflow.creation import check_inputs, first_facts, gather_settings, read_table
from swarmsift.workflow.problem import build_plan
from swarmsift.workflow.syncing import in_words


def make_study(data: Any, **options: Any) -> Study:
    """The study that `swarmsift.run` would run, not yet begun.

    result = make_study(frame, target="outcome", budget=40).run(InlineEngine())
    """
    objects = PythonObjects()
    settings, frame = gather_settings(data, options, objects)
    inputs = check_inputs(settings, read_table(settings, frame), objects)
    plan = build_plan(inputs.settings, inputs.dataset.schema)
    return Study(inputs.problem, plan, covariates=build_covariates(inputs.settings, inputs.dataset))


def run_in_memory(name: str, problem: Problem, plan: Plan, settings: Settings, context: Context) -> Study:
    """Run as the settings say. If they name an MLflow store, it gets the finished study as a run of this name."""
    study = Study(problem, plan, Journal.in_memory(first_facts(settings, problem)))
    refuse_too_short_a_limit(problem, settings, with_final_fit=False)
    deadline = context.deadline(settings.time_limit)
    result = study.run(make_engine(settings, context.observer, deadline=deadline), context.observer, deadline)
    if settings.tracking_uri != NO_TRACKING:
        send_from_memory(MemorySource.of(name, study, result), settings, context.observer, in_words, deadline)
    return study
