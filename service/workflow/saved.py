"""A result as users get it."""

from pathlib import Path
from typing import Self

from pydantic import Field

from swarmsift.report import words
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Result


class SavedResult(Result):
    """A result that knows its study's folder, and shows itself when printed and in a notebook."""

    folder: Path = Field(exclude=True)

    @classmethod
    def read(cls, folder: StudyFolder) -> Self:
        return cls(**dict(folder.finished_result()), folder=folder.path)

    def __str__(self) -> str:
        return words.summary(self)

    def _repr_html_(self) -> str:
        from swarmsift.report.study import answer_html  # Jinja would slow every command's start.

        return answer_html(self)
