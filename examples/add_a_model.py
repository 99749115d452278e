"""A model of your own. Saved in trainables/models/, the same class is a --model of the command line."""

import swarmsift
from swarmsift.spaces import Range
from swarmsift.trainables.models import Model


class Tree(Model, classifier="tree"):
    def parameters(self, n_features, max_size):
        return {"min_samples_leaf": Range(1, 30, log=True, integer=True, typical=5)}

    def estimator(self, params, n_rows, seed):
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(**params, random_state=seed)


result = swarmsift.run("wine", model="tree", budget=30, outer=3, engine="inline", tracking_uri="none")
print(result.features, result.params, f"AUC {result.estimate.mean:.3f}")
