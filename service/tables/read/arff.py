"""Weka's attribute-relation file format (ARFF) to rows of cells."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import arff

from swarmsift.errors import InputError, listing
from swarmsift.tables.read.limits import check_size
from swarmsift.tables.read.rows import Row
from swarmsift.tables.schema import Note

_DATE_TYPE = re.compile(r"""(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.IGNORECASE)


class ArffFile:
    """The library splits the values. They stay text, to be interpreted as those of any other file."""

    def __init__(self, lines: Iterable[str], source: str, notes: list[Note]) -> None:
        self._lines, self._source, self._notes = enumerate(lines, start=1), source, notes
        self._line, self._width = 0, 0
        self._mended: list[str] = []
        try:
            self._attributes = arff.load(self._header(), return_type=arff.DENSE_GEN)["attributes"]
        except (arff.ArffException, ValueError):
            raise InputError(f"{source}, line {self._line}: this is not a valid ARFF header.") from None
        self.names: list[str] = [name for name, _ in self._attributes]
        self.nominal = [isinstance(kind, list) for _, kind in self._attributes]
        self._width = len(self.names)
        check_size(source, columns=self._width)

    def rows(self) -> Iterator[Row]:
        """The names, and then the data."""
        yield self._line, self.names
        lines = self._data()
        first = next(lines, "")
        is_sparse = first.startswith("{")
        as_text = ["@relation text", *(f"@attribute {position} string" for position in range(self._width)), "@data"]
        omitted = [kind[0] if isinstance(kind, list) else "0" for _, kind in self._attributes]
        layout = arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        try:
            for values in arff.load(chain(as_text, [first], lines), return_type=layout)["data"]:
                values = map(values.get, range(self._width), omitted) if is_sparse else values
                yield self._line, ["?" if value is None else value for value in values]
        except InputError:
            raise
        except (arff.ArffException, ValueError):
            raise InputError(
                f"{self._source}, line {self._line}: not the {self._width} values that the header declares. Look for "
                f"an extra or missing field or quote, or use --skip-lines {self._line}."
            ) from None
        if self._mended:
            self._notes.append(Note(f"Ignored an extra comma on line {listing(self._mended)}."))

    def _header(self) -> Iterator[str]:
        for number, text in self._lines:
            self._line = number
            yield _DATE_TYPE.sub(r"\1string", " ".join(text.split()))

    def _data(self) -> Iterator[str]:
        for number, line in self._lines:
            self._line = number
            if not (text := line.strip()) or text.startswith("%"):
                continue
            # A gap is written "?" in this format, so an empty field is a slip.
            if text.count(",") >= self._width and set(text).isdisjoint("'\""):
                text = ",".join(field for field in text.split(",") if field.strip())
                self._mended.append(str(self._line))
            yield text
