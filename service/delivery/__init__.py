"""The delivered model: building it, and predicting with it."""
