"""A problem and one candidate for it, built by hand."""

from swarmsift.spaces import Candidate, SearchSpace, qualified
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings
from swarmsift.trainables.evaluator import Evaluator
from swarmsift.trainables.families import auto_families, describe_families
from swarmsift.trainables.folds import Splitter
from swarmsift.trainables.metrics import METRICS
from swarmsift.trainables.models import models_for
from swarmsift.trainables.preparation import Preparation
from swarmsift.trainables.problem import Problem
from swarmsift.trainables.target import Target
from swarmsift.trainables.tasks import Purpose, Task
from tests.support.tables import clinic

CHOSEN = ["glucose", "pressure", "smoker", "ward"]
FEW_TREES = {"n_estimators": 5, "max_iter": 5}
AS_SUITS = Preparation(scaler="auto", encoding="auto", gaps="auto")


def set_up(model="svm", table=None, metric="roc_auc", **fields):
    """With "average", all the families of `auto` are in the space."""
    dataset = load_dataset(clinic(240) if table is None else table, TableSettings(target="outcome"))
    features, target = dataset.features, Target.of(dataset.schema.task, dataset.labels)
    if model == "average":
        families = describe_families(auto_families(target), target)
        models = {name: models_for(target)[name] for name in families["average"].members}
        ranges = {qualified(name, key): span for name in models for key, span in models[name].parameters(9, 9).items()}
        space = SearchSpace(features.columns, ranges, families=families)
    else:
        models = {model: models_for(target)[model]}
        space = SearchSpace(features.columns, models[model].parameters(9, 9))
    params = space.typical_params(4)[-1]
    if "forest" in model or "boost" in model:
        params |= {key: value for key, value in FEW_TREES.items() if key in models[model].settable()}
    scopes = Splitter(target, dataset.groups).scopes(folds=4, outer=3, seed=0)
    problem = Problem(features, target, scopes, space, models, METRICS[metric], **fields)
    return problem, Candidate.of(features.columns.isin(CHOSEN), params)


def scores(problem, candidate):
    outcome = Evaluator(problem).evaluate(Task(Purpose.SCORE, 1, candidate))
    assert outcome.error is None
    return outcome.fold_scores
