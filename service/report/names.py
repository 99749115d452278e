"""Users' names, made fit for a page or a figure."""

import re
import unicodedata
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from swarmsift.errors import listing
from swarmsift.text import printable

_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def short(name: str, width: int = 100) -> str:
    """At most `width` letters wide. The middle goes, since long names often differ only at their ends."""
    name = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", printable(name)).replace("\n", " ")
    if cell_len(name) <= width:
        return name
    tail = width // 3
    return f"{set_cell_size(name, width - tail - 1).rstrip()}…{set_cell_size(name[::-1], tail).rstrip()[::-1]}"


def inline(name: str, width: int = 60) -> str:
    """For a sentence. Without the mark, a right-to-left name would drag the commas and numbers after it along."""
    name = short(name, width)
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name):
        return name + "\N{LEFT-TO-RIGHT MARK}"
    return name


def listed(names: Sequence[str], most: int = 12, width: int = 60) -> str:
    return listing([*(inline(name, width) for name in names[:most]), *names[most:]], most)
