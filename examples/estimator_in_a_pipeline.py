"""`SiftSearchCV` as the last step of a pipeline, scored on rows that its search never saw."""

from scipy.stats import loguniform
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer
from sklearn.svm import SVC

from swarmsift import SiftSearchCV

X, y = load_wine(return_X_y=True, as_frame=True)
ranges = {"C": loguniform(0.1, 100), "gamma": loguniform(0.01, 1)}
search = SiftSearchCV(SVC(), ranges, max_features=5, budget=100, random_state=0)
pipeline = make_pipeline(PowerTransformer().set_output(transform="pandas"), search)

print(f"Accuracy on unseen rows: {cross_val_score(pipeline, X, y).mean():.3f}")
pipeline.fit(X, y)
print(search.get_feature_names_out(), search.best_params_)
