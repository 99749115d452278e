"""How good a candidate is: folds, metrics, models, and the Tune Trainable that runs them."""
