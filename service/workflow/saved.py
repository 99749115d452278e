"""A result as users get it."""

from pathlib import Path
from typing import Self

from pydantic import Field

from swarmsift.errors import listing
from swarmsift.report import families, words
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Result


class SavedResult(Result):
    """A result that knows its study's folder, and shows itself when printed and in a notebook."""

    folder: Path = Field(exclude=True)

    @classmethod
    def read(cls, folder: StudyFolder) -> Self:
        return cls(**dict(folder.finished_result()), folder=folder.path)

    def __fspath__(self) -> str:
        """So that a result can be given wherever its folder is asked for."""
        return str(self.folder)

    def __str__(self) -> str:
        sentences = [
            f"Chose {words.chosen(self)}: {listing(self.features, 20)}.",
            f"Model: {families.with_settings(self.model, self.params)}.",
            words.answer(self),
            words.verdict(self),
            words.lost_to_linear(self),
            families.choice(self),
            families.informative_gaps(self),
        ]
        return "\n".join(filter(None, sentences))

    def _repr_html_(self) -> str:
        from swarmsift.report.study import answer_html  # Jinja would slow every command's start.

        return answer_html(self)
