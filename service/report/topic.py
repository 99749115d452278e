"""What an optional topic of the report is given, and what it can give. `contents.py` lists them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from swarmsift.report.drawing import Drawing
    from swarmsift.settings import Settings
    from swarmsift.storage.study_folder import StudyFolder
    from swarmsift.study.result import Result
    from swarmsift.tables.dataset import Dataset


@dataclass(frozen=True)
class FinishedStudy:
    """The settings and the dataset are read from the folder when they are first asked for."""

    folder: StudyFolder
    result: Result

    @cached_property
    def settings(self) -> Settings:
        return self.folder.read_settings()

    @cached_property
    def dataset(self) -> Dataset:
        from swarmsift.storage.snapshot import load_snapshot  # The terminal's summary does without pandas.

        return load_snapshot(self.folder)


class Section(NamedTuple):
    title: str
    template: str  # A file in templates/, for what comes below the title.
    values: Mapping[str, Any] = {}
    figures: Sequence[Drawing] = ()


class Topic:
    """Override what the topic has to give."""

    # What its methods cite: "Wilson, 1927" for the text "(Wilson, 1927)", and the full reference.
    works: Mapping[str, str] = {}
    # Whether its methods are true of a comparison too, whose report has no sections of topics.
    in_comparisons = False

    def applies(self, study: FinishedStudy) -> bool:
        """If not, nothing else is asked."""
        return True

    def section(self, study: FinishedStudy) -> Section | None:
        return None

    def methods(self, study: FinishedStudy) -> str:
        """Whole sentences."""
        return ""

    def summary(self, study: FinishedStudy) -> dict[str, str]:
        """A line for the terminal, as {label: text}. A label has at most 18 letters."""
        return {}
