"""The options that name columns, checked against a table."""

from collections import defaultdict
from typing import Any, NamedTuple

from swarmsift.errors import InputError
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.schema import Kind
from swarmsift.tables.settings import TableSettings

# The options that each give one column a role, in which it is no feature.
ROLES: tuple[Kind, ...] = ("target", "groups", "time", "sites", "weights", "duration")
LISTS = ("drop", "keep", "categorical", "numeric", "by", "reference")
CONFLICTS: dict[str, tuple[str, ...]] = {role: (*ROLES[place + 1 :], "keep") for place, role in enumerate(ROLES)}
CONFLICTS["target"] += ("drop", "by", "reference")
CONFLICTS["duration"] += ("by", "reference")
CONFLICTS["sites"] += ("numeric", "reference")
CONFLICTS |= {"keep": ("drop",), "categorical": ("numeric",)}


class ColumnOptions(NamedTuple):
    """The settings that name columns, in the file's own spelling."""

    target: str | None
    groups: str | None
    time: str | None
    sites: str | None
    weights: str | None
    duration: str | None
    drop: set[str]
    keep: set[str]
    categorical: set[str]
    numeric: set[str]
    by: set[str]
    reference: set[str]
    missing: dict[str, list[str]]
    not_missing: dict[str, list[str]]

    def role_of(self, name: str) -> Kind | None:
        return next((role for role in ROLES if getattr(self, role) == name), None)


def find_options(grid: Grid, settings: TableSettings) -> ColumnOptions:
    named: dict[str, set[str]] = {}
    for key in (*ROLES, *LISTS):
        given = getattr(settings, key)
        if key in LISTS:
            named[key] = set(grid.find_all(given, f"--{key}"))
        else:
            named[key] = {grid.find(given, f"--{key}")} if given else set()
    for one, others in CONFLICTS.items():
        for other in others:
            if both := named[one] & named[other]:
                raise InputError(f"Column {min(both)!r} is named by both --{one} and --{other}.")
    named["categorical"] |= named["sites"]
    columns: dict[str, Any] = named | {role: min(named[role], default=None) for role in ROLES}
    missing = _find_values(grid, settings.missing, "--missing")
    not_missing = _find_values(grid, settings.not_missing, "--not-missing")
    return ColumnOptions(**columns, missing=missing, not_missing=not_missing)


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
