"""How a table was read. A study stores this, so that new rows are cleaned in the same way."""

from typing import Literal

from pydantic import BaseModel

from swarmsift.tables.settings import DateOrder

Kind = Literal[
    "number", "category", "target", "groups", "time", "identifier", "text", "date", "constant", "empty", "dropped"
]
Task = Literal["classification", "regression"]
WHY_LEFT_OUT: dict[Kind, str] = {
    "identifier": "identifier",
    "text": "free text",
    "date": "dates, see --time",
    "constant": "only one value",
    "empty": "empty",
    "dropped": "--drop",
    "groups": "--groups",
    "time": "--time",
}


class Column(BaseModel):
    name: str
    kind: Kind
    gaps: int = 0
    distinct: int = 0
    categories: list[str] = []
    missing: list[str] = []
    words_are_gaps: bool = False
    unit: str = ""  # What stood beside the numbers, such as % or $.
    date_order: DateOrder | None = None  # Set when the numbers were dates. They count days since 1970.


class Schema(BaseModel):
    rows: int
    columns: list[Column]  # In the file's order.
    task: Task = "classification"
    # Empty for regression. With two classes, the second is the positive one.
    classes: dict[str, int] = {}
    labels: dict[str, int] = {}  # Each label's class number. --positive puts several in one class.
    decimal: str = "."
    keep: list[str] = []
    leaks: dict[str, str] = {}  # Features that give the target away, each with the reason.
    notes: list[str] = []

    def named(self, *kinds: Kind) -> list[str]:
        return [column.name for column in self.columns if column.kind in kinds]

    @property
    def positive(self) -> str | None:
        return list(self.classes)[1] if len(self.classes) == 2 else None

    @property
    def left_out(self) -> dict[str, str]:
        return {column.name: WHY_LEFT_OUT[column.kind] for column in self.columns if column.kind in WHY_LEFT_OUT}
