"""How a table was read. A study stores this, so that new rows are cleaned in the same way."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from swarmsift.tables.settings import DateOrder

# The options that each give one column a role, in which it is no feature.
Role = Literal["target", "groups", "time", "sites", "weights", "duration"]
Kind = Literal["number", "category", Role, "identifier", "text", "date", "constant", "empty", "dropped"]
DeclaredType = Literal["number", "category", "text"]  # What a source or an option can declare a column to be.
TargetKind = Literal["classification", "regression"]
READER = 2
FEATURES: tuple[Kind, ...] = ("number", "category")
WHY_LEFT_OUT: dict[Kind, str] = {
    "identifier": "identifier",
    "text": "free text",
    "date": "dates, see --time",
    "constant": "only one value",
    "empty": "empty",
    "dropped": "--drop",
    "groups": "--groups",
    "time": "--time",
    "weights": "--weights",
    "duration": "--duration",
    "sites": "--sites",
}


@dataclass(frozen=True)
class Note:
    """Something that the user should know about how a table was read."""

    text: str
    quotes_cells: bool = False  # Then it stays out of the report, which may be passed on.
    is_leak: bool = False  # A leak is told at the top of the answer, and not among the other notes.


def _stored_note(note: Any) -> Any:
    """Format 1 stored only the text, which may quote anything."""
    return Note(note, quotes_cells=True) if isinstance(note, str) else note


class Column(BaseModel):
    name: str
    kind: Kind
    gaps: int = 0
    distinct: int = 0
    categories: list[str] = []
    missing: list[str] = []
    words_are_gaps: bool = False
    unit: str = ""  # What stood beside the numbers, such as % or $.
    dash_is_zero: bool = False
    date_order: DateOrder | None = None  # Set when the numbers were dates. They count days since 1970.


class Schema(BaseModel):
    reader: int = 1  # Which version of the reader made this. The first did not say.
    rows: int
    columns: list[Column]  # In the file's order.
    task: TargetKind = "classification"
    # Empty for regression. With two classes, the second is the positive one.
    classes: dict[str, int] = {}
    labels: dict[str, int] = {}  # Each label's class number. --positive puts several in one class.
    horizon: float | None = None  # With a column of durations, the time by which the event is predicted.
    decimal: str = "."
    keep: list[str] = []
    leaks: dict[str, str] = {}  # Features that give the target away, each with the reason.
    notes: list[Annotated[Note, BeforeValidator(_stored_note)]] = []

    def named(self, *kinds: Kind) -> list[str]:
        return [column.name for column in self.columns if column.kind in kinds]

    def column_for(self, kind: Kind) -> Column | None:
        """The column that has a role such as the weights."""
        return next((column for column in self.columns if column.kind == kind), None)

    @property
    def positive(self) -> str | None:
        return list(self.classes)[1] if len(self.classes) == 2 else None

    @property
    def left_out(self) -> dict[str, str]:
        return {column.name: WHY_LEFT_OUT[column.kind] for column in self.columns if column.kind in WHY_LEFT_OUT}
