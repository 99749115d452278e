"""How a running study reports. The default says nothing."""

from pathlib import Path

from swarmsift.tables.schema import Schema


class Observer:
    def opened(self, folder: Path, schema: Schema) -> None:
        """The study exists, and can be resumed from here on."""

    def stage(self, description: str, remaining: int | None = None) -> None:
        """Something other than searching is taking time."""

    def progress(self, settled: int, total: int, best_score: float | None) -> None:
        """Proposals over all searches, and the main search's best score."""

    def note(self, message: str) -> None:
        """Something that the user should know."""
