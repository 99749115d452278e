"""The commands of a tutorial, and the output that its page shows for them."""

import re
from typing import NamedTuple

import pytest

from tests.support import ROOT

DECIMAL = r"[-+]?\d+\.\d+"


class Step(NamedTuple):
    command: str
    shown: str

    def check(self, output):
        """The page's words must be there in order, with `...` for any text. A decimal need only be close, since
        another type of processor rounds differently, and lines may then wrap elsewhere."""
        words = " ".join(self.shown.split())
        pattern, numbers = "", []
        for piece in re.split(rf"( ?\.\.\. ?|{DECIMAL})", words):
            if piece.strip() == "...":
                pattern += ".*?"
            elif re.fullmatch(DECIMAL, piece):
                pattern += f"({DECIMAL})"
                numbers.append(float(piece))
            else:
                pattern += re.escape(piece)
        found = re.fullmatch(pattern, " ".join(output.split()))
        message = f"The page shows something else for `{self.command}`, which printed:\n{output}"
        assert found, message
        assert list(map(float, found.groups())) == pytest.approx(numbers, rel=0.01, abs=0.005), message


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def steps(page):
    """From its `console` blocks. A command follows `$ `, and goes on after a backslash."""
    found = []
    for block in blocks(page, "console"):
        for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
            found.append(Step(*re.split(r"(?<!\\)\n", entry, maxsplit=1)))
    return found
