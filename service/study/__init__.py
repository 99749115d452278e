"""A `Study` runs a `Problem` on an `Engine`, keeps a `Journal`, and returns a `Result`. Begin with `study.py`.

Nothing here knows of folders, settings, Ray, MLflow or the report.
"""
