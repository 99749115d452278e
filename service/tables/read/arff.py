"""Weka's attribute-relation file format (ARFF) to rows of cells."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import arff

from swarmsift.errors import InputError, listing
from swarmsift.tables.read.limits import check_size
from swarmsift.tables.read.rows import Row
from swarmsift.tables.schema import DeclaredType, Note

_DATE_TYPE = re.compile(r"""(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|(?!\s%).)*")
_FIELD = re.compile(rf"(?:{_QUOTED}|[^,\t])+")
TYPES: dict[str, DeclaredType] = {"STRING": "text", "NUMERIC": "number", "REAL": "number", "INTEGER": "number"}


class ArffFile:
    """The library splits the values. They stay text, to be read as the types that the header declares."""

    def __init__(self, lines: Iterable[str], source: str, notes: list[Note]) -> None:
        self._lines, self._source, self._notes = enumerate(list(lines), start=1), source, notes
        self._line, self._mended = 0, list[str]()
        try:
            self._attributes = arff.load(self._header(), return_type=arff.DENSE_GEN)["attributes"]
        except (arff.ArffException, ValueError):
            raise InputError(f"{source}, line {self._line}: this is not a valid ARFF header.") from None
        self.types = [TYPES.get(str(kind), "category") for _, kind in self._attributes]
        check_size(source, columns=len(self.types))

    def rows(self) -> Iterator[Row]:
        """The names, and then the data."""
        yield self._line, [name for name, _ in self._attributes]
        lines, width = self._data(), len(self.types)
        first = next(lines, "")
        is_sparse = first.startswith("{")
        as_text = ["@relation text", *(f"@attribute {position} string" for position in range(width)), "@data"]
        omitted = [kind[0] if isinstance(kind, list) else "0" for _, kind in self._attributes]
        layout = arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        try:
            for values in arff.load(chain(as_text, [first], lines), return_type=layout)["data"]:
                values = map(values.get, range(width), omitted) if is_sparse else values
                yield self._line, [value or "" for value in values]
        except (arff.ArffException, ValueError):
            raise InputError(
                f"{self._source}, line {self._line}: not the {width} values that the header declares. Look for "
                f"an extra or missing field or quote, or use --skip-lines {self._line}."
            ) from None
        if self._mended:
            self._notes.append(Note(f"Ignored an extra comma on line {listing(self._mended)}."))

    def _header(self) -> Iterator[str]:
        for text in self._without_comments():
            yield _DATE_TYPE.sub(r"\1string", " ".join(text.split()))

    def _data(self) -> Iterator[str]:
        for text in self._without_comments():
            has_extra_comma = re.sub(_QUOTED, "", text).count(",") >= len(self.types)
            if has_extra_comma:  # A gap is written "?" in this format, so an empty field is a slip.
                self._mended.append(str(self._line))
            if has_extra_comma or ("\t" in text and not text.startswith("{")):
                text = ",".join(field for field in _FIELD.findall(text) if field.strip())
            yield text

    def _without_comments(self) -> Iterator[str]:
        for number, line in self._lines:
            self._line, text = number, line.strip()
            if text and not text.startswith("%"):
                yield _BEFORE_COMMENT.findall(text)[0].strip() if "%" in text else text
