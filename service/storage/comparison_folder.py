"""A comparison's folder."""

from pathlib import Path

from pydantic import BaseModel

from swarmsift.settings import FORMAT_VERSION
from swarmsift.storage.folder import Folder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import write_text


class ComparisonPlan(BaseModel):
    format: int = FORMAT_VERSION
    searchers: list[str]
    seeds: list[int]

    def pairs(self) -> list[tuple[str, int]]:
        """Seed by seed, so that a comparison that is stopped early has whole pairs."""
        return [(searcher, seed) for seed in self.seeds for searcher in self.searchers]


class ComparisonFolder(Folder):
    kind = "comparison"

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.result_file = self.path / "result.json"

    def read_plan(self) -> ComparisonPlan:
        return ComparisonPlan.model_validate_json(self.index_file.read_bytes())

    def write_plan(self, plan: ComparisonPlan) -> None:
        write_text(self.index_file, plan.model_dump_json(indent=2) + "\n")

    def study(self, searcher: str, seed: int) -> StudyFolder:
        return StudyFolder(self.path / f"{searcher}-seed-{seed}")

    def studies(self) -> list[StudyFolder]:
        return [self.study(*pair) for pair in self.read_plan().pairs()]


def open_folder(path: str | Path) -> StudyFolder | ComparisonFolder:
    return ComparisonFolder.existing(path) if ComparisonFolder(path).is_claimed() else StudyFolder.existing(path)


def studies_in(path: str | Path) -> list[StudyFolder]:
    folder = open_folder(path)
    return folder.studies() if isinstance(folder, ComparisonFolder) else [folder]
