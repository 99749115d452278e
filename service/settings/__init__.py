"""What the user asks for, whether by command-line options, a study TOML or Python keywords."""

from swarmsift.settings.formats import FORMAT_VERSION
from swarmsift.settings.model import (
    FRAME,
    PreparationSettings,
    RangeSetting,
    RunSettings,
    ScoringSettings,
    Settings,
    StudySettings,
    TrackingSettings,
    read_study_file,
    read_toml,
)

__all__ = [
    "FORMAT_VERSION",
    "FRAME",
    "PreparationSettings",
    "RangeSetting",
    "RunSettings",
    "ScoringSettings",
    "Settings",
    "StudySettings",
    "TrackingSettings",
    "read_study_file",
    "read_toml",
]
