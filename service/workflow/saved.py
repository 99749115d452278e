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
        return "\n".join(sentences(self))

    def _repr_html_(self) -> str:
        from swarmsift.report.study import answer_html  # Jinja would slow every command's start.

        return answer_html(self)


def sentences(result: Result) -> list[str]:
    """All that a printed result says."""
    found = [
        leak_warning(result),
        f"Chose {words.chosen(result)}: {listing(result.features, 20)}.",
        f"Model: {families.with_settings(result.model, result.params)}.",
        words.answer(result),
        words.verdict(result),
        words.lost_to_linear(result),
        families.choice(result),
        families.informative_gaps(result),
        *words.remarks(result),
    ]
    return [sentence for sentence in found if sentence]


def leak_warning(result: Result) -> str:
    return f"Possible leak of the target in {listing(list(result.leaks))}." if result.leaks else ""
