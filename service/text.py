"""Keeps users' text from acting in a terminal or a spreadsheet."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PLAIN_NUMBER = re.compile(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?")


def printable(text: str) -> str:
    """Control characters, which could move the cursor or retitle the window, are spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def inert_cell(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    is_formula = text.startswith(("=", "+", "-", "@", "\t", "\r")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text
