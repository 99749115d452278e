"""A table's names and cells from any source, before any column is interpreted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from swarmsift.errors import InputError, suggest
from swarmsift.tables.names import caseless, split_entries
from swarmsift.tables.read.cells import Cells, RawColumn, concatenate, texts_of
from swarmsift.tables.schema import DeclaredType, Note
from swarmsift.tables.settings import DateOrder


@dataclass
class Grid:
    source: str
    names: list[str]
    columns: list[RawColumn]
    lines: np.ndarray  # Of each row in the file. A typed source's rows count from 1.
    header: list[str]  # As written, and empty where a column has no name.
    notes: list[Note]
    line_word: str
    empty_lines: list[int] = field(default_factory=list)  # Rows of nothing but separators, which are not in `columns`.
    types: dict[str, DeclaredType] = field(default_factory=dict)  # Those that the source declares.
    value_labels: dict[int, dict[Any, str]] = field(default_factory=dict)  # By a column's position.
    decimal: str = "."
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        self._positions = {caseless(name): position for position, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return caseless(name) in self._positions

    def position(self, name: str) -> int:
        return self._positions[caseless(name)]

    def rows(self, kept: np.ndarray) -> "Grid":
        indices = np.flatnonzero(kept)
        return replace(self, columns=[column.take(indices) for column in self.columns], lines=self.lines[indices])

    def with_empty_rows(self) -> "Grid":
        lines, blanks = np.concatenate([self.lines, self.empty_lines]), pa.chunked_array([[""] * len(self.empty_lines)])
        columns = [concatenate([column, blanks]).take(lines.argsort()) for column in self.columns]
        return replace(self, columns=columns, lines=np.sort(lines), empty_lines=[])

    def label_values(self, value_labels: list[dict[Any, str]]) -> None:
        """A column is a category if each of its codes has a label. A scale with labels at its ends is not."""
        self.value_labels = {position: labels for position, labels in enumerate(value_labels) if labels}
        for position, labels in self.value_labels.items():
            cells = Cells.read(self.columns[position], self.decimal)
            if all(code in labels for code in cells.distinct.take(np.flatnonzero(~cells.is_gap)).tolist()):
                self.types[self.names[position]] = "category"

    def text(self, name: str) -> np.ndarray:
        return texts_of(self.columns[self.position(name)])

    def text_frame(self, names: Iterable[str]) -> pd.DataFrame:
        """These columns as they are written. It shares no memory with the grid, and so keeps none of it alive."""
        texts = {}
        for name in names:
            column = self.columns[self.position(name)]
            copy = texts_of(column) if isinstance(column, np.ndarray) else pa.concat_arrays(column.chunks)
            texts[name] = pd.array(copy, "str")
        return pd.DataFrame(texts, range(len(self.lines)))

    def row(self, index: int) -> list[str]:
        return [texts_of(column[index : index + 1])[0] for column in self.columns]

    def cells(self, name: str, missing: Collection[str] = (), known: Collection[str] = ()) -> Cells:
        """`missing` are gaps besides the usual ones. `known` are categories, even if they look like gaps."""
        position = self.position(name)
        cells = Cells.read(self.columns[position], self.decimal, known).without(missing)
        if labels := self.value_labels.get(position):  # The numbers stay the codes, and the text becomes the labels.
            texts = pa.array(map(labels.get, cells.distinct.tolist(), cells.texts), pa.string())
            cells = replace(cells, distinct=texts).without(missing)
        return cells

    def find(self, name: str, option: str) -> str:
        """The column's own spelling of a name that the user typed."""
        if name in self:
            return self.names[self.position(name)]
        hint = suggest(name, self.names)
        if not any(self.header) and self.names[0] == "1":
            hint = f"It was read as having no header, so its columns are 1 to {len(self.names)}; see --names."
        raise InputError(f"{option}: {self.source} has no column {name!r}. {hint}")

    def find_all(self, entries: Iterable[str], option: str) -> list[str]:
        return [self.find(name, option) for name in split_entries(entries, self._positions)]

    def locate(self, name: str, rows: np.ndarray) -> str:
        """Where the first of the marked rows is, and what it holds."""
        row = int(rows.argmax())
        text = texts_of(self.columns[self.position(name)][row : row + 1])[0]
        return f"{self.source}, {self.line_word} {self.lines[row]}: column {name!r} holds {text[:80]!r}"

    def refuse(self, name: str, faulty: np.ndarray, rule: str) -> None:
        """Stop at the first of the marked rows, if there is one."""
        if faulty.any():
            line = self.lines[faulty.argmax()]
            raise InputError(f"{self.locate(name, faulty)}, but {rule}. Correct it, or use --skip-lines {line}.")
