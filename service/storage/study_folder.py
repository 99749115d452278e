"""The files of a study folder."""

from pathlib import Path

import tomli_w

from swarmsift.errors import InputError
from swarmsift.settings import FORMAT_VERSION, Settings, read_study_file
from swarmsift.settings.tracking_uri import without_password
from swarmsift.storage.folder import Folder
from swarmsift.storage.writing import write_text
from swarmsift.study.result import Result
from swarmsift.tables.schema import Schema


class StudyFolder(Folder):
    kind = "study"

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.settings_file = self.index_file
        self.schema_file = self.path / "table.json"
        self.table_file = self.path / "table.npz"
        self.journal_file = self.path / "journal.sqlite"
        self.candidates_file = self.path / "candidates.csv"
        self.out_of_fold_file = self.path / "out_of_fold.csv"
        self.explanation_file = self.path / "explanation.json"
        self.report_file = self.path / "report.html"
        self.model_folder = self.path / "model"
        self.result_file = self.path / "result.json"
        # While this exists, the study has been asked for more than its result holds.
        self.reopened_file = self.path / ".reopened"
        self.tracking_lock_file = self.path / ".tracking.lock"

    def exists(self) -> bool:
        # People keep study.toml files of their own, too.
        return super().exists() and self.journal_file.is_file()

    def read_settings(self) -> Settings:
        return Settings.of(read_study_file(self.settings_file))

    def write_settings(self, settings: Settings) -> None:
        values = settings.model_dump(exclude_none=True, exclude={"out", "verbose"})
        if settings.tracking_uri:
            values["tracking_uri"] = without_password(settings.tracking_uri)
        write_text(self.settings_file, tomli_w.dumps({"format": FORMAT_VERSION} | values))

    def read_schema(self) -> Schema:
        return Schema.model_validate_json(self.schema_file.read_bytes())

    def read_result(self) -> Result | None:
        """The last finished result, which an unfinished extension has not replaced yet."""
        try:
            stored = self.result_file.read_bytes()
        except FileNotFoundError:
            return None
        return Result.model_validate_json(stored)

    def write_result(self, result: Result) -> None:
        write_text(self.result_file, result.model_dump_json(indent=2) + "\n")
        self.reopened_file.unlink(missing_ok=True)

    def finished_result(self) -> Result:
        if (result := self.read_result()) is None:
            raise InputError(f"The study in {self.path} has no result yet. Finish it with `swarmsift resume`.")
        return result

    def current_result(self) -> Result | None:
        """The result, unless the study is unfinished or is being extended."""
        return None if self.reopened_file.exists() else self.read_result()
