"""Rows of text of any width, packed so that they take little more memory than their file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmsift.tables.read.limits import check_size

Row = tuple[int, list[str]]  # Its line in the file, and its cells.
BATCH_CELLS = 100_000
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"


@dataclass(frozen=True)
class Rows:
    cells: pa.Array  # All of them, row after row, stripped of white space.
    lines: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    filled: np.ndarray  # How many cells are not empty.
    lengths: np.ndarray  # The width without empty cells at the right.

    @classmethod
    def pack(cls, rows: Iterable[Row], source: str) -> "Rows":
        parts, measures, size, count, total = [], [], 0, 0, 0
        for lines, row_widths, texts in _batches(rows):
            cells = pc.utf8_trim(pa.array(texts, pa.string()), BLANKS)
            sizes, widths = pc.binary_length(cells).to_numpy(), np.array(row_widths, int)
            starts, used = widths.cumsum() - widths, np.flatnonzero(sizes)
            first, end = used.searchsorted(starts), used.searchsorted(starts + widths)
            lengths = np.where(end > first, np.r_[0, used + 1][end] - starts, 0)
            measures.append(np.array([lines, starts + total, widths, end - first, lengths], int))
            parts.append(cells)
            size, count, total = size + sizes.sum(), count + len(lines), total + len(cells)
            check_size(source, size, count - 1, widths.max(initial=0), total)
        return cls(pa.concat_arrays(parts), *np.hstack(measures))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, kept: np.ndarray | slice) -> "Rows":
        fields = ("lines", "starts", "widths", "filled", "lengths")
        return replace(self, **{name: getattr(self, name)[kept] for name in fields})

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.lengths[index]).to_pylist()

    def column(self, position: int) -> pa.Array:
        return self.cells.take(self.starts + position)


def _batches(rows: Iterable[Row]) -> Iterator[tuple[list[int], list[int], list[str]]]:
    lines, widths, texts = [], [], []
    for line, cells in rows:
        lines.append(line)
        widths.append(len(cells))
        texts += cells
        if len(texts) + len(lines) >= BATCH_CELLS:
            yield lines, widths, texts
            lines, widths, texts = [], [], []
    yield lines, widths, texts
