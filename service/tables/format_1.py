"""New rows for a study that the first reader made, which stored some names and categories in another spelling."""

from collections.abc import Collection
from dataclasses import replace

import pyarrow as pa

from swarmsift.tables.read.categories import canonical_number, category_key
from swarmsift.tables.read.grid import Grid
from swarmsift.tables.schema import Schema


def respell(grid: Grid, schema: Schema) -> Grid:
    """The grid, with the study's spelling wherever it has one."""
    names = {category_key(column.name) for column in schema.columns}
    grid = replace(grid, names=[_stored_spelling(name, names) for name in grid.names], columns=list(grid.columns))
    for column in schema.columns:
        known = set(map(category_key, schema.labels if column.kind == "target" else column.categories))
        if known and column.name in grid:
            cells = grid.cells(column.name)
            texts = [_stored_spelling(canonical_number(text, cells.decimal), known) for text in cells.texts]
            grid.columns[grid.position(column.name)] = pa.chunked_array([texts], pa.string()).take(cells.codes)
    return grid


def _stored_spelling(text: str, known: Collection[str]) -> str:
    """That reader kept single quotes, and could take UTF-8 for Windows-1252."""
    garbled = text.encode().decode("cp1252", "replace")
    spellings = (text, garbled, f"'{text}'", f"'{garbled}'")
    return next((spelling for spelling in spellings if category_key(spelling) in known), text)
