"""Rows of text of any width, packed so that they take little more memory than their file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmsift.tables.read.limits import check_size
from swarmsift.tables.read.texts import trimmed

Row = tuple[int, list[str]]  # Its line in the file, and its cells.
BATCH_CELLS = 100_000
CHUNK_ROWS = 500  # A column is gathered from each chunk in turn, which is slow if they hold fewer rows than this.
MEASURES = ("lines", "starts", "strides", "widths", "filled", "lengths")


class Block(NamedTuple):
    """Rows of one width on successive lines, held column by column."""

    first_line: int
    table: pa.Table


@dataclass(frozen=True)
class Rows:
    chunks: list[pa.Array]  # All the cells, stripped of white space.
    lines: np.ndarray
    starts: np.ndarray  # Counted through all the chunks.
    strides: np.ndarray  # From one cell of the row to its next.
    widths: np.ndarray
    filled: np.ndarray  # How many cells are not empty.
    lengths: np.ndarray  # The width without empty cells at the right.

    @classmethod
    def pack(cls, rows: Iterable[Row | Block], source: str) -> "Rows":
        parts, size, count, total = [], 0, 0, 0
        for part in _parts(rows):
            (cells,) = part.chunks
            parts.append(replace(part, starts=part.starts + total))
            size += pc.sum(pc.binary_length(cells), min_count=0).as_py()
            count, total = count + len(part), total + len(cells)
            check_size(source, size, count - 1, part.widths.max(initial=0), total)
        chunks = [part.chunks[0] for part in parts if len(part)]
        if count < CHUNK_ROWS * len(chunks):
            chunks = [pa.concat_arrays(chunks)]
        return cls(chunks, *(np.concatenate([getattr(part, name) for part in parts]) for name in MEASURES))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, kept: np.ndarray | slice) -> "Rows":
        return replace(self, **{name: getattr(self, name)[kept] for name in MEASURES})

    def row(self, index: int) -> list[str]:
        return self._cells(self.starts[index] + self.strides[index] * np.arange(self.lengths[index])).to_pylist()

    def column(self, position: int) -> pa.ChunkedArray:
        return self._cells(self.starts + self.strides * position)

    def _cells(self, places: np.ndarray) -> pa.ChunkedArray:
        """`places` rise. Cells that lie side by side, as those of a block's column do, are not copied."""
        pieces, start, done = [], 0, 0
        for chunk in self.chunks:
            own = places[done : places.searchsorted(start + len(chunk))]
            if len(own) and own[-1] - own[0] == len(own) - 1:
                pieces.append(chunk.slice(own[0] - start, len(own)))
            elif len(own):
                pieces.append(chunk.take(own - start))
            start, done = start + len(chunk), done + len(own)
        return pa.chunked_array(pieces, pa.string())


def _parts(rows: Iterable[Row | Block]) -> Iterator[Rows]:
    lines, widths, texts = [], [], []
    for row in rows:
        if not isinstance(row, Block):
            lines.append(row[0])
            widths.append(len(row[1]))
            texts += row[1]
        if (isinstance(row, Block) and lines) or len(texts) + len(lines) >= BATCH_CELLS:
            yield _by_row(np.array(lines, int), np.array(widths, int), texts)
            lines, widths, texts = [], [], []
        if isinstance(row, Block):
            yield _by_column(row)
    yield _by_row(np.array(lines, int), np.array(widths, int), texts)


def _by_row(lines: np.ndarray, widths: np.ndarray, texts: list[str]) -> Rows:
    cells = trimmed(pa.array(texts, pa.string()))
    starts, used = widths.cumsum() - widths, np.flatnonzero(pc.binary_length(cells))
    first, end = used.searchsorted(starts), used.searchsorted(starts + widths)
    lengths = np.where(end > first, np.r_[0, used + 1][end] - starts, 0)
    return Rows([cells], lines, starts, np.ones_like(starts), widths, end - first, lengths)


def _by_column(block: Block) -> Rows:
    count, width = block.table.shape
    cells = pa.concat_arrays([trimmed(chunk) for column in block.table for chunk in column.chunks])
    used, starts = pc.binary_length(cells).to_numpy().reshape(width, count) > 0, np.arange(count)
    lengths = (used * np.arange(1, width + 1, dtype=np.int32)[:, None]).max(axis=0)
    strides, widths = np.full(count, count), np.full(count, width)
    return Rows([cells], block.first_line + starts, starts, strides, widths, used.sum(axis=0), lengths)
