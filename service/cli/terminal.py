"""Progress and notes, on standard error."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeRemainingColumn

from swarmsift.observer import Observer
from swarmsift.paths import shell_path
from swarmsift.report.table_summary import describe_table
from swarmsift.report.words import Scale
from swarmsift.storage.comparison_folder import studies_in
from swarmsift.tables.schema import Schema
from swarmsift.text import printable

LINE_SECONDS = 5
BAR_SECONDS = 0.1


def tell(message: str) -> None:
    with suppress(OSError):  # After a hang-up there is no terminal.
        print(printable(message), file=sys.stderr, flush=True)


class TerminalObserver(Observer):
    """A bar on a terminal, and a plain line now and then elsewhere."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._interactive = console.is_interactive
        self._bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not self._interactive,
        )
        self._task = self._bar.add_task("Reading the table", total=None)
        self._stage, self._shown, self._metric = "", 0.0, ""
        self._first: tuple[float, int] | None = None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._interactive:
            with suppress(OSError):
                self._bar.stop()

    def opened(self, folder: Path, schema: Schema) -> None:
        self._metric = str(studies_in(folder)[0].read_settings().metric)
        tell("\n".join([*describe_table(schema), f"Folder: {shell_path(folder)}"]))

    def stage(self, description: str, remaining: int | None = None) -> None:
        self._show(description, f"{description}, {remaining:,} to go" if remaining else description)

    def progress(self, settled: int, total: int, best_score: float | None) -> None:
        if not self._metric:  # `pick` opens no search. It only replays the finished one.
            return
        now = time.monotonic()
        if not self._stage.startswith("Searching"):
            self._first = None  # Starting Ray, or the study before, is no part of the rate.
        self._first = self._first or (now, settled)
        since, before = self._first
        text = f"Searching: {settled:,} of {total:,} candidates"
        if best_score is not None:
            scale = Scale.of(self._metric, best_score)
            text += f", best search {scale.title} {scale.number(best_score)}"
        if settled > before:
            text += f", {(settled - before) / (now - since):,.0f} a second"
        self._show("Searching" if settled < total else "Searched", text, settled, total)

    def note(self, message: str) -> None:
        tell(message)

    def _show(self, stage: str, text: str, done: int = 0, total: int | None = None) -> None:
        now, is_new = time.monotonic(), stage != self._stage
        if not is_new and now - self._shown < (BAR_SECONDS if self._interactive else LINE_SECONDS):
            return
        self._stage, self._shown = stage, now
        if not self._interactive:
            tell(text)
        elif is_new:
            with suppress(OSError):
                self._bar.remove_task(self._task)
                self._task = self._bar.add_task(text, total=total, completed=done)
        else:
            self._bar.update(self._task, description=text, completed=done)
