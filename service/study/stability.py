"""How much the choice of columns depends on the rows at hand."""

import numpy as np
from scipy.stats import rankdata

from swarmsift.spaces import Candidate
from swarmsift.study.result import Stability
from swarmsift.trainables.preparation import CodedTable, Preparation
from swarmsift.trainables.prepared_fold import prepare_fold
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.selection.correlations import unit_rows

CLOSE = 0.8
MOST_ROWS, MOST_CHOSEN, MOST_STAND_INS = 1000, 100, 5


def stability(problem: Problem, choice: Candidate, outer_choices: list[Candidate]) -> Stability:
    names = problem.space.features
    chosen = choice.mask(len(names))
    outer_masks = np.array([candidate.mask(len(names)) for candidate in outer_choices])
    shares = outer_masks.mean(axis=0)
    commonest = [feature for feature in np.argsort(-shares, kind="stable") if shares[feature] or chosen[feature]]
    by_chance = shares.mean() * (1 - shares.mean())  # Nogueira, Sechidis and Brown (2018).
    has_index = by_chance and len(outer_choices) > 1
    return Stability(
        frequency={names[feature]: shares[feature] for feature in commonest},
        index=1 - outer_masks.var(axis=0, ddof=1).mean() / by_chance if has_index else None,
        stand_ins=_stand_ins(problem, [feature for feature in commonest if chosen[feature]][:MOST_CHOSEN]),
    )


def _stand_ins(problem: Problem, chosen: list[int]) -> dict[str, dict[str, float]]:
    rows = problem.target.counted(np.random.default_rng(0).permutation(len(problem.target)))[:MOST_ROWS]
    table, places = CodedTable.of(problem.features.iloc[rows]), np.arange(len(rows))
    fold = prepare_fold(table, problem.target.take(rows), Preparation(), places, places[:0], seed=0)
    ranks = unit_rows(rankdata(fold.train, axis=1), fold.target.weights)
    names = problem.space.features
    found = {}
    for feature in chosen:
        # Another column stands in for a category only if it follows each of its values.
        closeness = np.min(
            [fold.by_feature(np.abs(ranks @ own)) for own in ranks[fold.column_feature == feature]], axis=0
        )
        closeness[feature] = 0
        others = [
            other for other in np.argsort(-closeness, kind="stable")[:MOST_STAND_INS] if closeness[other] >= CLOSE
        ]
        if others:
            found[names[feature]] = {names[other]: round(closeness[other], 3) for other in others}
    return found
