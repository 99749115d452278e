"""A comparison's folder."""

from pathlib import Path

from pydantic import BaseModel

from swarmsift.settings import FORMAT_VERSION
from swarmsift.storage.folder import Folder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import write_text
from swarmsift.study.result import Contender


class ComparisonPlan(BaseModel):
    format: int = FORMAT_VERSION
    searchers: list[str]
    models: list[str] = []  # Without any, all studies have the model of the comparison's settings.
    seeds: list[int]

    def contenders(self) -> list[Contender]:
        models: list[str | None] = [*self.models] or [None]
        return [
            Contender(self._name(searcher, model), searcher, model) for model in models for searcher in self.searchers
        ]

    def pairs(self) -> list[tuple[Contender, int]]:
        """Seed by seed, so that a comparison that is stopped early has whole pairs."""
        return [(contender, seed) for seed in self.seeds for contender in self.contenders()]

    def _name(self, searcher: str, model: str | None) -> str:
        if model is None:
            return searcher
        return model if len(self.searchers) == 1 else f"{searcher}-{model}"


class ComparisonFolder(Folder):
    kind = "comparison"

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.result_file = self.path / "result.json"

    def read_plan(self) -> ComparisonPlan:
        return ComparisonPlan.model_validate_json(self.index_file.read_bytes())

    def write_plan(self, plan: ComparisonPlan) -> None:
        write_text(self.index_file, plan.model_dump_json(indent=2) + "\n")

    def study(self, name: str, seed: int) -> StudyFolder:
        """`name` is a contender's."""
        return StudyFolder(self.path / f"{name}-seed-{seed}")

    def studies(self) -> list[StudyFolder]:
        return [self.study(contender.name, seed) for contender, seed in self.read_plan().pairs()]


def open_folder(path: str | Path) -> StudyFolder | ComparisonFolder:
    return ComparisonFolder.existing(path) if ComparisonFolder(path).is_claimed() else StudyFolder.existing(path)


def studies_in(path: str | Path) -> list[StudyFolder]:
    folder = open_folder(path)
    return folder.studies() if isinstance(folder, ComparisonFolder) else [folder]
