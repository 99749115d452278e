"""A first study, from a frame to predictions for new rows."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import swarmsift

table, new_rows = train_test_split(load_breast_cancer(as_frame=True).frame, random_state=0)

# Without `engine`, each candidate is a Ray Tune trial. Without `tracking_uri`, the study is logged to ./mlflow.db.
result = swarmsift.run(table, target="target", positive=0, budget=100, engine="inline", tracking_uri="none")
print(f"{len(result.features)} columns: AUC {result.estimate.mean:.3f}, against {result.baseline.mean:.3f} with all")
for point in result.front:
    print(f"  at most {point.limit:2.0f}: {point.estimate.mean:.3f}")

small = swarmsift.pick(result.folder, max_features=3)
print(small.features)
print(swarmsift.predict(result.folder, new_rows).head())
print(f"On the new rows: AUC {swarmsift.evaluate(result.folder, new_rows).metrics['roc_auc'].mean:.3f}")
