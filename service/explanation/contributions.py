"""What each column contributes: Breiman's (2001) permutation importance, on held-out rows."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context

from swarmsift.explanation import sampling
from swarmsift.explanation.record import Contribution, Contributions
from swarmsift.study.intervals import OverFolds
from swarmsift.study.result import Result
from swarmsift.trainables.calibration import Calibration
from swarmsift.trainables.families import Member
from swarmsift.trainables.folds import Splitter, TooFewRowsError
from swarmsift.trainables.metrics import METRICS, Metric
from swarmsift.trainables.models.model import response_method
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.prepared_fold import PreparedFold, prepare_fold
from swarmsift.trainables.selection.correlations import with_target
from swarmsift.trainables.target import Classes, Target
from swarmsift.trainables.tasks import OutOfFold
from swarmsift.trainables.thresholds import DecisionRule

FOLDS = 5
# The most rows that a fold's model is fitted on, by whether its time grows only in step with them.
QUICK_MODELS_ROWS, SLOW_MODELS_ROWS = 10_000, 2000
# A fold's test rows: at most this many, and fewer the more columns there are to shuffle.
MOST_TEST_ROWS, FEWEST_TEST_ROWS, TEST_CELLS = 1000, 100, 10_000
# A short fold is shuffled again until about this many of its rows, or of their scores, have been.
SHUFFLED_ROWS, SHUFFLED_SCORES, MOST_SHUFFLES = 300, 3000, 10
CELLS_A_CALL = 4_000_000
# The share of the outer searches that must have chosen a column for its interval to stay above 0.
AGREEMENT = 0.9


@dataclass(frozen=True)
class Recipe:
    """All that it takes to fit the delivered model again on other rows."""

    inputs: pd.DataFrame  # The chosen columns, and any that fill their gaps.
    chosen: list[str]
    target: Target
    members: list[Member]
    preparation: Preparation
    trainable: np.ndarray  # The rows that the delivered model was fitted on.
    groups: np.ndarray
    times: np.ndarray | None


def measure_contributions(recipe: Recipe, result: Result, most_columns: int) -> Contributions | None:
    """None if fewer than two folds can be judged."""
    splits = _splits(recipe, result.seed)
    if not splits:
        return None
    metric, table = _metric(result.metric, recipe.target), CodedTable.of(recipe.inputs)
    most_training = _most_training_rows(recipe)
    most_test = min(max(TEST_CELLS // len(recipe.chosen), FEWEST_TEST_ROWS), MOST_TEST_ROWS)
    rng = np.random.default_rng(result.seed)
    # The study's own fits have raised any warnings that matter.
    with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
        fits = []
        for train, test in splits:
            target = recipe.target.weighed_by(train)
            train = sampling.about(most_training, target.counted(train), target, rng)
            test = sampling.about(most_test, target.counted(test), target, rng)
            fits.append(_FoldModel(replace(recipe, target=target), table, train, test, seed=int(rng.integers(2**31))))
        names = _most_correlated(recipe, table, most_columns, result.seed)
        calibration = _calibration(fits, recipe.target)
        features = recipe.inputs.columns.get_indexer(names).tolist()
        losses = np.array([fit.losses(features, metric, calibration) for fit in fits])
    losses = losses[np.isfinite(losses).all(axis=1)]
    if len(losses) < 2:
        return None
    is_sampled = any(len(recipe.target.counted(train)) > most_training for train, _ in splits)
    over_folds = OverFolds.of(metric.name, len(splits), in_time_order=recipe.times is not None)
    columns = [_contribution(name, own, over_folds, result) for name, own in zip(names, losses.T, strict=True)]
    return Contributions(
        metric=metric.name,
        folds=len(losses),
        outer_searches=len(result.outer_features),
        sampled_rows=most_training if is_sampled else None,
        columns=sorted(columns, key=lambda one: -one.loss.mean),
    )


def _contribution(name: str, losses: np.ndarray, over_folds: OverFolds, result: Result) -> Contribution:
    """The columns were chosen on all the rows, so one that was only lucky on them is lucky on held-out ones too.

    The outer searches saw other rows. Unless they agree on the column, it may contribute nothing.
    """
    loss = over_folds.difference(losses.tolist(), [0.0] * len(losses))
    if not result.stability:
        return Contribution(column=name, loss=loss, outer_choices=None)
    alike = {name} | set(result.stability.stand_ins.get(name, {})).difference(result.features)
    choices = sum(not alike.isdisjoint(chosen) for chosen in result.outer_features)
    if choices < AGREEMENT * len(result.outer_features):
        loss.low = min(loss.low, 0.0)
    return Contribution(column=name, loss=loss, outer_choices=choices)


def _metric(name: str, target: Target) -> Metric:
    """A metric of predicted classes moves in jumps, and some rise when a model is spoilt."""
    own = METRICS.get(name)
    return own if own and not own.is_of_counts() else METRICS[target.default_metric]


def _splits(recipe: Recipe, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Other folds than those that the search scored on. As many as the rows allow."""
    splitter = Splitter(recipe.target, recipe.groups, recipe.times)
    for folds in range(FOLDS, 1, -1):
        try:
            (scope,) = splitter.scopes(folds, outer=0, seed=seed + 1)
        except TooFewRowsError:
            continue
        splits = [(np.sort(train[np.isin(train, recipe.trainable)]), test) for train, test in scope.splits()]
        if all(recipe.target.take(train).is_learnable for train, _ in splits):
            return splits
    return []


