"""Creates a comparison's studies, and runs them on one Ray."""

import shutil
import uuid
from contextlib import ExitStack, nullcontext
from typing import Any

from swarmsift.engines.ray_session import ray_session
from swarmsift.errors import InputError, listing, suggest
from swarmsift.report.comparison import write_report
from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.settings.params import family_names, flat_params, params_for
from swarmsift.spaces import model_of
from swarmsift.stopping import StopSignals
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder, ComparisonPlan
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import write_text
from swarmsift.tables.dataset import Dataset
from swarmsift.tables.names import split_entries
from swarmsift.tracking.colours import COLOUR, colour
from swarmsift.tracking.tracker import Tracking
from swarmsift.workflow.checks import refuse_too_short_a_limit, slow_search_warning
from swarmsift.workflow.context import Context
from swarmsift.workflow.creation import StudyInputs, check_inputs, gather_settings, read_table, write_study
from swarmsift.workflow.lookup import find_metric, find_searcher
from swarmsift.workflow.models import find_models
from swarmsift.workflow.reopening import reopen
from swarmsift.workflow.running import catch_up, run_alone
from swarmsift.workflow.side_by_side import UnfinishedStudy, run_side_by_side
from swarmsift.workflow.stored import load_inputs, sharing
from swarmsift.workflow.syncing import in_words, refuse_registration
from swarmsift.workflow.tabulation import tabulate

DEFAULT_SEARCHERS = ["sift", "pso", "ga", "goa"]


def run_comparison(
    data: Any,
    searchers: list[str] | None,
    models: list[str] | None,
    seeds: int,
    options: dict[str, Any],
    context: Context,
) -> Comparison:
    """A new comparison. Every study is written first, so all have the table as it is now."""
    if models is not None and options.get("model") is not None:
        raise InputError("Give --model or --models, not both: --models names those to compare.")
    settings, frame = gather_settings(data, options, context.objects)
    refuse_registration(settings.registered_name)
    plan = _plan(settings, searchers, models, seeds)
    if settings.out:
        ComparisonFolder(settings.out).check_free()
    studies = _checked_studies(settings, read_table(settings, frame), plan, options, context)
    with ComparisonFolder.created(settings.out, settings.data, "compare") as folder:
        _write_studies(folder, plan, studies)
        del studies  # They work on the table as their folders have it, and a long one is not kept twice.
        # The URI is handed on because its password is not stored.
        return resume_comparison(folder, None, {"tracking_uri": settings.tracking_uri}, context)


def _checked_studies(
    settings: Settings, dataset: Dataset, plan: ComparisonPlan, options: dict[str, Any], context: Context
) -> dict[tuple[str, int], StudyInputs]:
    """By contender and seed."""
    if "model" in settings.model_fields_set and options.get("params") is None:
        params = {model: _study_file_params(model, settings) for model in plan.models}
    else:
        params = _shared_out_params(plan.models, settings, dataset, context.objects)
    studies: dict[tuple[str, int], StudyInputs] = {}
    for contender, seed in plan.pairs():
        own_settings = settings.changed(
            searcher=contender.searcher,
            model=contender.model,
            seed=seed,
            constants=_constants_for(contender.searcher, plan.searchers, settings),
            params=params[contender.model] if contender.model else None,
        )
        inputs = check_inputs(own_settings, dataset, context.objects)
        refuse_too_short_a_limit(inputs.problem, inputs.settings)
        studies[contender.name, seed] = sharing(inputs, list(studies.values()))
    warnings = (slow_search_warning(inputs.problem, inputs.settings) for inputs in studies.values())
    if warning := next(filter(None, warnings), None):
        context.observer.note(f"For each such study: {warning}" if plan.models else f"For each study: {warning}")
    return studies


def _write_studies(folder: ComparisonFolder, plan: ComparisonPlan, studies: dict[tuple[str, int], StudyInputs]) -> None:
    tags = {"comparison": folder.path.name, "comparison_id": uuid.uuid4().hex[:8]}
    names = [contender.name for contender in plan.contenders()]
    for pair, inputs in studies.items():
        path = folder.study(*pair).path
        shutil.rmtree(path, ignore_errors=True)  # Left by a creation that was cut short.
        with StudyFolder.created(path, inputs.settings.data, "") as study:
            write_study(study, inputs, tags | {COLOUR: colour(names.index(pair[0]), plan.seeds.index(pair[1]))})
    folder.write_plan(plan)


