"""How a running study reports."""


class SearchObserver:
    """The default says nothing."""

    def progress(self, settled: int, total: int, best_score: float | None) -> None:
        """Proposals over all searches, and the main search's best score."""

    def note(self, message: str) -> None:
        """Something that the user should know."""
