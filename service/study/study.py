"""A study: the main search and, for each outer fold, the same search again and two baselines."""

from collections.abc import Iterator
from itertools import islice

from swarmsift import __version__
from swarmsift.spaces import Scored
from swarmsift.study.appraisal import Covariates, appraise
from swarmsift.study.deadline import Deadline
from swarmsift.study.engine import Engine
from swarmsift.study.estimate import HeldOut, OuterValidation
from swarmsift.study.families import compare_families
from swarmsift.study.front import describe_choice, trace_front
from swarmsift.study.journal import CUTS, MAIN, Entry, Journal
from swarmsift.study.observer import SearchObserver
from swarmsift.study.plan import Plan
from swarmsift.study.reference_model import ReferenceSearches
from swarmsift.study.result import Horizon, Result, Weighting
from swarmsift.study.risk_groups import risk_groups
from swarmsift.study.search import Search
from swarmsift.study.searches import Searches
from swarmsift.study.sharing_workload import KnownOutcomes, SharingWorkload
from swarmsift.study.stability import stability
from swarmsift.study.tested_rows import TestedRows
from swarmsift.study.timed_workload import TimedWorkload
from swarmsift.study.workload import Workload
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.follow_up import FollowUp
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Classes, effective_size


class Study:
    """Finds the best candidate of a problem, and estimates how that way of choosing does on unseen rows.

        result = Study(problem, Plan(searcher="pso", budget=100)).run(InlineEngine())

    Every proposal and outcome is journalled before it is acted on. A study whose journal has entries replays
    them and carries on, so a new study is only one with nothing to replay. The default journal is in memory.
    """

    def __init__(
        self, problem: Problem, plan: Plan, journal: Journal | None = None, covariates: Covariates | None = None
    ) -> None:
        self.problem = problem
        self.plan = plan
        self.journal = journal or Journal.in_memory()
        self.covariates = covariates or Covariates()
        self._reference: ReferenceSearches | None = None
        self._begun: Searches | None = None
        self._finished: Searches | None = None

    def run(
        self,
        engine: Engine,
        observer: SearchObserver | None = None,
        deadline: Deadline | None = None,
        reference_engine: Engine | None = None,
    ) -> Result:
        """Carry out what the journal lacks. If it lacks nothing, the engine is never started.

        A deadline cuts all searches at about the same point, in time for them to be finished by then.
        `reference_engine` takes the few quick fits of a reference model, which are not worth starting Ray for.
        """
        workload = self.begin(reference_engine or engine, observer, deadline)
        if not workload.done:
            engine.run(self.problem, workload)
        return self.conclude()

    def begin(
        self,
        reference_engine: Engine,
        observer: SearchObserver | None = None,
        deadline: Deadline | None = None,
        known: KnownOutcomes | None = None,
    ) -> Workload:
        """The first half of `run`, for a caller whose engine serves other studies too.

        Studies of the same problem may share one dictionary of `known` outcomes.
        """
        if not self.covariates.reference.empty:
            self._reference = ReferenceSearches(self.problem, self.covariates.reference, self.journal)
            self._reference.run(reference_engine)
        observer = observer or SearchObserver()
        searches = self._begun = Searches(self.problem, self.plan, self.journal, observer)

        def report() -> None:
            leader = searches.main.leader
            observer.progress(workload.settled, workload.total, leader.score if leader else None)

        workload: Workload
        if deadline:
            workload = TimedWorkload(self.problem, list(searches), self.journal, report, deadline)
        elif known is not None:
            workload = SharingWorkload(list(searches), self.journal, report, known)
        else:
            workload = Workload(list(searches), self.journal, report)
        return workload

    def conclude(self) -> Result:
        """The second half, once the workload is done."""
        self._finished = self._begun
        result = self._result(self._searches)
        if validation := self._searches.validation:
            self._add_appraisal(result, validation, self._reference)
        return result

    @property
    def best(self) -> Scored:
        """The candidate that the result describes."""
        return self._searches.main.best

    @property
    def calibration(self) -> Calibration | None:
        """What turns the best candidate's scores into probabilities and classes."""
        return self._searches.calibration

    @property
    def held_out(self) -> HeldOut | None:
        """What the outer folds' models said of their test rows."""
        validation = self._searches.validation
        return validation.held_out if validation else None

    def entries(self) -> Iterator[Entry]:
        """The main search's scored proposals, in order. Once it is finished, only those that counted."""
        count = self._finished.main.settled if self._finished else None
        return islice(self.journal.entries(MAIN), count)

    @property
    def _searches(self) -> Searches:
        if self._finished is None:
            raise RuntimeError("The study has not been run to its end.")
        return self._finished

    def _result(self, searches: Searches) -> Result:
        problem, plan, main = self.problem, self.plan, searches.main
        first_model = next(iter(problem.models))
        choice = describe_choice(problem.space, main.best, first_model)
        result = Result(
            rows=len(problem.target),
            metric=problem.metric.name,
            features=choice.features,
            params=choice.params,
            search_score=choice.search_score,
            cost=choice.cost,
            inputs=problem.preparation.inputs(choice.features),
            front=trace_front(main, searches.validation, first_model),
            pick=plan.pick,
            target=plan.description.target,
            task=problem.target.task,
            classes=self._class_sizes(),
            available_features=problem.space.n_features,
            left_out=plan.description.left_out,
            leaks=plan.description.leaks,
            searcher=plan.searcher,
            model=choice.model,
            families=compare_families(main, searches.validation),
            informative_gaps=problem.informative_gaps(main.best.candidate),
            seed=problem.seed,
            budget=plan.budget,
            proposals=main.settled,
            stopped_by=self._stopped_by(main),
            gave_up_estimate=searches.gave_up_estimate,
            failed_candidates=main.failures,
            version=__version__,
        )
        if problem.space.sample_sizes and plan.searcher == "sift":
            result.race = problem.scopes[0].sample_sizes[::-1]
        self._add_weighting(result)
        if searches.calibration:
            self._add_decision_rule(result, searches.calibration)
        if searches.validation:
            self._add_estimate(result, searches.validation)
        return result

    def _add_weighting(self, result: Result) -> None:
        target, description = self.problem.target, self.plan.description
        if target.weights is None:
            return
        if isinstance(target, Classes):
            result.class_shares = (target.totals / target.totals.sum()).tolist()
        weights = target.weights
        if isinstance(target, FollowUp):
            censored, weights = int(target.is_censored.sum()), target.case_weights
            result.horizon = Horizon(column=description.duration or "time", time=target.horizon, censored=censored)
        if description.weights:
            result.weighting = Weighting(column=description.weights, effective_rows=effective_size(weights))

    def _add_decision_rule(self, result: Result, calibration: Calibration) -> None:
        rule = self.problem.decision_rule
        if calibration.threshold is None:
            result.equal_classes = rule.equal_classes
            return
        result.positive = list(result.classes)[1]
        result.threshold = calibration.threshold
        result.threshold_rule = rule.threshold_rule
        result.min_sensitivity = rule.min_sensitivity

    def _add_estimate(self, result: Result, validation: OuterValidation) -> None:
        result.metrics = validation.metrics()
        result.estimate = result.metrics[result.metric]
        result.undefined_folds = validation.undefined_folds
        result.size_in_doubt = validation.size_in_doubt
        result.baseline = validation.baseline
        result.difference = validation.difference(result.estimate, result.baseline)
        result.verdict = result.difference.verdict
        result.linear = validation.linear
        result.linear_difference = validation.difference(result.estimate, result.linear)
        held_out = validation.held_out
        if result.horizon and isinstance(held_out.truth, FollowUp):
            result.horizon.risk_groups = risk_groups(held_out.truth, held_out.answers[:, 0])
        outer_choices = [answer.candidate for answer in validation.answers]
        result.outer_features = [candidate.feature_names(self.problem.space.features) for candidate in outer_choices]
        result.stability = stability(self.problem, self.best.candidate, outer_choices)

    def _add_appraisal(self, result: Result, validation: OuterValidation, reference: ReferenceSearches | None) -> None:
        held_out, groups = validation.held_out, self.problem.groups
        groupings = [] if groups is None else [groups[held_out.rows]]
        tested = TestedRows(held_out.truth, held_out.answers, held_out.predicted, groupings, folds=held_out.folds)
        appraise(result, tested, self.covariates, held_out.rows, reference.answers(validation) if reference else None)
        if reference and result.metrics:
            result.reference = reference.compare(validation, result.metrics)

    def _class_sizes(self) -> dict[str, int]:
        target = self.problem.target
        if not isinstance(target, Classes):
            return {}
        sizes = target.sizes.tolist()
        names = self.plan.description.class_names or map(str, range(len(sizes)))
        return dict(zip(names, sizes, strict=True))

    def _stopped_by(self, main: Search) -> str | None:
        if self.journal.fact(CUTS):
            return "time limit"
        return "stall" if main.stalled else None