def resume_comparison(
    folder: ComparisonFolder, budget: int | None, options: dict[str, Any], context: Context
) -> Comparison:
    """The caller holds the folder's lock."""
    refuse_registration(options.get("register"))
    studies = [StudyFolder.existing(study.path) for study in folder.studies()]
    with StopSignals(folder.path) as stop, ExitStack() as stack:
        for study in studies:
            stack.enter_context(study.locked())
        budgets = {study.read_settings().budget for study in studies}
        if budget is None and len(budgets) > 1:
            budget = max(budgets)  # A kill cut an extension short.
        all_settings = [reopen(study, budget, options, context.objects) for study in studies]
        context.observer.opened(folder.path, studies[0].read_schema())
        tracking = stack.enter_context(Tracking(context.observer, stop, in_words))
        names = [contender.name for contender, _ in folder.read_plan().pairs()]
        unfinished: list[UnfinishedStudy] = []
        for number, (name, study, settings) in enumerate(zip(names, studies, all_settings, strict=True), start=1):
            if study.current_result():
                catch_up(study, settings, tracking)
            else:
                inputs = load_inputs(study, settings, context.objects, [earlier.inputs for earlier in unfinished])
                heading = f"Study {number} of {len(studies)}: {name}, seed {settings.seed}"
                unfinished.append(UnfinishedStudy(heading, study, inputs))
        if any(study.inputs.settings.time_limit for study in unfinished):
            _run_in_turn(unfinished, context, stop, tracking)
        elif unfinished:
            run_side_by_side(unfinished, context, stop, tracking)
        comparison = tabulate(folder)
        write_report(folder, comparison)
        write_text(folder.result_file, comparison.model_dump_json(indent=2) + "\n")
    return comparison


def _run_in_turn(studies: list[UnfinishedStudy], context: Context, stop: StopSignals, tracking: Tracking) -> None:
    """A time limit is each study's own, and is fair only if each has all the workers for that long."""
    shared = studies[0].inputs.settings
    seconds = sum(study.inputs.settings.time_limit or 0 for study in studies)
    context.observer.note(f"The time limit is for each study in turn: up to about {seconds:,.0f} seconds in all.")
    with ray_session(shared, stop.install) if shared.engine == "tune" else nullcontext():
        for heading, folder, inputs in studies:
            stop.check()
            context.observer.note(heading)
            run_alone(folder, inputs, context, stop, tracking, context.deadline(inputs.settings.time_limit))


def _plan(settings: Settings, searchers: list[str] | None, models: list[str] | None, seeds: int) -> ComparisonPlan:
    if searchers is None:
        searchers = DEFAULT_SEARCHERS if models is None else [settings.searcher]
    if not all(isinstance(model, str) for model in models or []):
        raise InputError("`models` takes names, such as svm or ExtraTreesClassifier, and no estimator objects.")
    searcher_names = [settings.changed(searcher=name).searcher for name in split_entries(searchers)]
    model_names = family_names(",".join(models or []))
    if not searcher_names or seeds < 1:
        raise InputError("A comparison needs at least one searcher and one seed.")
    if models is not None and not model_names:
        raise InputError("--models names no model. Give some, such as svm,logistic.")
    if not settings.outer:
        raise InputError("Searchers and models are compared on the outer folds, so --outer cannot be 0.")
    return ComparisonPlan(
        searchers=list(dict.fromkeys(searcher_names)),
        models=model_names,
        seeds=list(range(settings.seed, settings.seed + seeds)),
    )


def _study_file_params(model: str, settings: Settings) -> dict[str, Any]:
    """A study file's params belong to the model that it names."""
    if family_names(settings.model) == [model]:
        return settings.params
    return params_for(model, flat_params(settings.params, settings.model), keep_shared=False)


def _shared_out_params(
    models: list[str], settings: Settings, dataset: Dataset, objects: PythonObjects
) -> dict[str, dict[str, Any]]:
    """By model. A parameter goes to those that search the family which it names or, if it names none, that have it."""
    if not models:
        return {}
    target = dataset.target
    metric = find_metric(settings.metric, target, objects)
    params = flat_params(settings.params, ",".join(models))
    shares, known = {}, []
    for model in models:
        bare = settings.changed(model=model, params={})
        members = find_models(bare, len(dataset.features.columns), target, metric, objects, None).models
        settable = [name for member in members.values() for name in member.settable()]
        shares[model] = {key: value for key, value in params.items() if key in settable or model_of(key) in members}
        known += [*members, *settable]
    for key in params:
        if not any(key in share for share in shares.values()):
            raise InputError(f"None of {listing(models)} has a parameter {key!r}. {suggest(model_of(key), known)}")
    return shares


def _constants_for(searcher: str, searchers: list[str], settings: Settings) -> dict[str, Any]:
    """Those that this searcher has, and those that none has, which are then refused."""
    known = {name: find_searcher(name).constants_type.model_fields for name in searchers}
    return {
        key: value
        for key, value in settings.constants.items()
        if key in known[searcher] or not any(key in fields for fields in known.values())
    }
