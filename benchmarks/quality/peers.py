"""The other methods. Each takes training rows and returns its columns and its scores for the test rows.

Those that wrap an RBF SVM score their candidates on our compiled kernel, which changes only their speed.
"""

import itertools

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFECV, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from swarmsift.trainables import measures
from swarmsift.trainables.kernels.svm import fit_and_decide

BUDGET = 300
# C, and gamma times the number of columns.
SETTINGS = list(itertools.product((0.3, 3.0, 30.0), (0.1, 0.3, 1.0)))


class Split:
    """Standardised training and test rows."""

    def __init__(self, train, target, test):
        self.train, self.target, self.test = train, target, test
        self.width = train.shape[1]
        self._by_column = [np.ascontiguousarray(part.T, np.float32) for part in (train, test)]

    @classmethod
    def prepared(cls, train, target, test):
        preparer = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
        return cls(preparer.fit_transform(train), target, preparer.transform(test))

    def svm(self, columns, C=1.0, spread=1.0):
        train, test = self._by_column
        return fit_and_decide(train, self.target, 2, test, columns, C, spread / len(columns), 200_000, 2**28)[:, 0]


class Validation:
    """Five inner folds of the training rows."""

    def __init__(self, split, seed):
        self.cv = StratifiedKFold(5, shuffle=True, random_state=seed)
        rows = list(self.cv.split(split.train, split.target))
        self.folds = [Split(split.train[train], split.target[train], split.train[test]) for train, test in rows]
        self._answers = [split.target[test] for _, test in rows]

    def score(self, columns, *settings):
        """`columns` holds a subset for each fold."""
        parts = zip(self.folds, columns, self._answers, strict=False)
        return np.mean([auc(answers, fold.svm(subset, *settings)) for fold, subset, answers in parts])

    def score_mask(self, mask, *settings):
        return self.score(itertools.repeat(np.flatnonzero(mask)), *settings) if any(mask) else 0.0

    def tuned(self, split, mask):
        columns = np.flatnonzero(mask)
        return columns, split.svm(columns, *max(SETTINGS, key=lambda settings: self.score_mask(mask, *settings)))


def auc(target, scores):
    return measures.auc(target == 1, scores)


def all_features(split, seed):
    columns = np.arange(split.width)
    return columns, split.svm(columns)


def _path(split, seed, importance):
    """The best of 12 sizes and 9 settings, with the ranking refitted in each fold."""
    validation = Validation(split, seed)
    *orders, final = [np.argsort(-importance(fold)) for fold in [*validation.folds, split]]
    sizes = np.unique(np.geomspace(1, split.width, 12).round().astype(int))
    size, settings = max(
        itertools.product(sizes, SETTINGS),
        key=lambda point: validation.score([order[: point[0]] for order in orders], *point[1]),
    )
    return final[:size], split.svm(final[:size], *settings)


def _f_statistic(split):
    return np.nan_to_num(f_classif(split.train, split.target)[0])


def k_best(split, seed):
    return _path(split, seed, _f_statistic)


def ranked_path(split, seed):
    def summed_ranks(fold):
        trees = ExtraTreesClassifier(100, random_state=seed).fit(fold.train, fold.target)
        return sum(values.argsort().argsort() for values in (_f_statistic(fold), trees.feature_importances_))

    return _path(split, seed, summed_ranks)


def rfecv(split, seed):
    """Logistic regression eliminates, and a tuned SVM takes the survivors."""
    validation = Validation(split, seed)
    step = max(split.width // 30, 1)
    selector = RFECV(LogisticRegression(C=0.1), step=step, cv=validation.cv, scoring="roc_auc")
    return validation.tuned(split, selector.fit(split.train, split.target).support_)


def elastic_net(split, seed):
    model = LogisticRegressionCV(
        Cs=np.geomspace(0.02, 5, 7),
        l1_ratios=[0.5],
        solver="saga",
        tol=1e-2,
        cv=Validation(split, seed).cv,
        scoring="roc_auc",
        random_state=seed,
        use_legacy_attributes=False,
    ).fit(split.train, split.target)
    return np.flatnonzero(model.coef_[0]), model.decision_function(split.test)


def genetic(split, seed):
    """sklearn-genetic-opt searches masks only, so the SVM is tuned afterwards."""
    import random

    from sklearn_genetic import GAFeatureSelectionCV

    validation = Validation(split, seed)

    class OnOurKernel(GAFeatureSelectionCV):
        def evaluate(self, individual):
            if not self.logbook.chapters["parameters"]:
                super().evaluate(individual)  # Its report needs one full record.
            return [validation.score_mask(individual), sum(individual)]

    random.seed(seed)
    # 20 to start with, then 40 children a generation.
    search = OnOurKernel(SVC(), cv=5, scoring="roc_auc", population_size=20, generations=BUDGET // 40, verbose=False)
    return validation.tuned(split, search.fit(split.train, split.target).support_)


class _Forest:
    """A random forest's importances, without the overhead that is most of scikit-learn's time on small tables."""

    def set_params(self, n_estimators=None, random_state=None):
        self.size, self.rng = n_estimators or self.size, random_state

    def fit(self, values, target):
        values, rows = np.asfortranarray(values, np.float32), len(target)
        tree = DecisionTreeClassifier(max_depth=5, max_features="sqrt", random_state=self.rng)
        self.feature_importances_ = sum(
            tree._fit(values, target, self.rng.multinomial(rows, np.full(rows, 1 / rows)) * 1.0, check_input=False)
            .tree_.compute_feature_importances()
            for _ in range(self.size)
        )  # fmt: skip


def boruta(split, seed):
    """Confirmed and tentative columns go to a tuned SVM."""
    from boruta import BorutaPy

    selector = BorutaPy(_Forest(), n_estimators=100, max_iter=50, random_state=seed).fit(split.train, split.target)
    mask = selector.ranking_ <= max(2, selector.ranking_.min())
    return Validation(split, seed).tuned(split, mask)


def tpe(split, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    validation = Validation(split, seed)
    bits = {str(column): optuna.distributions.CategoricalDistribution([False, True]) for column in range(split.width)}
    ranges = {"C": (0.1, 100), "spread": (0.03, 3)}
    space = bits | {name: optuna.distributions.FloatDistribution(*ends, log=True) for name, ends in ranges.items()}

    def decode(params):
        return [params[name] for name in bits], params["C"], params["spread"]

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(BUDGET):
        trial = study.ask(space)
        study.tell(trial, validation.score_mask(*decode(trial.params)))
    mask, *settings = decode(study.best_params)
    return np.flatnonzero(mask), split.svm(np.flatnonzero(mask), *settings)


# Cheapest first.
PEERS = {
    "all": all_features,
    "k-best": k_best,
    "elastic-net": elastic_net,
    "rfecv": rfecv,
    "ranked-path": ranked_path,
    "genetic": genetic,
    "boruta": boruta,
    "tpe": tpe,
}