def _most_training_rows(recipe: Recipe) -> int:
    models = [member.model for member in recipe.members]
    is_quick = all(model.is_compiled and not model.fit_seconds(*recipe.inputs.shape) for model in models)
    return QUICK_MODELS_ROWS if is_quick else SLOW_MODELS_ROWS


def _most_correlated(recipe: Recipe, table: CodedTable, most: int, seed: int) -> list[str]:
    if len(recipe.chosen) <= most:
        return recipe.chosen
    rng = np.random.default_rng(seed)
    rows = sampling.about(SLOW_MODELS_ROWS, recipe.target.counted(recipe.trainable), recipe.target, rng)
    fold = prepare_fold(table, recipe.target, Preparation(), rows, rows[:0], seed)
    return pd.Series(with_target(fold), recipe.inputs.columns)[recipe.chosen].nlargest(most).index.tolist()


def _calibration(fits: list["_FoldModel"], target: Target) -> Calibration | None:
    """One class's score ranks rows only beside the other classes'. With two classes, the order stays anyway."""
    if not isinstance(target, Classes) or target.is_binary:
        return None
    rows, scores = np.concatenate([fit.rows for fit in fits]), np.concatenate([fit.unshuffled for fit in fits])
    return Calibration.fit(OutOfFold(rows, scores), target, DecisionRule())


class _FittedMember(NamedTuple):
    weight: float
    estimator: object
    test: np.ndarray  # The test rows as the estimator takes them,
    column_feature: np.ndarray  # and the feature of each of those columns.

    def scores(self, shuffles: list[tuple[int, np.ndarray]]) -> np.ndarray:
        """For each shuffle: a feature, and for each test row the row whose value it gets."""
        copies = np.tile(self.test, (len(shuffles), 1, 1))
        for copy, (feature, donors) in zip(copies, shuffles, strict=True):
            columns = np.flatnonzero(self.column_feature == feature)
            copy[:, columns] = self.test[np.ix_(donors, columns)]
        rows = copies.reshape(-1, self.test.shape[1])
        scores = getattr(self.estimator, response_method(self.estimator))(rows)
        return self.weight * scores.reshape(len(shuffles), len(self.test), -1)


class _FoldModel:
    """The delivered columns and settings, fitted on one fold's training rows."""

    def __init__(self, recipe: Recipe, table: CodedTable, train: np.ndarray, test: np.ndarray, seed: int) -> None:
        self.rows, self._seed, self._members = test, seed, []
        folds: dict[Preparation, PreparedFold] = {}
        for _, model, params, weight in recipe.members:
            preparation = recipe.preparation.completed_by(model.preparation)
            if preparation not in folds:
                folds[preparation] = prepare_fold(table, recipe.target, preparation, train, test, seed)
            fold = folds[preparation]
            columns = fold.columns_of(recipe.inputs.columns.isin(recipe.chosen))
            estimator, prepared = model.fit_fold(fold, columns, params)
            self._members.append(_FittedMember(weight, estimator, prepared, fold.column_feature[columns]))
        self._trained_on, self._truth = fold.target, fold.test_target
        (self.unshuffled,) = self._scores([(0, np.arange(len(test)))])

    def losses(self, features: list[int], metric: Metric, calibration: Calibration | None) -> np.ndarray:
        """All features get the same shuffles, so that one's figure does not depend on which others are measured."""

        def measure(scores: np.ndarray) -> float:
            return metric(self._truth, calibration.probabilities(scores) if calibration else scores)

        rng, n_rows = np.random.default_rng(self._seed), len(self.rows)
        wanted = min(SHUFFLED_ROWS / n_rows, SHUFFLED_SCORES / self.unshuffled.size, MOST_SHUFFLES)
        donors = [self._donors(rng) for _ in range(max(round(wanted), 1))]
        shuffled = [measure(scores) for scores in self._scores([(one, rows) for one in features for rows in donors])]
        return (measure(self.unshuffled) - np.reshape(shuffled, (len(features), -1))).mean(axis=1)

    def _donors(self, rng: np.random.Generator) -> np.ndarray:
        """A row gives its value as often as its weight asks. With equal weights, this is a permutation."""
        order = rng.permutation(len(self.rows))
        return rng.permutation(order[sampling.evenly_by_weight(self._truth.row_weights[order], len(order))])

    def _scores(self, shuffles: list[tuple[int, np.ndarray]]) -> Iterator[np.ndarray]:
        size = max(CELLS_A_CALL // max(member.test.size for member in self._members), 1)
        for start in range(0, len(shuffles), size):
            batch = shuffles[start : start + size]
            for scores in np.sum([member.scores(batch) for member in self._members], axis=0):
                own = scores[:, -self._trained_on.score_columns :]
                yield self._trained_on.in_table_terms(own, self._truth, absent=np.nan)
