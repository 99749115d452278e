"""How much the choice of columns depends on the rows at hand."""

import numpy as np
from scipy.stats import rankdata

from swarmsift.study.result import Stability
from swarmsift.trainables.preparation import FoldMaker, Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.selection.correlations import unit_rows

CLOSE = 0.8
MOST_ROWS, MOST_CHOSEN, MOST_STAND_INS = 1000, 100, 5


def stability(problem: Problem, chosen: np.ndarray, outer_masks: np.ndarray) -> Stability:
    names, shares = problem.space.features, outer_masks.mean(axis=0)
    commonest = [place for place in np.argsort(-shares, kind="stable") if shares[place] or chosen[place]]
    by_chance = shares.mean() * (1 - shares.mean())  # Nogueira, Sechidis and Brown (2018).
    return Stability(
        frequency={names[place]: shares[place] for place in commonest},
        index=1 - outer_masks.var(axis=0, ddof=1).mean() / by_chance if by_chance else None,
        stand_ins=_stand_ins(problem, [place for place in commonest if chosen[place]][:MOST_CHOSEN]),
    )


def _stand_ins(problem: Problem, chosen: list[int]) -> dict[str, dict[str, float]]:
    rows = np.random.default_rng(0).permutation(len(problem.target))[:MOST_ROWS]
    fold = FoldMaker(problem.features, problem.target, Preparation()).prepare(rows, rows[:1], seed=0)
    ranks, names, found = unit_rows(rankdata(fold.train, axis=1)), problem.space.features, {}
    for place in chosen:
        # Another column stands in for a category only if it follows each of its values.
        closeness = np.min(
            [fold.by_feature(np.abs(ranks @ own)) for own in ranks[fold.column_feature == place]], axis=0
        )
        closeness[place] = 0
        others = [
            other for other in np.argsort(-closeness, kind="stable")[:MOST_STAND_INS] if closeness[other] >= CLOSE
        ]
        if others:
            found[names[place]] = {names[other]: round(closeness[other], 3) for other in others}
    return found
