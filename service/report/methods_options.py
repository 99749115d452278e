"""The methods' list of options. It is read off the settings' own fields, so that a new one cannot be forgotten."""

from collections.abc import Iterable
from typing import Any

from swarmsift.report.names import inline, listed
from swarmsift.report.words import plain
from swarmsift.settings import RunSettings, Settings

# These say where and how a study runs, and do not decide its result. A time limit does.
UNDECISIVE = {*RunSettings.model_fields, "data", "table", "out"} - {"time_limit"}
# A study fills these in for itself, and the prose gives them whatever their values.
IN_PROSE = {"params", "constants", "families", "costs", "pick", "adapted"}
MOST_ENTRIES = 100


def changed(settings: Settings, but: Iterable[str] = ()) -> list[str]:
    """Such as "--drop ward", for each setting that decides the result and is not at its default."""
    values = settings.model_dump(exclude_defaults=True, exclude={*UNDECISIVE, *IN_PROSE, *but})
    return [_as_option(name.replace("_", "-"), value) for name, value in values.items()]


def _as_option(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if isinstance(value, float):
        return f"--{name} {value:.15g}"  # As it is typed, with no commas.
    if isinstance(value, dict):
        value = [f"{key}={plain(entry)}" for key, entry in value.items()]
    if isinstance(value, list):
        return f"--{name} {listed([plain(entry) for entry in value], MOST_ENTRIES)}"
    if value in (",", ".", ";", " ", "\t"):  # As a separator or a decimal mark is.
        return f"--{name} {value!r}"
    return f"--{name} {inline(plain(value), 200)}"
