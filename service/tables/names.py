"""How names and words are compared, kept and ordered."""

import re
import unicodedata
from collections.abc import Collection, Iterable


def caseless(text: str) -> str:
    """The form in which names and words are compared: letter case and runs of spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def tidy(text: str) -> str:
    """The form in which names and words are kept: single spaces, and accents joined to their letters."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def natural_order(name: str) -> list[tuple[str, int, str]]:
    """A sort key that puts `x2` before `x10`, whatever the letter case."""
    return [(word, len(digits), digits) for word, digits in re.findall(r"(\D*)(\d*)", caseless(name))]


def split_entries(entries: Iterable[str], known: Collection[str] = ()) -> list[str]:
    """Split at commas, but for an entry whose caseless form is a known name."""
    split = ([entry] if caseless(entry) in known else entry.split(",") for entry in entries)
    return [name.strip() for names in split for name in names if name.strip()]
