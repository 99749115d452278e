"""Users' names, made fit for a page or a figure."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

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
    label = labels(names[:most], width)
    return listing([*(inline(label[name], width) for name in names[:most]), *names[most:]], most)


def labels(names: Iterable[str], width: int = 100) -> dict[str, str]:
    """For each name, a label that is at most `width` letters wide, and that no other of these names has."""
    by_label = defaultdict(list)
    for name in dict.fromkeys(names):
        by_label[short(name, width)].append(name)
    found = {}
    for label, alike in by_label.items():
        found.update(_told_apart(alike, width) if len(alike) > 1 else {alike[0]: label})
    uses = Counter(found.values())
    if len(uses) == len(found):
        return found
    for number, (name, label) in enumerate(found.items(), start=1):
        if uses[label] > 1:  # Even the words in which they differ are too long.
            mark = f" #{number}"
            found[name] = short(name, max(width - len(mark), 1)) + mark
    return found


def _told_apart(names: list[str], width: int) -> dict[str, str]:
    """Each by the words in which they differ, after as much of their shared start as fits."""
    words = [re.findall(r"[^\W_]+|[\W_]", name) for name in names]
    shared_start = _shared(words)
    shared_end = _shared([own[shared_start:][::-1] for own in words])
    start, end = "".join(words[0][:shared_start]), "…" if shared_end else ""
    middles = ["".join(own[shared_start : len(own) - shared_end]) for own in words]
    room = width - max(map(cell_len, middles)) - len(end)
    if cell_len(start) > room:
        start = set_cell_size(start, max(room - 1, 0)).rstrip() + "…"
    return {name: short(start + middle + end, width) for name, middle in zip(names, middles, strict=True)}


def _shared(words: list[list[str]]) -> int:
    """How many words they all begin with."""
    return len(list(takewhile(lambda place: len(set(place)) == 1, zip(*words, strict=False))))
