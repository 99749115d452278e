"""Our particle swarm in your own Ray Tune experiment. Ray runs here with its own defaults."""

from pathlib import Path

from ray import tune
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from swarmsift.search import PSOSearcher

X, y = load_wine(return_X_y=True, as_frame=True)


def objective(config):
    tree = DecisionTreeClassifier(max_depth=config["depth"], random_state=0)
    return {"accuracy": cross_val_score(tree, X[config["features"]], y).mean()}


searcher = PSOSearcher(X.columns, seed=0, max_features=4, population=6)
results = tune.Tuner(
    objective,
    param_space={"depth": tune.randint(1, 6)},
    tune_config=tune.TuneConfig(search_alg=searcher, metric="accuracy", mode="max", num_samples=12, reuse_actors=True),
    run_config=tune.RunConfig(storage_path=str(Path("ray_results").absolute()), verbose=0),
).fit()
print(results.get_best_result().config)
