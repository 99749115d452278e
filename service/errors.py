"""The ways in which a command ends without a result."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path


class InputError(ValueError):
    """Bad input or usage. The message names the cause and what to do."""


class StudyError(RuntimeError):
    """The input was fine, but the study could not be finished."""


class Stopped(KeyboardInterrupt):
    """A signal stopped a study, which can be resumed.

    Args:
        signal_number: The signal, such as `signal.SIGINT`.
        folder: The study's folder.
    """

    def __init__(self, signal_number: int, folder: Path) -> None:
        super().__init__(f"stopped; resume {folder} to carry on")
        self.signal_number = signal_number
        self.folder = folder


def listing(items: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or else the choices."""
    names = list(dict.fromkeys(known))
    if nearest := _nearest(wrong, names):
        return f"Did you mean {nearest!r}?"
    return f"Choose from: {listing(names, 12)}."


def suggest_path(wrong: Path, known: Iterable[Path]) -> str:
    """A sentence to append, with the known path whose last name is nearest. It is empty if none is near."""
    by_name = {path.name: path for path in known}
    nearest = _nearest(wrong.name, by_name)
    return f" Did you mean {str(by_name[nearest])!r}?" if nearest else ""


def _nearest(wrong: str, known: Iterable[str]) -> str | None:
    by_folded = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None
