"""The options that name columns, checked against a table."""

from collections import defaultdict
from typing import NamedTuple

from swarmsift.errors import InputError
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.settings import TableSettings

CONFLICTS = {
    "target": ("groups", "time", "drop", "keep"),
    "time": ("groups", "keep"),
    "keep": ("drop", "groups"),
    "categorical": ("numeric",),
}


class ColumnOptions(NamedTuple):
    """The settings that name columns, in the file's own spelling."""

    target: str | None
    groups: str | None
    time: str | None
    drop: set[str]
    keep: set[str]
    categorical: set[str]
    numeric: set[str]
    missing: dict[str, list[str]]
    not_missing: dict[str, list[str]]


def find_options(grid: Grid, settings: TableSettings) -> ColumnOptions:
    named: dict[str, set[str]] = {}
    for key in ("target", "groups", "time"):
        name = getattr(settings, key)
        named[key] = {grid.find(name, f"--{key}")} if name else set()
    for key in ("drop", "keep", "categorical", "numeric"):
        named[key] = set(grid.find_all(getattr(settings, key), f"--{key}"))
    for one, others in CONFLICTS.items():
        for other in others:
            if both := named[one] & named[other]:
                raise InputError(f"Column {min(both)!r} is named by both --{one} and --{other}.")
    missing = _find_values(grid, settings.missing, "--missing")
    not_missing = _find_values(grid, settings.not_missing, "--not-missing")
    targets, groups, times, drop, keep, categorical, numeric = named.values()
    target, group, time = (min(names, default=None) for names in (targets, groups, times))
    return ColumnOptions(target, group, time, drop, keep, categorical, numeric, missing, not_missing)


def _find_values(grid: Grid, entries: list[str], option: str) -> dict[str, list[str]]:
    """Entries are VALUE, COL=VALUE, A,B=VALUE or A=VALUE,B=VALUE."""
    values = defaultdict(list)
    for entry in entries:
        parts = entry.split(",")
        for part in parts if all("=" in part for part in parts) else [entry]:
            # A name or a value may hold "=" itself: split where the left side is a column.
            splits = [(part[:at], part[at + 1 :]) for at, letter in enumerate(part) if letter == "="]
            known = [split for split in splits if split[0] in grid]
            names, value = (known or splits or [("", part)])[0]
            for name in grid.find_all([names], option) if names else grid.names:
                values[name].append(value.strip())
    return values
