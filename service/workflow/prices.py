"""The costs setting: from a file or a table to prices that a study stores, and from those to `Costs`."""

from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import Field

from swarmsift.errors import InputError, suggest
from swarmsift.sections import Section, Texts, validated
from swarmsift.settings import read_toml
from swarmsift.spaces import Costs
from swarmsift.tables.names import caseless, split_entries
from swarmsift.tables.read.columns import find_unit, read_numbers
from swarmsift.tables.read.sources import read_grid
from swarmsift.tables.schema import Column
from swarmsift.tables.settings import FileSettings


class Item(Section):
    cost: float = Field(ge=0)
    columns: Texts = Field(default_factory=list)  # Those of a bundle. Else the item's name is its column's.


def read_prices(given: str | Path | dict[str, Any], names: list[str]) -> dict[str, Any]:
    """By item: its cost and its columns, as the table spells them. `names` are all the table's columns."""
    if not isinstance(given, dict):
        path = Path(given).expanduser()
        given = read_toml(path) if path.suffix.lower() == ".toml" else _read_file(str(path))
    known = {caseless(name): name for name in names}
    prices: dict[str, Any] = {}
    for name, value in given.items():
        item = validated(Item, value if isinstance(value, dict) else {"cost": value}, f"costs.{name}.")
        columns = split_entries(item.columns, known) or [name]
        for column in columns:
            if caseless(column) not in known:
                raise InputError(f"--costs: the table has no column {column!r}. {suggest(column, known.values())}")
        prices[name] = {"cost": item.cost, "columns": [known[caseless(column)] for column in columns]}
    return prices


def unpriced(prices: dict[str, Any], features: list[str]) -> list[str]:
    priced = {column for item in prices.values() for column in item["columns"]}
    return [name for name in features if name not in priced]


def as_costs(prices: dict[str, Any], features: list[str]) -> Costs:
    place = {name: index for index, name in enumerate(features)}
    items = [(item["cost"], [place[name] for name in item["columns"] if name in place]) for item in prices.values()]
    return Costs(len(features), [item for item in items if item[1]])


def _read_file(path: str) -> dict[str, Any]:
    """A row for each item: a name, a cost and, for a bundle, its columns."""
    grid = read_grid(path, FileSettings(), expected=["cost", "price"])
    if len(grid.names) not in (2, 3):
        raise InputError(f"--costs: {path} needs the columns name, cost and, for bundles, columns.")
    cost = next((name for name in grid.names if caseless(name) in ("cost", "price")), grid.names[1])
    item, *members = [name for name in grid.names if name != cost]
    cells = grid.cells(cost)
    amounts = read_numbers(grid, Column(name=cost, kind="number", unit=find_unit(cells, True)), cells, "Correct it.")
    bad = ~(amounts >= 0)
    if bad.any():
        raise InputError(f"--costs: {grid.locate(cost, bad)}, which is not a price.")
    names = grid.text(item).tolist()
    if repeated := [name for name, count in Counter(map(caseless, names)).items() if count > 1]:
        raise InputError(f"--costs: {path} gives {repeated[0]!r} two prices. List a bundle once, with all its columns.")
    bundles = grid.text(members[0]).tolist() if members else [""] * len(names)
    return {
        name: {"cost": amount, "columns": [bundle.replace(";", ",")] if bundle else []}
        for name, amount, bundle in zip(names, amounts.tolist(), bundles, strict=True)
    }
