"""The front's points as a reader would choose among them: by size or, with costs, by what each panel costs."""

from typing import Any

from swarmsift.report.names import inline, labels, listed
from swarmsift.report.words import plain
from swarmsift.study.result import Point, Result

MOST_NEW_NAMES, MOST_PRICED_NAMES = 4, 200


def points(result: Result) -> list[Point]:
    """With costs, each panel comes once: where it was picked, or else under the lowest limit that gave it."""
    if result.cost is None:
        return result.front
    by_panel: dict[tuple[str, ...], Point] = {}
    for point in result.front:
        if tuple(point.features) not in by_panel or point.limit == result.pick:
            by_panel[tuple(point.features)] = point
    return sorted(by_panel.values(), key=place)


def place(point: Point) -> float:
    """What a point is listed at, and what `pick` takes to reach it: its limit on the size, or its own cost."""
    return point.limit if point.cost is None else point.cost


def contents(result: Result, prices: dict[str, Any] | None = None) -> list[str]:
    """The columns of each of `points`. `prices` are the study's `costs`."""
    shown = points(result)
    if result.cost is None:
        return _by_what_is_new(shown)
    if prices is None:
        return [listed(point.features, MOST_PRICED_NAMES) for point in shown]
    return [_bill(point.features, prices) for point in shown]


def _by_what_is_new(shown: list[Point]) -> list[str]:
    """A point that holds the columns of the one before is told by what it adds."""
    label = labels([name for point in shown for name in point.features], 40)
    told = []
    before: set[str] = set()
    for point in shown:
        if before and before.issubset(point.features):
            added = [label[name] for name in point.features if name not in before]
            told.append(f"adds {listed(added, MOST_NEW_NAMES)}" if added else "the same")
        else:
            told.append(listed([label[name] for name in point.features], MOST_NEW_NAMES))
        before = set(point.features)
    return told


def _bill(features: list[str], prices: dict[str, Any]) -> str:
    """Such as "blood count (40): platelets, leukocytes; glucose (5); free: age"."""
    chosen, priced, entries = set(features), set(), []
    for name, item in prices.items():
        columns = [column for column in item["columns"] if column in chosen]
        if not columns:
            continue
        priced.update(columns)
        if item["columns"] == [name]:
            entries.append(priced_name(name, item))
        else:
            entries.append(f"{priced_name(name, item)}: {listed(columns, MOST_PRICED_NAMES)}")
    if free := [name for name in features if name not in priced]:
        entries.append(f"free: {listed(free, MOST_PRICED_NAMES)}")
    return "; ".join(entries)


def priced_name(name: str, item: dict[str, Any]) -> str:
    return f"{inline(name, 100)} ({plain(item['cost'])})"
