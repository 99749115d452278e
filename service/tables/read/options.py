"""The options that name columns, checked against a table."""

from collections import defaultdict
from itertools import combinations, product
from typing import Any, NamedTuple, get_args

from swarmsift.errors import InputError
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.schema import Role
from swarmsift.tables.settings import TableSettings

ROLES: tuple[Role, ...] = get_args(Role)
LISTS = ("drop", "keep", "categorical", "numeric", "by", "reference")
# Pairs of options that cannot name the same column.
CONFLICTS = [
    *combinations((*ROLES, "keep"), 2),
    *product(["target"], ["drop", "by", "reference"]),
    *product(["duration"], ["by", "reference"]),
    *product(["sites"], ["numeric", "reference"]),
    ("keep", "drop"),
    ("categorical", "numeric"),
]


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

    def role_of(self, name: str) -> Role | None:
        return next((role for role in ROLES if getattr(self, role) == name), None)


def find_options(grid: Grid, settings: TableSettings) -> ColumnOptions:
    named = {option: set(grid.find_all(getattr(settings, option), f"--{option}")) for option in LISTS}
    for role in ROLES:
        given = getattr(settings, role)
        named[role] = {grid.find(given, f"--{role}")} if given else set()
    for one, other in CONFLICTS:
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
