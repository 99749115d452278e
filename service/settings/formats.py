"""The versions of a study's stored settings."""

from typing import Any

FORMAT_VERSION = 2
# How a study of format 1 works wherever its file says nothing.
FORMAT_1_SETTINGS: dict[str, Any] = {
    "model": "svm",
    "class_weight": "none",
    "scaler": "standard",
    "encoding": "one-hot",
    "gaps": "fill",
    "ranking": "trees",
    "calibrate": "winner",
    "race": False,
}
FORMAT_1_SIFT_CONSTANTS = {"share": 0.0, "luck": 0.0, "parsimony": 0.01}


def from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """The same study, in today's settings."""
    values = FORMAT_1_SETTINGS | values
    constants = values.get("constants", {})
    if values.get("searcher", "sift") == "sift" and isinstance(constants, dict):
        values["constants"] = FORMAT_1_SIFT_CONSTANTS | constants
    return values
