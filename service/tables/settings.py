"""The settings that say how a file is read, and what its columns are."""

from typing import Literal

from swarmsift.sections import Section, Text, Texts, option


class FileSettings(Section):
    """Reading the file"""

    names: Texts = option([], "A,B", "Names for all the columns, in order.")
    header: bool | None = option(None, None, "Whether the first row holds names. Detected by default.")
    decimal: Literal[".", ","] | None = option(None, "MARK", "The decimal mark. Detected by default.")


class TableSettings(FileSettings):
    """Columns"""

    target: Text | None = option(None, "COL", "The column to predict.")
    task: Literal["classification", "regression"] | None = option(
        None, "KIND", "classification or regression. Detected by default."
    )
    positive: Texts = option([], "A[,B]", "The positive class. All other labels become the negative one.")
    groups: Text | None = option(None, "COL", "Rows that share this column's value stay in one fold.")
    time: Text | None = option(None, "COL", "Dates or numbers that order the rows. Models are tested on later rows.")
    drop: Texts = option([], "A,B", "Columns to leave out.")
    keep: Texts = option([], "A,B", "Columns that every subset must hold.")
    categorical: Texts = option([], "A,B", "Columns to read as categories.")
    numeric: Texts = option([], "A,B", "Columns to read as numbers. Any word in them is a gap.")
    missing: Texts = option([], "COL=VALUE", "A value that stands for a gap. Without COL=, in every column.")
