"""Runs a study from wherever its journal stands to its result. A new study is one with nothing to replay."""

from functools import cache
from typing import Any

import numpy as np

from swarmsift import __version__
from swarmsift.delivery.model import fit_model, save_model
from swarmsift.engines.dispatch import evaluate
from swarmsift.errors import InputError, Stopped, listing
from swarmsift.folders import replacing, write_text
from swarmsift.search import ALGORITHMS, RandomSearch
from swarmsift.settings import Settings
from swarmsift.spaces import SearchSpace
from swarmsift.study.candidates import candidates_csv
from swarmsift.study.creation import fixed_settings
from swarmsift.study.estimate import summarise
from swarmsift.study.folder import StudyFolder
from swarmsift.study.journal import MAIN, Journal, baseline_searches, outer_searches
from swarmsift.study.observer import Observer
from swarmsift.study.result import Result
from swarmsift.study.search import Search, SearchPlan
from swarmsift.study.snapshot import load_snapshot
from swarmsift.study.space import build_space
from swarmsift.study.stopping import StopSignals
from swarmsift.study.workload import Workload
from swarmsift.tracking.store import with_store
from swarmsift.tracking.tracker import tracking
from swarmsift.trainables.calibration import choose_threshold
from swarmsift.trainables.evaluator import Problem
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import MODELS
from swarmsift.trainables.tasks import Purpose

# Random settings tried with all the features. It is the same for every searcher and budget.
BASELINE_BUDGET = 40


def reopen(folder: StudyFolder, budget: int | None, options: dict[str, Any]) -> Settings:
    """Store a larger budget and other ways to run, and return the settings. The caller holds the folder's lock."""
    with Journal.open(folder.journal_file, write=True) as journal:
        stored, budgets = folder.read_settings(), journal.fact("budgets")
        now, then = fixed_settings(stored), journal.fact("settings")
        if edited := [key for key in then if now[key] != then[key]]:
            raise InputError(
                f"{listing(edited)} changed in {folder.settings_file} after the study began. "
                "Undo that, or give the file to `swarmsift run` for a new study."
            )
        options = with_store(options, stored.tracking_uri)
        settings = stored.changed(budget=max(stored.budget, budgets[-1]) if budget is None else budget, **options)
        if settings.budget < budgets[-1]:
            raise InputError(f"--budget can only grow: this study's is {budgets[-1]:,}.")
        folder.write_settings(settings)
        journal.note(budgets=sorted({*budgets, settings.budget}))
    return settings


def drive(folder: StudyFolder, settings: Settings, observer: Observer, stop: StopSignals) -> Result:
    """The caller holds the folder's lock."""
    with Journal.open(folder.journal_file, write=True) as journal:
        return _Driver(folder, settings, journal, observer).run(stop)


class _Driver:
    def __init__(self, folder: StudyFolder, settings: Settings, journal: Journal, observer: Observer) -> None:
        self._folder, self._settings, self._journal, self._observer = folder, settings, journal, observer
        self._dataset = load_snapshot(folder)
        self._space = build_space(settings, self._dataset)
        self._searches: dict[str, Search] = {}

    def run(self, stop: StopSignals) -> Result:
        with tracking(self._folder, self._settings, self._observer, stop):
            if (result := self._folder.current_result()) is None:
                try:
                    self._search(stop)
                except Stopped:
                    self._write_candidates()
                    raise
                result = self._deliver(stop)
        return result

    def _plans(self) -> list[SearchPlan]:
        settings, space, budgets = self._settings, self._space, self._journal.fact("budgets")
        ours = (space, ALGORITHMS[settings.searcher], settings.constants, settings.seed, budgets)
        everything = SearchSpace(space.features, space.parameters, keep=space.features)
        plans = [SearchPlan(MAIN, 0, *ours)]
        names = zip(outer_searches(settings.outer), baseline_searches(settings.outer), strict=True)
        for fold, (outer, baseline) in enumerate(names, start=1):
            plans += [
                SearchPlan(outer, fold, *ours),
                SearchPlan(baseline, fold, everything, RandomSearch, {}, settings.seed, [BASELINE_BUDGET]),
            ]
        return plans

    def _search(self, stop: StopSignals) -> None:
        settings, dataset, journal = self._settings, self._dataset, self._journal
        warn_once = cache(self._observer.note)
        self._searches = {plan.name: Search(plan, journal, warn_once) for plan in self._plans()}
        main = self._searches[MAIN]

        def report() -> None:
            best_score = main.of_best(Purpose.SCORE).score if main.best else None
            self._observer.progress(work.settled, work.total, best_score)

        work = Workload(list(self._searches.values()), journal, settings.pack == "auto", report)
        if not work.done:
            model = MODELS[settings.model]
            problem = Problem(dataset.features, dataset.labels, journal.scopes(), model, settings.metric)
            evaluate(problem, work, settings, self._observer, stop)

    def _deliver(self, stop: StopSignals) -> Result:
        self._observer.stage("Fitting the final model")
        settings, dataset, main = self._settings, self._dataset, self._searches[MAIN]
        schema, best = dataset.schema, main.best
        assert best is not None
        features = best.pick(self._space.features)
        scores = np.array(main.of_best(Purpose.CALIBRATE).detail)
        threshold = choose_threshold(dataset.labels, len(schema.classes), METRICS[settings.metric])
        estimator = MODELS[settings.model].estimator(best.params, schema.rows, settings.seed)
        model = stop.wait_for(lambda: fit_model(dataset, features, estimator, scores, threshold))

        result = Result(
            rows=schema.rows,
            features=features,
            params=best.params,
            search_score=main.of_best(Purpose.SCORE).score,
            **self._estimate(),
            classes=schema.classes,
            positive=schema.positive,
            threshold=threshold,
            available_features=self._space.n_features,
            left_out=schema.left_out,
            failed_candidates=sum(outcome.error is not None for outcome in main.outcomes.values()),
            version=__version__,
            folder=self._folder.path,
            **settings.model_dump(include={"metric", "target", "searcher", "model", "seed", "budget"}),
        )
        self._write_candidates()
        with replacing(self._folder.model_folder) as draft:
            save_model(model, draft)
            self._folder.result_file.unlink(missing_ok=True)  # No result may stand beside another's model.
        write_text(self._folder.result_file, result.model_dump_json(indent=2) + "\n")
        return result

    def _estimate(self) -> dict[str, Any]:
        if not self._settings.outer:
            return {}
        outer = [self._searches[name] for name in outer_searches(self._settings.outer)]
        baseline = [self._searches[name] for name in baseline_searches(self._settings.outer)]
        measured = [[search.of_best(Purpose.ASSESS).detail for search in side] for side in (outer, baseline)]
        subsets = [search.best.pick(self._space.features) for search in outer if search.best]
        return summarise(measured[0], measured[1], self._settings.metric) | {"outer_features": subsets}

    def _write_candidates(self) -> None:
        write_text(self._folder.candidates_file, candidates_csv(self._journal.entries(MAIN), self._space))
